"""Chapter 5's solvers, training steps, default fit and densities, beside their peers.

With --thesis, the default fit is also raced against the thesis's three Poisson networks, trained in
full on the same samples. That takes some minutes.
"""

import sys
import time

import numpy as np
import skfem
import torch
from scipy import stats
from skfem.helpers import dot, grad
from skfem.models.poisson import mass
from sklearn.neighbors import KernelDensity
from timing import describe_machine, duration, seconds, table

import ucqlab as uq
from ucqlab.mechanics.diffusion import Heat, Poisson
from ucqlab.mechanics.time_stepping import TOLERANCE
from ucqlab.surrogates import PRESETS, Training, density, density_error, draw_inputs

GRID = np.linspace(-0.3, 0.3, 2000)
stiffness = skfem.BilinearForm(lambda u, v, w: w.g * dot(grad(u), grad(v)))


@skfem.LinearForm
def flux(v, w):
    return w.g * (1 + w.u**2) * dot(grad(w.u), grad(v))


@skfem.BilinearForm
def tangent(du, v, w):
    return w.g * dot((1 + w.u**2) * grad(du) + 2 * w.u * du * grad(w.u), grad(v))


def model_of(body, *normal):
    kernel = uq.SquaredExponential(0.5)
    fields = dict.fromkeys(normal, uq.RandomField(kernel, body.nodes))
    conductivity = uq.RandomField(kernel, body.nodes, stats.lognorm(0.25))
    return uq.Model(body.at_centre, coefficient=conductivity, **fields)


def poisson_loop(body, coefficient, source):
    matrix, held = mass.assemble(body.basis), body.basis.get_dofs().all()
    return [
        skfem.solve(*skfem.condense(stiffness.assemble(body.basis, g=g), matrix @ f, D=held))
        for g, f in zip(coefficient, source, strict=True)
    ]


def heat_loop(body, coefficient, source, initial):
    """Newton's method, to the same tolerance."""
    basis, step, finals = body.basis, body.times[1], []
    matrix, held = mass.assemble(basis), basis.get_dofs().all()
    for g, f, u in zip(map(basis.interpolate, coefficient), source, initial.copy(), strict=True):
        for _ in body.times[1:]:
            load, change = matrix @ (u / step + f), np.inf
            u[held] = 0
            while np.linalg.norm(change) > TOLERANCE * np.linalg.norm(u):
                fields = {"g": g, "u": basis.interpolate(u)}
                residual = load - matrix @ u / step - flux.assemble(basis, **fields)
                jacobian = matrix / step + tangent.assemble(basis, **fields)
                u += (change := skfem.solve(*skfem.condense(jacobian, residual, D=held)))
        finals.append(u)
    return finals


def solvers():
    rows, fine = [], skfem.MeshTri().refined(5)
    cases = [
        (Poisson(), poisson_loop, 10_000, 50),
        (Poisson(fine), poisson_loop, 400, 10),
        (Heat(), heat_loop, 2000, 2),
        (Heat(fine), heat_loop, 16, 1),
    ]
    for body, loop, many, few in cases:
        names = ["source", "initial"][: 1 + isinstance(body, Heat)]
        x = draw_inputs(model_of(body, *names), many, rng=0)
        some = {name: field[:few] for name, field in x.items()}
        assert np.allclose(loop(body, **some), body.solve(**some), atol=1e-8)
        ours = seconds(lambda body=body, x=x: body.solve(**x), repeats=3) / many
        peer = seconds(lambda body=body, x=some, loop=loop: loop(body, **x), repeats=1) / few
        rows.append(
            [
                type(body).__name__,
                len(body.nodes),
                duration(ours),
                duration(peer),
                f"{peer / ours:.0f}×",
            ]
        )
    table(["One sample, one thread", "Nodes", "ucqlab", "scikit-fem loop", "Speed-up"], rows)


def plain_epoch(network, adam, x, y):
    for rows in torch.arange(len(x)).split(10):
        adam.zero_grad()
        (0.5 * (network(x[rows]) - y[rows]).square().sum(dim=1).mean()).backward()
        adam.step()


def training_steps():
    rows, rng = [], np.random.default_rng(0)
    for name, narrower, inputs, outputs, samples in [
        ("rectified", 4, 162, 81, 5000),
        ("rectified", 1, 162, 81, 2000),
        ("wide-sigmoid", 1, 162, 81, 2000),
        ("elu-tanh", 1, 243, 243, 200),
    ]:
        recipe = PRESETS[name].narrowed(narrower).changed(precision="float32", learning_rate=[1e-5])
        x, y = rng.random((samples, inputs)), rng.random((samples, outputs))
        training = Training(x, y, recipe, rng=0, device="cpu")
        network = training.surrogate().network
        adam = torch.optim.Adam(network.parameters(), lr=1e-5, fused=True)
        plain = (network, adam, torch.tensor(x).float(), torch.tensor(y).float())
        ours = seconds(lambda training=training: training.advance(1), repeats=2) * 10 / samples
        peer = seconds(lambda plain=plain: plain_epoch(*plain), repeats=2) * 10 / samples
        count = f"{recipe.architecture.parameter_count(inputs, outputs):,}"
        rows.append([name, count, duration(ours), duration(peer), f"{peer / ours:.1f}×"])
    table(
        [
            "A step of 10, float32, one thread",
            "Parameters",
            "ucqlab",
            "Bare PyTorch, fused Adam",
            "Speed-up",
        ],
        rows,
    )


def fits(presets):
    """Each network is judged on the solver's own 10⁵ inputs, so a perfect one would score 0."""
    plate, rows = Poisson(), []
    model = model_of(plate, "source")
    trial = draw_inputs(model, 10**5, rng=1)
    truth = plate.at_centre(**trial)
    reference = density(truth, GRID, 0.0008)
    for spread, name in [(1, None), (2, None), *((2, name) for name in presets)]:
        x = draw_inputs(model, 1000, spread=spread, rng=0)
        y = plate.solve(**x) if name else plate.at_centre(**x)
        uq.fit_surrogate(x, y, name, rng=0, epochs=1)
        started = time.perf_counter()
        surrogate = uq.fit_surrogate(x, y, name, rng=0)
        taken = time.perf_counter() - started
        predicted = surrogate.predict(trial)[:, plate.centre] if name else surrogate.predict(trial)
        miss = np.sqrt(np.mean((predicted - truth) ** 2)) / truth.std()
        error = density_error(density(predicted, GRID, 0.0008), reference, GRID)
        rows.append(
            [name or "`fit_surrogate`", spread, duration(taken), f"{miss:.2%}", f"{error:.4f}"]
        )
    table(["1,000 Poisson samples, one thread", "λ", "Training", "Miss", "Density error"], rows)


def verification_set():
    model = model_of(Heat(), "source", "initial")
    started = time.perf_counter()
    samples = model.sample(10**5, rng=0)[:, -1]
    print(f"10⁵ heat trajectories, fields included: {duration(time.perf_counter() - started)}\n")
    ours = seconds(lambda: density(samples, GRID, 0.0015))
    peer = KernelDensity(bandwidth=0.0015, rtol=1e-4, atol=1e-4)
    theirs = seconds(lambda: peer.fit(samples[:, None]).score_samples(GRID[:, None]), repeats=1)
    row = ["10⁵ samples at 2,000 points", duration(ours), duration(theirs), f"{theirs / ours:.0f}×"]
    table(["Kernel density", "ucqlab", "scikit-learn", "Speed-up"], [row])


if __name__ == "__main__":
    describe_machine()
    torch.set_num_threads(1)
    with uq.threads(1):
        solvers()
        training_steps()
        fits(["rectified", "wide-sigmoid", "perceptron"] if "--thesis" in sys.argv else [])
    verification_set()
