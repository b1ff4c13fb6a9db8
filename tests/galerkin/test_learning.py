import numpy as np
import pytest
import torch

from ucqlab import galerkin
from ucqlab.galerkin import PROBLEMS, Network

TANH = [("tanh", 20)] * 2


def test_gradients_match_finite_differences():
    network, x = Network(dimension=2, rng=0), np.random.default_rng(0).random((7, 2))
    differences = [(network(x + h)[0] - network(x - h)[0]) / 2e-6 for h in 1e-6 * np.eye(2)]
    np.testing.assert_allclose(network(x)[1], differences, atol=1e-7)


def test_the_refit_stops_at_the_floor_of_its_penalties_and_touches_no_global_state():
    problem, network, state = PROBLEMS["thesis"], Network(bias=0, rng=0), torch.get_rng_state()
    before, options = (
        network.parameters.copy(),
        {"iterations": 2, "steps": 500, "rule": "Gauss", "points": 100},
    )
    first, _, last = galerkin.refit(problem, network, **options)
    *_, free = galerkin.refit(problem, network, weight_penalty=0, basis_penalty=0, **options)
    assert problem.error(free.network.output) < 2e-5 < problem.error(last.network.output) < 1e-3
    assert problem.error(first.solution) < 1e-8
    assert (network.parameters == before).all()
    assert torch.equal(state, torch.get_rng_state())


@pytest.mark.parametrize(
    ("name", "gain"),
    [
        ("variable coefficient", 100),
        ("boundary values", 100),
        ("boundary layer", 100),
        ("hot spot", 20),
    ],
)
def test_minimising_the_energy_beats_the_untrained_basis(name, gain):
    problem = PROBLEMS[name]
    network = Network(10 * problem.dimension, TANH, dimension=problem.dimension, rng=0)
    first, *_, last = galerkin.minimise_energy(problem, network)
    assert last.solution.energy < first.solution.energy
    assert (problem.error(first.solution) / problem.error(last.solution)) ** 0.5 > gain


@pytest.mark.parametrize("learn", [galerkin.refit, galerkin.minimise_energy])
def test_more_functions_than_hidden_units_is_no_fault(learn):
    network = Network(12, [("tanh", 4)], rng=0)
    *_, last = learn(PROBLEMS["thesis"], network, iterations=1, steps=20)
    assert last.solution.rank == 4
    assert PROBLEMS["thesis"].error(last.solution) < 1e-4


def test_a_network_of_the_wrong_dimension_is_named():
    with pytest.raises(ValueError, match="dimension=2"):
        next(galerkin.refit(PROBLEMS["hot spot"], Network()))
