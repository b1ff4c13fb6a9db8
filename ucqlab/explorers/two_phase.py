"""Two materials in one section: inclusions in a matrix, and joints in rock."""

import numpy as np
import param
from scipy import stats

import ucqlab as uq
from ucqlab.arguments import Floats
from ucqlab.explorers.base import Explorer, View
from ucqlab.fields.two_phase import TwoPhase
from ucqlab.plots import fields as pictures
from ucqlab.plots.style import Plot

_GRID = uq.Grid((200, 100), size=(10, 5))
_PEAKS = {"sharp": None, "soft": 3}


def _draw(
    field: TwoPhase, seed: int, limits: tuple[float, float]
) -> tuple[Floats, float, list[Plot]]:
    """A sample's normals, its mean α, and its pictures."""
    z = np.random.default_rng(seed).standard_normal((1, field.dimension))
    order = field.parts(z)[1][0]
    charts = [
        pictures.picture(
            _GRID, order, "Order parameter", quantity="α", limits=(0, 1), palette="Greys"
        ),
        pictures.picture(_GRID, field.from_normal(z)[0], "Blended field", limits=limits),
    ]
    return z, float(order.mean()), charts


def _code(build: str, seed: int) -> str:
    return f"""\
import numpy as np
from scipy import stats

import ucqlab as uq

grid, kernel = uq.Grid({_GRID.shape}, size=(10, 5)), uq.SquaredExponential(length=1)
{build}
z = np.random.default_rng({seed}).standard_normal((1, field.dimension))
print(f"{{field.parts(z)[1].mean():.1%}}")"""


class InclusionsExplorer(Explorer):
    """Scatter hard or soft inclusions through a random matrix, and see how much they cover."""

    title = "Poisson inclusions"

    mean_count = param.Integer(10, bounds=(1, 200), step=3, label="Mean count")
    radius = param.Number(0.3, bounds=(0.05, 1), step=0.05, label="Radius (m)")
    value = param.Number(1.5, bounds=(-3, 3), step=0.1, label="Value inside")
    edge = param.Selector(objects=list(_PEAKS), label="Edge")
    seed = param.Integer(0, bounds=(0, 20), label="Seed")

    def view(self) -> View:
        matrix = uq.RandomField(uq.SquaredExponential(1), _GRID)
        field = uq.Inclusions(
            _GRID,
            self.mean_count,
            self.radius,
            matrix=matrix,
            inclusion=self.value,
            peak=_PEAKS[self.edge],
        )
        z, share, charts = _draw(field, self.seed, (-3, 3))
        return View(
            charts, f"This sample has {field.count(z)[0]} inclusions. They fill {share:.1%} of it."
        )

    def code(self) -> str:
        return _code(
            f"""\
matrix = uq.RandomField(kernel, grid, stats.norm(0, 1))
options = dict(matrix=matrix, inclusion={self.value:g}, peak={_PEAKS[self.edge]})
field = uq.Inclusions(grid, {self.mean_count}, radius={self.radius:g}, **options)""",
            self.seed,
        )


class JointsExplorer(Explorer):
    """Cut rock with two sets of joints, and vary their dips, frequency and width."""

    title = "Jointed rock"

    dip_a = param.Integer(-60, bounds=(-90, 90), step=5, label="Mean dip of set A (°)")
    chance_a = param.Number(0.06, bounds=(0, 0.3), step=0.01, label="Probability, set A")
    dip_b = param.Integer(5, bounds=(-90, 90), step=5, label="Mean dip of set B (°)")
    chance_b = param.Number(0.1, bounds=(0, 0.3), step=0.01, label="Probability, set B")
    width = param.Number(0.05, bounds=(0.02, 0.2), step=0.01, label="Width w (m)")
    seed = param.Integer(0, bounds=(0, 20), label="Seed")

    def view(self) -> View:
        intact = uq.RandomField(uq.SquaredExponential(1), _GRID, stats.lognorm(1))
        sets = [
            (uq.normal(self.dip_a, 10), self.chance_a),
            (uq.normal(self.dip_b, 3), self.chance_b),
        ]
        field = uq.JointedRock(_GRID, sets, self.width, intact=intact, joint=0.01)
        z, share, charts = _draw(field, self.seed, (0, 5))
        first, second = field.present(z)[0].sum(axis=1)
        return View(
            charts,
            f"A core down the middle meets {first} joints of set A and {second} of set B. "
            f"They fill {share:.1%} of the section.",
        )

    def code(self) -> str:
        return _code(
            f"""\
intact = uq.RandomField(kernel, grid, stats.lognorm(1))
set_a = uq.normal({self.dip_a}, 10), {self.chance_a:g}
set_b = uq.normal({self.dip_b}, 3), {self.chance_b:g}
field = uq.JointedRock(grid, [set_a, set_b], width={self.width:g}, intact=intact, joint=0.01)""",
            self.seed,
        )
