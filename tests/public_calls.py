"""One small, correct call of each public function, for tests that spoil one argument at a time."""

from functools import cache, partial

import numpy as np
import skfem
from skfem.models.poisson import laplace

import ucqlab as uq
from ucqlab import decisions, galerkin, gibbs, site, surrogates
from ucqlab.mechanics.diffusion import Heat, Poisson

RNG = np.random.default_rng(0)
# Whole numbers, so that each can also be given as integers.
POINTS = np.column_stack([RNG.permutation(24), RNG.permutation(24)]).astype(float)
VALUES = np.round(50 + 9 * np.sin(POINTS[:, 0] / 4) + 2 * RNG.standard_normal(24))
CHEAP, POPULATION = POINTS[:, 0], np.round(RNG.uniform(0, 23, 500))
GRID, KERNEL = uq.Grid((6, 5), size=24), uq.Exponential(8)
MODEL = uq.Model(lambda z: z.sum(axis=1), z=uq.StandardNormal(2))
ROUGH = uq.Model(lambda z: z[:, 0] + 0.8 * z[:, 1], z=uq.StandardNormal(2))
FIELD = uq.RandomField(KERNEL, GRID, uq.lognormal(50, cov=0.2))
BASIS = skfem.Basis(skfem.MeshQuad().refined(1), skfem.ElementQuad1())
ARCH = gibbs.Problem(lambda y, x: (y - x) ** 2, uq.normal(0, 1), (-9, 9))
LAYER = galerkin.Problem(source=1)
TEST = np.array([[0.9, 0.1], [0.2, 0.8]])
SOIL = {"modulus": np.full((2, 80), 5e7), "cohesion": 1e5, "friction_angle": 25.0}
NODAL = {"coefficient": np.ones((2, 81)), "source": 1.0}


def then(make, method, *args, **options):
    """Build an object from the arguments under test, and use it."""
    return lambda **given: getattr(make(**given), method)(*args, **options)


def on(make, method):
    """Call a method with the arguments under test, on an object that is built once."""
    make = cache(make)
    return lambda **given: getattr(make(), method)(**given)


def drawn(make):
    return then(make, "sample", 2, rng=0)


def estimate(function, *args):
    return lambda **given: function(*args, **given).interval()


def inferred(function, *args):
    return lambda **given: function(ARCH, *args, **given).estimate(above=1).interval()


def fitted():
    return uq.fit_field(POINTS, VALUES)


def regression():
    return uq.fit_multifidelity(CHEAP, VALUES, particles=100, rng=0)


def readings():
    return site.select(site.synthetic_site(rng=0), "qc")


def process(**given):
    return decisions.inspection_and_repair(
        **{"inspection": 3, "repair": 60, "failure": 500} | given
    )


CALLS = {
    "normal": (then(uq.normal, "std"), {"mean": 1.0, "std": 2.0}),
    "lognormal": (then(uq.lognormal, "std"), {"mean": 1.0, "cov": 0.2}),
    "StandardNormal": (
        lambda **given: uq.Model(lambda z: z, z=uq.StandardNormal(**given)).sample(2, rng=0),
        {"dimension": 3},
    ),
    "Model.sample": (MODEL.sample, {"samples": 3, "rng": 0}),
    "Model.evaluate": (MODEL.evaluate, {"z": POINTS}),
    "Correlated": (
        lambda **given: uq.Correlated({"a": FIELD, "b": FIELD}, **given).sample(2, rng=0)["b"],
        {"correlation": 0.5},
    ),
    "Grid": (
        lambda **given: uq.RandomField(KERNEL, uq.Grid(**given)).sample(1, rng=0),
        {"shape": 5, "size": 2.0, "origin": 1.0},
    ),
    **{
        kind.__name__: (
            then(kind, "__call__", POINTS),
            {"length": 3.0, "angle": 10.0, "nugget": 0.1} | extra,
        )
        for kind, extra in [(uq.Matern, {"nu": 1.2}), (uq.RationalQuadratic, {"alpha": 2.0})]
    },
    "from_scale_of_fluctuation": (
        then(uq.SquaredExponential.from_scale_of_fluctuation, "__call__", POINTS),
        {"scale": 3.0},
    ),
    "a kernel on a grid": (
        lambda **given: uq.RandomField(uq.Matern(**given), uq.Grid((50, 40))).sample(1, rng=0),
        {"length": 3.0},
    ),
    "RandomField": (
        drawn(partial(uq.RandomField, KERNEL, method="karhunen_loeve")),
        {"points": POINTS, "terms": 3, "weights": VALUES},
    ),
    "RandomField.sample": (FIELD.sample, {"samples": 2, "rng": 0}),
    "RandomField.quantile": (FIELD.quantile, {"p": 0.1}),
    "condition": (drawn(FIELD.condition), {"points": POINTS, "values": VALUES, "noise": 0.1}),
    "OrnsteinUhlenbeck": (
        drawn(uq.OrnsteinUhlenbeck),
        {"times": np.arange(5.0), "rate": 1.0, "mean": 1.0, "volatility": 1.0, "start": 2.0},
    ),
    "Inclusions": (
        drawn(uq.Inclusions),
        {"points": POINTS, "mean_count": 3.0, "radius": 4.0, "matrix": 2.0, "peak": 2.0},
    ),
    "JointedRock": (
        drawn(partial(uq.JointedRock, GRID, [(30, 0.1)])),
        {"width": 2.0, "intact": 2.0, "stations": 20},
    ),
    "LayeredField": (
        drawn(partial(uq.LayeredField, layers=[1, uq.normal(5, 1)])),
        {"points": POINTS, "boundaries": np.array([9.0]), "axis": 1},
    ),
    "fit_field": (
        lambda **given: uq.fit_field(**given).std,
        {"points": POINTS, "values": VALUES, "noise": 1.0},
    ),
    "fit.field": (then(on(fitted, "field"), "mean"), {"points": POINTS + 1}),
    "fit.draw": (lambda **given: len(on(fitted, "draw")(**given)), {"count": 1, "rng": 0}),
    "fit.interval": (partial(on(fitted, "interval"), name="std"), {"level": 0.9}),
    "Footing": (
        then(uq.Footing, "settlement", 5e7),
        {"width": 2.0, "depth": 6.0, "extent": 20.0, "pressure": 1e5, "unit_weight": 1e4}
        | {"surcharge": 1e4, "refine": 1, "poisson_ratio": 0.3, "dilation_angle": 1.0},
    ),
    "settlement": (on(uq.Footing, "settlement"), SOIL),
    "collapse_pressure": (on(uq.Footing, "collapse_pressure"), SOIL),
    "BatchedSolver.solve": (
        uq.BatchedSolver(BASIS, laplace, BASIS.get_dofs()).solve,
        {"coefficients": np.ones((2, 4)), "load": np.ones(9), "prescribed": np.ones(9)},
    ),
    "Poisson.solve": (on(Poisson, "solve"), NODAL),
    "Heat": (then(Heat, "at_centre", 1, 1, 0), {"duration": 1.0, "steps": 3}),
    "Heat.solve": (on(Heat, "solve"), NODAL | {"initial": 1.0}),
    "monte_carlo": (estimate(uq.monte_carlo, MODEL), {"above": 2.0, "samples": 100, "rng": 0}),
    "subset_simulation": (
        estimate(uq.subset_simulation, MODEL),
        {"above": 4.0, "samples_per_level": 100, "level_probability": 0.2, "rng": 0}
        | {"step": 0.5, "chains": 10},
    ),
    "fixed thresholds": (
        estimate(partial(uq.subset_simulation, above=4, rng=0), MODEL),
        {"thresholds": np.array([2.0, 3.0])},
    ),
    "failure_probability": (
        estimate(uq.failure_probability, MODEL),
        {"above": 4.0, "budget": 1000, "target_cov": 0.2, "rng": 0},
    ),
    "form": (
        lambda **given: uq.form(MODEL, **given).index,
        {"above": 4.0, "start": np.ones(2), "step": 1e-4, "iterations": 20},
    ),
    "importance_sampling": (
        estimate(uq.importance_sampling, MODEL),
        {"above": 4.0, "samples": 200, "centre": np.full(2, 2.0), "spread": 1.0}
        | {"defensive": 0.1, "rng": 0},
    ),
    "Estimate.interval": (uq.monte_carlo(MODEL, above=1, samples=50).interval, {"level": 0.9}),
    "fit_surrogate": (
        lambda **given: uq.fit_surrogate(architecture="D(4,T), D(O,L)", **given).predict(
            given["x"]
        ),
        {"x": POINTS, "y": VALUES, "epochs": 2, "learning_rate": 0.01, "batch_size": 8}
        | {"held_out": 0.2, "weight_decay": 0.01, "rng": 0},
    ),
    "draw_inputs": (
        lambda **given: surrogates.draw_inputs(MODEL, **given)["z"],
        {"samples": 3, "spread": 2.0, "rng": 0},
    ),
    "density": (surrogates.density, {"samples": VALUES, "at": VALUES, "bandwidth": 2.0}),
    "time_histogram": (
        surrogates.time_histogram,
        {"trajectories": POINTS, "edges": np.arange(5.0)},
    ),
    "fit_multifidelity": (
        lambda **given: uq.fit_multifidelity(**given).predict(CHEAP)[0],
        {"cheap": CHEAP, "exact": VALUES, "particles": 100, "rng": 0},
    ),
    "exceedance": (
        estimate(on(regression, "exceedance")),
        {"cheap_population": POPULATION, "above": 55.0, "weights": POPULATION + 1, "rng": 0},
    ),
    "multifidelity_probability": (
        estimate(uq.multifidelity_probability, ROUGH, MODEL),
        {"above": 2.0, "budget": 8, "batch": 4, "cheap_samples": 1000, "particles": 100, "rng": 0},
    ),
    "Decision": (
        then(decisions.Decision, "value_of_information", TEST),
        {"prior": TEST[1], "costs": np.array([[1.0, 9], [4, 4]]), "risk_tolerance": 5.0},
    ),
    "inspection_and_repair": (
        lambda **given: process(**given).plan().cost_to_go,
        {"inspection": 3.0, "repair": 60.0, "failure": 500.0, "discount": 0.9, "longest_gap": 4},
    ),
    "q_learning": (
        lambda **given: decisions.q_learning(process(), **given).policy,
        {"steps": 50, "rng": 0},
    ),
    "HiddenMarkovModel.predict": (
        decisions.HiddenMarkovModel([1, 0], TEST, TEST).predict,
        {"observations": np.array([0.0, 1, 1]), "steps": 2},
    ),
    "gibbs.Problem": (
        lambda **given: gibbs.quadrature(
            gibbs.Problem(ARCH.energy, uq.normal(0, 1), **given), above=1
        ),
        {"bounds": np.array([-9.0, 9]), "beta": 1.0},
    ),
    "gibbs.forward": (inferred(gibbs.forward), {"samples": 50, "scan": 16, "rng": 0}),
    "gibbs.joint_sampling": (inferred(gibbs.joint_sampling), {"samples": 50, "rng": 0}),
    "gibbs.metropolis_hastings": (
        inferred(gibbs.metropolis_hastings),
        {"steps": 200, "step": 1.0, "chains": 4, "rng": 0},
    ),
    "gibbs.tempering": (
        inferred(gibbs.tempering),
        {"samples": 2000, "split": 1.0, "moves": 2, "rng": 0},
    ),
    "galerkin.Problem": (
        lambda **given: galerkin.finite_elements(galerkin.Problem(**given), 4)([0.5]),
        {"source": 1.0, "coefficient": 1.0, "reaction": 1.0, "boundary": 1.0, "dimension": 1},
    ),
    "galerkin.finite_elements": (
        then(partial(galerkin.finite_elements, LAYER), "__call__", [0.5]),
        {"elements": 4},
    ),
    "galerkin.polynomials": (
        lambda **given: galerkin.solve(LAYER, galerkin.bases.polynomials(**given))([0.5]),
        {"size": 4},
    ),
    "galerkin.Network": (
        lambda **given: galerkin.solve(LAYER, galerkin.Network(**given))([0.5]),
        {"size": 4, "bias": 0.5, "rng": 0},
    ),
    "Readings.layer": (
        lambda **given: len(on(readings, "layer")(**given)),
        {"top": 1.0, "bottom": 4.0},
    ),
    "Readings.thinned": (lambda **given: len(on(readings, "thinned")(**given)), {"spacing": 1.0}),
    "find_layers": (lambda **given: site.find_layers(readings(), **given), {"count": 2}),
}
