import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ucqlab.decisions import BayesianNetwork, HiddenMarkovModel, Variable, posterior

seeds = st.integers(0, 10**6)


def table(rng, *shape):
    return rng.dirichlet(np.ones(shape[-1]), shape[:-1])


def test_bayes_rule():
    np.testing.assert_allclose(posterior([0.01, 0.99], [0.9, 0.1]), [1 / 12, 11 / 12])


@given(seeds)
def test_a_network_agrees_with_its_whole_joint_table(seed):
    rng = np.random.default_rng(seed)
    sizes = dict(zip("abcdef", rng.integers(2, 4, 6), strict=True))
    variables = {}
    for name in sizes:
        parents = [str(each) for each in rng.permutation(list(variables)) if rng.random() < 0.5]
        shape = [sizes[each] for each in (*parents, name)]
        variables[name] = Variable(range(sizes[name]), table(rng, *shape), parents)
    subscripts = ",".join("".join(v.parents) + name for name, v in variables.items())
    joint = np.einsum(subscripts + "->abcdef", *(v.table for v in variables.values()))
    exact = joint[:, :, 1, :, :, 0].sum(axis=(0, 2, 3))
    found = BayesianNetwork(**variables).query("b", c=1, f=0)
    np.testing.assert_allclose(list(found.values()), exact / exact.sum())


def test_a_long_chain_needs_no_joint_table_and_matches_smoothing():
    rng = np.random.default_rng(0)
    model = HiddenMarkovModel(table(rng, 3), table(rng, 3, 3), table(rng, 3, 2))
    _, readings = model.sample(100, rng)
    variables = {"x0": Variable(range(3), model.initial)}
    for t in range(1, 101):
        variables[f"x{t}"] = Variable(range(3), model.transition, f"x{t - 1}")
        variables[f"e{t}"] = Variable(range(2), model.sensor, f"x{t}")
    evidence = {f"e{t + 1}": reading for t, reading in enumerate(readings)}
    found = BayesianNetwork(**variables).query("x40", **evidence)
    np.testing.assert_allclose(list(found.values()), model.smooth(readings)[40])


def enumerated(model, readings):
    histories = np.array(list(itertools.product(range(3), repeat=len(readings) + 1)))
    chance = model.initial[histories[:, 0]]
    for t, reading in enumerate(readings, 1):
        chance = chance * model.transition[histories[:, t - 1], histories[:, t]]
        if reading is not None:
            chance = chance * model.sensor[histories[:, t], reading]
    marginals = [np.bincount(column, chance) / chance.sum() for column in histories.T]
    return np.array(marginals), histories[chance.argmax()]


@given(seeds, st.lists(st.sampled_from([0, 1, None]), max_size=4))
def test_the_four_tasks_agree_with_enumeration(seed, readings):
    rng = np.random.default_rng(seed)
    model = HiddenMarkovModel(table(rng, 3), table(rng, 3, 3), table(rng, 3, 2))
    smoothed, best = enumerated(model, readings)
    np.testing.assert_allclose(model.smooth(readings), smoothed)
    filtered = [enumerated(model, readings[:t])[0][-1] for t in range(len(readings) + 1)]
    np.testing.assert_allclose(model.filter(readings), filtered)
    ahead = enumerated(model, [*readings, None, None])[0][-3:]
    np.testing.assert_allclose(model.predict(readings, 2), ahead)

    def chance(history):  # two histories can tie, by making the same moves in another order
        seen = [
            model.sensor[x, e] for x, e in zip(history[1:], readings, strict=True) if e is not None
        ]
        moves = model.transition[history[:-1], history[1:]]
        return model.initial[history[0]] * moves.prod() * np.prod(seen)

    assert chance(model.most_likely(readings)) == pytest.approx(chance(best))


def test_a_state_ruled_almost_out_by_a_long_record_can_return():
    model = HiddenMarkovModel([0.5, 0.5], np.eye(2), [[1, 0], [0.01, 0.99]])
    np.testing.assert_allclose(model.smooth([0] * 500 + [1])[:, 1], 1)


def test_many_states_give_what_a_few_do_when_the_rest_cannot_occur():
    few = HiddenMarkovModel([0.5, 0.5], [[1, 0], [0.001, 0.999]], [[1, 0], [0.01, 0.99]])
    transition = np.eye(30)
    transition[:2, :2] = few.transition
    many = HiddenMarkovModel(
        np.pad(few.initial, (0, 28)), transition, few.sensor.repeat([1, 29], 0)
    )
    record = [0] * 500 + [1, None, 0]
    np.testing.assert_allclose(many.smooth(record)[:, :2], few.smooth(record), atol=1e-12)
    with pytest.raises(ValueError, match="time 1 has probability zero"):
        HiddenMarkovModel(np.eye(30)[0], transition, many.sensor).smooth([1, 0, 0])


COIN = Variable("HT", [0.5, 0.5])
COPY = Variable("HT", np.eye(2), "a")
STUCK = HiddenMarkovModel([1, 0], np.eye(2), np.eye(2))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: posterior([0.5, 0.4], [1, 1]), "prior sum to 0.9"),
        (lambda: posterior([30, 70], [1, 1]), "percentages"),
        (lambda: posterior([1.5, -0.5], [1, 1]), r"prior\[1\] is -0.5"),
        (lambda: posterior([1, 0], [0, 1]), "probability zero"),
        (lambda: posterior([1, 0], [0, 1, 1]), r"\(2 states\)"),
        (lambda: BayesianNetwork(a=COIN, b=COPY).query("a", a="H", b="T"), "probability zero"),
        (lambda: BayesianNetwork(a=COIN).query("a", a="X"), "'H', 'T'"),
        (lambda: BayesianNetwork(a=COPY), "loop"),
        (lambda: BayesianNetwork(b=COPY), "parent of b"),
        (lambda: BayesianNetwork(a=COIN, b=Variable("HT", [1, 0], "a")), "2 states of a"),
        (lambda: HiddenMarkovModel([1, 0], [[0.9, 0], [0.1, 1]], np.eye(2)), "transpose"),
        (lambda: STUCK.filter([0, 1, 0]), "time 2 has probability zero"),
        (lambda: STUCK.most_likely([1]), "time 1 has probability zero"),
        (lambda: STUCK.smooth([0, -1]), "from 0 to 1"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(ValueError, match=message):
        call()
