import subprocess
import sys

import numpy as np
import pytest
from scipy import stats

import ucqlab as uq


class Pair:
    dimension = 2

    def from_normal(self, z):
        return {"a": z[:, 0], "b": z[:, 0] + z[:, 1]}


def test_inputs_take_consecutive_normals_and_constants_pass_through():
    model = uq.Model(
        lambda a, b, function, self, shift: a + b + function + self[:, 1] + shift,
        Pair(),
        function=uq.normal(10, 2),
        self=uq.StandardNormal(2),
        shift=100,
    )
    assert model.dimension == 5
    assert model.evaluate([[1, 2, 3, 4, 5]]) == pytest.approx([1 + 3 + 16 + 5 + 100])


def test_a_distribution_with_array_parameters_is_a_vector():
    model = uq.Model(lambda x: x, x=stats.norm([1, 2], [10, 20]))
    np.testing.assert_allclose(model.evaluate([[1, -1]]), [[11, -18]])


def test_a_function_that_changes_its_arguments_changes_nothing_else():
    def careless(x, weights):
        x *= weights
        weights += 1
        return x.sum(axis=1)

    model, z = uq.Model(careless, x=uq.StandardNormal(2), weights=np.full(2, 2.0)), np.ones((3, 2))
    assert model.evaluate(z).tolist() == model.evaluate(z).tolist() == [4, 4, 4]
    assert (z == 1).all()


def test_map_leaves_the_original_alone():
    model = uq.Model(lambda x: x, x=uq.StandardNormal(2))
    assert model.map(lambda y: y[:, 1]).map(np.negative).evaluate([[1, 2]]).tolist() == [-2]
    assert model.evaluate([[1, 2]]).shape == (1, 2)


def test_sample_is_the_same_across_batches():
    model = uq.Model(lambda x: x[:, 0], x=uq.StandardNormal(5000))
    expected = np.random.default_rng(3).standard_normal((500, 5000))[:, 0]
    np.testing.assert_array_equal(model.sample(500, rng=3), expected)


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: uq.Model(lambda load: load, lode=uq.normal(0, 1)), "lode.*load"),
        (lambda: uq.Model(lambda x: x, x=3), "needs a random input"),
        (lambda: uq.Model(lambda x: x, uq.StandardNormal(2)), "by keyword"),
        (lambda: uq.Model(lambda x: x, x=stats.gamma), "x must be .* with its parameters"),
        (lambda: uq.Model(lambda x: x, x=stats.norm(0, -1)), "x has parameters"),
        (lambda: uq.Model(lambda a, b: a, Pair(), a=1), "a more than once"),
        (lambda: uq.Model(lambda x: x.sum(), x=uq.normal(0, 1)).sample(4), r"\(4,\)"),
        (lambda: uq.Model(lambda x: None, x=uq.normal(0, 1)).sample(4), "got None"),
        (lambda: uq.Model(lambda x: x, x=uq.normal(0, 1)).evaluate([1, 2]), r"z .*\(n, 1\)"),
        (lambda: uq.StandardNormal(0), "dimension"),
    ],
)
def test_bad_input_is_named(build, message):
    with pytest.raises((TypeError, ValueError), match=message):
        build()


def test_the_core_loads_no_heavy_library():
    script = (
        "import sys, ucqlab as uq; assert 'numpy' not in sys.modules;"
        "uq.Footing, uq.RandomField, uq.monte_carlo, uq.subset_simulation;"
        "assert not {'torch', 'matplotlib', 'holoviews', 'panel'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script], check=True)


@pytest.mark.parametrize("samples", [2, 3, 40])
def test_a_sum_along_the_wrong_axis_is_caught_when_its_length_happens_to_fit(samples):
    z, normals = np.arange(samples**2.0).reshape(samples, -1), uq.StandardNormal(samples)
    whole = uq.Model(lambda x: x, x=normals)
    for model in (uq.Model(lambda x: x.sum(axis=0), x=normals), whole.map(lambda y: y[0])):
        with pytest.raises(ValueError, match="axis=1"):
            model.evaluate(z)
    np.testing.assert_array_equal(whole.map(lambda y: y.sum(axis=1)).evaluate(z), z.sum(axis=1))


def test_batches_stop_growing_once_they_are_slow(monkeypatch):
    model = uq.Model(lambda x: x, x=uq.normal(0, 1))
    assert list(model.batches(200)) == [16, 32, 64, 88]
    monkeypatch.setattr("ucqlab.model._SLOW_BATCH", 0)
    assert list(model.batches(50)) == [16, 16, 16, 2]


@pytest.mark.parametrize("wrap", [lambda function: function, uq.per_sample])
def test_annotations_may_name_what_only_a_type_checker_imports(wrap):
    def double(x: Missing) -> Missing:  # noqa: F821
        return 2 * x

    assert uq.Model(wrap(double), x=uq.normal(0, 1)).evaluate([[1], [3]]).tolist() == [2, 6]
    assert wrap(double)(np.array([1, 3])).tolist() == [2, 6]
