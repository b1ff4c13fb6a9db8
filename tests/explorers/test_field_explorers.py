import numpy as np
import pytest

from ucqlab.explorers.boreholes import BoreholeExplorer
from ucqlab.explorers.fields import ExpansionExplorer, FieldExplorer
from ucqlab.explorers.two_phase import InclusionsExplorer, JointsExplorer


def pixels(explorer):
    return next(iter(explorer.view().charts[0])).data.ravel()


@pytest.mark.parametrize("kernel", FieldExplorer.param.kernel.objects)
def test_the_field_morphs(kernel):
    before, after = (
        pixels(FieldExplorer(kernel=kernel, length_x=x, angle=a)) for x, a in [(2, 0), (2.2, 5)]
    )
    assert 0.9 < np.corrcoef(before, after)[0, 1] < 0.9999


def test_more_inclusions_keep_the_earlier_ones():
    few, many = (pixels(InclusionsExplorer(mean_count=count)) for count in (10, 40))
    assert (many >= few).all()
    assert many.sum() > few.sum() > 0


def test_a_click_drills_down_to_the_point_and_removes_the_doubt_there():
    explorer = BoreholeExplorer()
    explorer.clicked(10.2, -5.2)
    doubt = pixels(explorer).reshape(30, 80)  # from the top row down
    assert doubt[:11, 20].max() < 1e-5 < doubt[11, 20] < doubt[11, 70]


@pytest.mark.parametrize(
    "explorer",
    [
        ExpansionExplorer(terms=7),
        InclusionsExplorer(edge="soft"),
        JointsExplorer(seed=2),
        BoreholeExplorer(holes=[(5, 3)], noise=0.1),
    ],
    ids=lambda explorer: explorer.title,
)
def test_the_code_prints_the_summarys_figure(explorer, capsys):
    exec(explorer.code(), {})
    assert f" {capsys.readouterr().out.strip()}" in explorer.view().summary
