import pickle

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import ucqlab as uq
from ucqlab.mechanics.diffusion import Poisson
from ucqlab.surrogates import draw_inputs, storage

X = np.random.default_rng(0).uniform(1, 2, (40, 2))
Y = X[:, 0] / X[:, 1]


def quick(x=X, y=Y, **settings):
    return uq.fit_surrogate(x, y, rng=0, **{"epochs": 2} | settings)


def miss(predicted, truth):
    return np.sqrt(np.mean((predicted - truth) ** 2)) / truth.std()


def test_it_stands_in_for_the_poisson_solver_and_knows_its_error():
    plate, kernel = Poisson(), uq.SquaredExponential(0.5)
    inputs = {
        "coefficient": uq.RandomField(kernel, plate.nodes, stats.lognorm(0.25)),
        "source": uq.RandomField(kernel, plate.nodes),
    }
    model = uq.Model(plate.at_centre, **inputs)
    x = draw_inputs(model, 1000, rng=0)
    surrogate = uq.fit_surrogate(x, plate.at_centre(**x), rng=0)
    error = miss(uq.Model(surrogate.predict, **inputs).sample(5000, 1), model.sample(5000, 1))
    assert error < 0.02
    assert 0.5 < surrogate.error / error < 2


def ishigami(x):
    return np.sin(x[:, 0]) * (1 + 0.1 * x[:, 2] ** 4) + 7 * np.sin(x[:, 1]) ** 2


def cantilever(x):
    return x[:, 0] * x[:, 1] ** 3 / (3 * x[:, 2] * x[:, 3])


@pytest.mark.parametrize(
    ("function", "inputs", "samples", "most"),
    [
        (ishigami, stats.uniform([-np.pi] * 3, 2 * np.pi), 500, 0.15),
        (cantilever, stats.lognorm(0.15, scale=[1e4, 3, 2e11, 1e-5]), 300, 0.05),
        (lambda x: 1e9 + np.sin(15 * x), stats.uniform(), 100, 0.1),
    ],
)
def test_the_defaults_suit_other_problems(function, inputs, samples, most):
    model = uq.Model(function, x=inputs)
    x = draw_inputs(model, samples, rng=0)["x"]
    cheap = uq.Model(uq.fit_surrogate(x, function(x), rng=0).predict, any_name=inputs)
    assert miss(cheap.sample(2000, 1), model.sample(2000, 1)) < most


def test_noise_is_not_mistaken_for_signal():
    x, y = np.split(np.random.default_rng(0).normal(size=(600, 21)), [20], axis=1)
    surrogate = uq.fit_surrogate(x, y, rng=0, epochs=100)
    assert 0.75 < surrogate.error < 1.25
    assert surrogate.predict(x).std() < 0.5


def test_widening_multiplies_the_normals():
    model = uq.Model(lambda a: a, a=stats.lognorm(0.25))
    wide, usual = (draw_inputs(model, 5, spread=each, rng=0)["a"] for each in (2, 1))
    assert wide == pytest.approx(usual**2)


def test_inputs_go_by_name_in_any_order_and_any_container():
    expected = quick().predict(X)
    frame = pd.DataFrame(X, columns=["load", "area"])
    for x in (frame, {"load": list(X[:, 0]), "area": X[:, 1:], "depth": 3}):
        surrogate = quick(x, pd.Series(Y))
        assert surrogate.predict(frame[["area", "load"]]) == pytest.approx(expected)
        assert surrogate.predict(area=X[:, 1], load=X[:, 0]) == pytest.approx(expected)
    assert surrogate.predict(area=X[:, 1], load=X[:, 0], depth=3.0) == pytest.approx(expected)
    assert surrogate.predict(area=X[0, 1], load=X[:, 0])[0] == pytest.approx(expected[0])
    with pytest.raises(ValueError, match="depth was 3 in every training sample"):
        surrogate.predict(area=X[:, 1], load=X[:, 0], depth=4)
    with pytest.raises(TypeError, match="trained on load, area, and got load, width"):
        surrogate.predict(load=X[:, 0], width=X[:, 1])


def test_shapes_are_kept_and_an_output_that_never_varies_is_exact():
    x, y = np.dstack([X, np.ones_like(X)]), np.dstack([X, np.full_like(X, 0.1)])
    surrogate = quick(x, y)
    assert surrogate.predict(x)[..., 1] == pytest.approx(y[..., 1], rel=1e-14)
    assert surrogate.predict(x[:0]).shape == (0, 2, 2)


def test_only_a_sample_that_is_not_finite_gives_nan():
    skewed = quick(X**9)
    assert np.isnan(skewed.predict([[1, np.nan], [np.inf, 1], [-5, 0]])).tolist() == [1, 1, 0]


@pytest.mark.parametrize("architecture", ["D(8,W), D(O,L)", "M(3), D(O,L)"])
def test_it_is_the_same_after_saving_or_pickling(architecture, tmp_path):
    x = {"b": X[:, 0] ** 9, "a": X, "c": 2}
    surrogate = quick(x, X, architecture=architecture, precision="float64")
    surrogate.save(tmp_path / "fit.safetensors")
    for copy in (
        uq.load_surrogate(tmp_path / "fit.safetensors"),
        pickle.loads(pickle.dumps(surrogate)),
    ):
        assert np.array_equal(copy.predict(**x), surrogate.predict(**x))
        assert (repr(copy), copy.recipe) == (repr(surrogate), surrogate.recipe)
    assert [axes.get_xlabel() for axes in surrogate.plot().axes] == ["Epoch", "True value"]


def test_a_wrong_file_is_named(tmp_path, monkeypatch):
    file = tmp_path / "fit"
    quick().save(file)
    arrays, description = storage.read(file, "surrogate")
    for content in (file.read_bytes()[:-9], b"", pickle.dumps([1])):
        file.write_bytes(content)
        with pytest.raises(ValueError, match="not a ucqlab surrogate"):
            uq.load_surrogate(file)
    storage.write(file, "surrogate", arrays, description.replace("128", "127"))
    with pytest.raises(ValueError, match="damaged"):
        uq.load_surrogate(file)
    monkeypatch.setattr(storage, "VERSION", "0")
    with pytest.raises(ValueError, match="format version 1"):
        uq.load_surrogate(file)
    with pytest.raises(FileNotFoundError):
        uq.load_surrogate(tmp_path / "absent")


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: quick(y=np.where(Y > 1, np.nan, Y)), r"y\[\d+\] is nan"),
        (lambda: quick({"load": np.full(40, np.inf)}), r"load\[0\] is inf"),
        (lambda: quick(X.T), "one row a sample"),
        (lambda: quick(X[:5], Y[:5]), "at least 10"),
        (lambda: quick({"a": X, "b": X[1:]}), "same number of samples"),
        (lambda: quick(pd.DataFrame({"soil": ["clay"] * 40})), "soil must be"),
        (lambda: quick().predict(X[0]), r"shape \(n, 2\)"),
        (lambda: quick(epoch=3), "no setting 'epoch'"),
        (lambda: quick(learning_rate=-1), "learning_rate"),
        (lambda: quick(held_out=15), "held_out"),
        (lambda: quick(spread=2), "draw_inputs"),
        (lambda: quick(device="tpu"), "device"),
        (lambda: quick(recipe="rectifed"), "'rectified'"),
        (lambda: quick(recipe="D(O,L)"), "architecture="),
        (lambda: quick(architecture="M(4), D(O,L)"), r"\(n, times\)"),
        (lambda: quick(architecture="D(1000000,R)^2, D(O,L)"), "1,000,005,000,001 parameters"),
    ],
)
def test_bad_input_names_its_cause(call, message):
    with pytest.raises((ValueError, TypeError, MemoryError), match=message):
        call()


def test_a_column_that_never_varied_takes_no_other_value():
    x = np.column_stack([np.linspace(1, 2, 20), np.full(20, 3.0)])
    surrogate = uq.fit_surrogate(x, x.prod(axis=1), epochs=30, rng=0)
    assert np.isfinite(surrogate.predict(x)).all()
    with pytest.raises(ValueError, match=r"x\[:, 1\] was 3 in every training sample"):
        surrogate.predict([[1.5, 6]])
