"""Two ways to improve a network's basis. Each yields the untrained state, then every iteration."""

from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

import numpy as np
import torch
from scipy import optimize

from ucqlab import arguments
from ucqlab.arguments import Floats, Seed
from ucqlab.galerkin.network import Network, slopes
from ucqlab.galerkin.problems import Problem, lattice
from ucqlab.galerkin.rules import Kind, integration_rule
from ucqlab.galerkin.system import Solution, System, solve
from ucqlab.parallel import torch_threads


class Iteration(NamedTuple):
    """A network, and the Galerkin solution on its basis."""

    network: Network
    solution: Solution


def _checked(problem: Problem, network: Network, iterations: int, steps: int) -> tuple[int, int]:
    if network.dimension != problem.dimension:
        raise ValueError(f"This problem needs a Network with dimension={problem.dimension}.")
    return (
        arguments.count("iterations", iterations, least=0, most=10**4),
        arguments.count("steps", steps, most=10**7),
    )


def refit(
    problem: Problem,
    network: Network,
    *,
    iterations: int = 10,
    steps: int = 1000,
    rule: Kind = "Monte Carlo",
    points: int = 10_000,
    weight_penalty: float = 0.01,
    basis_penalty: float = 0.01,
    fitted_points: int = 20,
    rate: float = 1e-3,
    rng: Seed = None,
) -> Iterator[Iteration]:
    """The algorithm of Green (2018), section 7.4.3; the defaults are those of section 7.5.2.

    Each iteration solves on the current basis, then takes `steps` of Adam at the given `rate` on
    mean((u_θ - û)² + basis_penalty Σ|φ|) + weight_penalty ΣW² (eq. 7.94), where û is that
    solution at `fitted_points` evenly spaced points a side.
    """
    iterations, steps = _checked(problem, network, iterations, steps)
    rng, rate = arguments.generator(rng), arguments.positive("rate", rate)
    for name, penalty in {"weight_penalty": weight_penalty, "basis_penalty": basis_penalty}.items():
        if arguments.number(name, penalty) < 0:
            raise ValueError(f"{name} must not be negative; got {penalty}.")
    side = arguments.count("fitted_points", fitted_points, least=2, most=300)
    fitted = lattice(np.linspace(0, 1, side), problem.dimension)
    x = torch.tensor(fitted)
    parameters = torch.tensor(network.parameters, requires_grad=True)
    adam = torch.optim.Adam([parameters], lr=rate, fused=True)

    for iteration in range(iterations + 1):
        solution = solve(problem, network, integration_rule(rule, points, problem.dimension, rng))
        yield Iteration(network, solution)
        if iteration == iterations:
            return
        target = torch.tensor(solution(fitted))
        with torch_threads():
            for _ in range(steps):
                functions, weights = network.functions(parameters, x), parameters[-network.size :]
                loss = (
                    torch.nn.functional.mse_loss(functions @ weights, target)
                    + basis_penalty / len(x) * functions.abs().sum()
                    + weight_penalty * weights.dot(weights)
                )
                (parameters.grad,) = torch.autograd.grad(loss, parameters)
                adam.step()
        network = network.having(parameters.detach().numpy())


def _energy(flat: Floats, network: Network, system: System, ridge: float) -> tuple[float, Floats]:
    """The least energy on a basis, and its gradient in the network's parameters.

    The energy is stationary in W and Λ, so the gradient can hold them fixed.
    """
    parameters = torch.tensor(flat, requires_grad=True)
    x, n = torch.tensor(system.points, requires_grad=True), system.inside
    functions = network.functions(parameters, x)
    solution = system.solve(
        network, functions.detach().numpy(), slopes(functions, x).numpy(), ridge
    )
    u = functions @ torch.tensor(solution.weights)
    (gradient,) = torch.autograd.grad(u.sum(), x, create_graph=True)
    lagrangian = (
        torch.tensor(system.conductance / 2) @ gradient[:n].square().sum(dim=1)
        + torch.tensor(system.reaction / 2) @ u[:n].square()
        - torch.tensor(system.source) @ u[:n]
        + torch.tensor(system.edge_weights * solution.multipliers) @ u[n:]
    )
    (slope,) = torch.autograd.grad(lagrangian, parameters)
    return solution.energy, slope.numpy()


def minimise_energy(
    problem: Problem,
    network: Network,
    *,
    iterations: int = 10,
    steps: int = 60,
    points: int | None = None,
) -> Iterator[Iteration]:
    """Move the basis down the energy that the Galerkin weights minimise, by `steps` of L-BFGS.

    That energy exceeds the exact solution's by half the squared error, measured in strain energy,
    so lowering it lowers the error without knowing the answer. A penalty on large weights, eased
    at each iteration, stops the functions from collapsing onto one another.

    Training uses `points` Gauss points: by default 300, or 32 × 32. Each solution uses three
    times as many, so that a basis gains nothing by hiding between the training points.
    """
    iterations, steps = _checked(problem, network, iterations, steps)
    if points is None:
        points = 300 if problem.dimension == 1 else 32**2
    points = arguments.count("points", points, most=10**5)
    system = System(problem, integration_rule("Gauss", points, problem.dimension))
    finer = integration_rule("Gauss", max(1000, 3 * points), problem.dimension)
    options = {"maxfun": steps, "maxiter": steps, "ftol": 0, "gtol": 0, "maxcor": 30}
    yield Iteration(network, solve(problem, network, finer))
    for ridge in np.geomspace(1e-2, 1e-6, iterations):
        energy = partial(_energy, network=network, system=system, ridge=ridge)
        with torch_threads():
            found = optimize.minimize(
                energy, network.parameters, jac=True, method="L-BFGS-B", options=options
            )
        network = network.having(found.x)
        yield Iteration(network, solve(problem, network, finer))
