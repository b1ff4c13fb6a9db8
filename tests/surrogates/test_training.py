import logging
import random
import signal

import numpy as np
import pytest
import torch

import ucqlab as uq
from ucqlab.surrogates import PRESETS, Recipe, Training, loop, training

X = np.random.default_rng(0).normal(size=(47, 3))
Y = np.column_stack([np.sin(X[:, 0]), X[:, 1] * X[:, 2]])
SMALL = Recipe("D(6,T), D(O,L)", epochs=6)
needs_gpu = pytest.mark.skipif(not torch.cuda.is_available(), reason="no GPU")


def plain_pytorch(network, x, y, recipe, seed):
    """The textbook loop, from the same first weights and in the same order."""
    adam = torch.optim.AdamW(network.parameters(), weight_decay=recipe.weight_decay)
    for epoch, rate in enumerate(recipe.learning_rate):
        adam.param_groups[0]["lr"] = rate
        order = np.random.default_rng([seed, epoch + 1]).permutation(len(x))
        for rows in torch.from_numpy(order).split(recipe.batch_size):
            adam.zero_grad()
            (0.5 * (network(x[rows]) - y[rows]).square().sum(dim=1).mean()).backward()
            adam.step()
    return network(torch.from_numpy(X)).detach().numpy()


@pytest.mark.parametrize("batch_size", [10, 7])
@pytest.mark.parametrize(
    ("route", "device"),
    [
        *[(route, "cpu") for route in ("compiled", "autograd", "recurrent")],
        *[pytest.param(route, "cuda", marks=needs_gpu) for route in ("autograd", "recurrent")],
    ],
)
def test_every_route_takes_the_steps_of_plain_pytorch(route, device, batch_size, monkeypatch):
    monkeypatch.setattr(training, "_LARGEST_COMPILED_BATCH", 256 * (route == "compiled"))
    monkeypatch.setattr(training, "_WORK_PER_STRETCH", 5000)
    layers = "D(5,S), D(19,R), D(4,T), D(6,E), D(5,W), D(O,L)"
    recipe = PRESETS["tanh"].changed(
        architecture="D(4,E), M(5), D(O,L)" if route == "recurrent" else layers,
        epochs=3,
        learning_rate=[0.03, 0.01, 0.001],
        batch_size=batch_size,
        weight_decay=0.1,
    )
    ours = Training(X, Y, recipe, rng=0, device=device)
    untrained, learner = ours.surrogate(), ours._learner
    before = untrained.predict(X)
    expected = plain_pytorch(untrained.network, learner.x, learner.y, recipe, ours._seed)
    ours.advance()
    assert abs(expected - before).max() > 0.01
    assert ours.surrogate().predict(X) == pytest.approx(expected, abs=1e-10)


def test_the_thesis_schedule_falls_tenfold_every_twenty_epochs():
    rates = PRESETS["elu-tanh"].rates(np.arange(100 * 7), 100 * 7).reshape(100, 7)
    assert rates == pytest.approx(np.outer(1e-3 / 10 ** (np.arange(100) // 20), np.ones(7)))


@pytest.mark.parametrize("name", PRESETS)
def test_each_preset_learns(name):
    y = np.outer(X[:, 0], [1, 0.5, 0.2])
    recipe = PRESETS[name].narrowed(1 if name != "wide-sigmoid" else 20).changed(epochs=10)
    losses = uq.fit_surrogate(X, y, recipe, rng=0).losses[:, 0]
    assert losses[-1] < losses[0]


def test_a_seed_fixes_the_result_and_nothing_else_changes(capfd, caplog, tmp_path, monkeypatch):
    def global_state():
        return (
            random.getstate(),
            np.random.get_state()[1].tobytes(),  # noqa: NPY002
            torch.get_rng_state().numpy().tobytes(),
            torch.get_num_threads(),
            signal.getsignal(signal.SIGINT),
            logging.getLogger("pytorch_lightning").level,
            np.float32(1e-30) * np.float32(1e-10),
        )

    monkeypatch.chdir(tmp_path)
    uq.fit_surrogate(X, Y, SMALL)  # compiling may be slow enough to show the progress bar
    capfd.readouterr()
    before = global_state()
    a, b, c = (uq.fit_surrogate(X, Y, SMALL, rng=seed).predict(X) for seed in (1, 1, 2))
    assert np.array_equal(a, b)
    assert not np.allclose(a, c)
    assert global_state() == before
    assert capfd.readouterr() == ("", "")
    assert caplog.records == list(tmp_path.iterdir()) == []


@pytest.mark.filterwarnings("error::UserWarning")
@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=needs_gpu)])
@pytest.mark.parametrize("architecture", ["D(6,T), D(O,L)", "M(3), D(O,L)"])
def test_it_resumes_exactly_after_ctrl_c(architecture, device, tmp_path, monkeypatch):
    recipe, file = SMALL.changed(architecture=architecture), tmp_path / "run.checkpoint"
    unbroken = uq.fit_surrogate(X, Y, recipe, rng=0, device=device)
    step, taken = loop.Learner.training_step, []

    def interrupted(self, stretch):
        taken.append(stretch.done)
        if len(taken) == 4:
            signal.raise_signal(signal.SIGINT)
        return step(self, stretch)

    monkeypatch.setattr(training, "_SECONDS_BETWEEN_CHECKPOINTS", 0)
    monkeypatch.setattr(training, "_TRAINING_PER_SAVING", 0)
    monkeypatch.setattr(loop.Learner, "training_step", interrupted)
    earlier = signal.signal(signal.SIGINT, signal.default_int_handler)
    with pytest.raises(KeyboardInterrupt):
        uq.fit_surrogate(X, Y, recipe, rng=0, checkpoint=file, device=device)
    assert signal.signal(signal.SIGINT, earlier) is signal.default_int_handler

    resumed = uq.fit_surrogate(X, Y, recipe, rng=0, checkpoint=file, device=device)
    assert len(taken) == 6 + 1
    assert np.array_equal(resumed.predict(X), unbroken.predict(X))
    assert np.array_equal(resumed.losses, unbroken.losses)


def test_another_trainings_checkpoint_is_refused_and_kept(tmp_path):
    file = tmp_path / "run.checkpoint"
    first = uq.fit_surrogate(X, Y, SMALL, checkpoint=file)
    saved = file.read_bytes()
    for y, changes in [(2 * Y, {}), (Y, {"epochs": 7}), (Y, {"rng": 5})]:
        with pytest.raises(ValueError, match="other data, settings or rng"):
            uq.fit_surrogate(X, y, SMALL, checkpoint=file, **changes)
    assert file.read_bytes() == saved
    assert uq.fit_surrogate(X, Y, SMALL, checkpoint=file).error == first.error


def test_pausing_does_not_change_the_result():
    paused = Training(X, Y, SMALL, rng=0)
    while not paused.is_finished:
        paused.advance(4)
        paused.surrogate()
    assert np.array_equal(
        paused.surrogate().predict(X), uq.fit_surrogate(X, Y, SMALL, rng=0).predict(X)
    )


@pytest.mark.parametrize("rate", [[1e3], [1e30], 100])
def test_divergence_is_an_error(rate):
    broken = Training(
        X,
        Y,
        SMALL.changed(architecture="D(9,E)^3, D(O,L)", learning_rate=rate, weight_decay=0),
        rng=0,
    )
    with pytest.raises(ValueError, match=r"diverged.*Lower the learning rate"):
        broken.advance()
    with pytest.raises(ValueError, match="no result"):
        broken.surrogate()


def test_a_gpu_is_chosen_where_there_is_one_and_the_network_is_large(monkeypatch):
    large = SMALL.changed(architecture="D(1000,T)^2, D(O,L)")
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    monkeypatch.setattr(torch.backends.mps, "is_available", lambda: True)
    assert Training(X, Y, large.changed(precision="float32")).device == "mps"
    assert Training(X, Y, large.changed(precision="float64")).device == "cpu"
    with pytest.raises(ValueError, match=r"device.*cpu"):
        Training(X, Y, large, device="cuda")
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    assert [Training(X, Y, each).device for each in (SMALL, large)] == ["cpu", "cuda"]
    assert Training(X, Y, SMALL, device="cuda").device == "cuda"
