import math
import os
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from public_calls import CALLS

REFUSAL = ValueError, TypeError, MemoryError
# One sample's bad value gives that sample NaN, for an estimator's `invalid=` to deal with.
BATCHES = {"z", "modulus", "coefficient", "coefficients", "load"}
# NaN is a missing observation, and a layer's limits have one message between them.
UNNAMED = {"observations", "top", "bottom"}

every_call = pytest.mark.parametrize(("function", "good"), CALLS.values(), ids=CALLS)


def with_last(good, value):
    if not isinstance(good, np.ndarray):
        return value
    return np.append(good.ravel()[:-1], value).reshape(good.shape)


@every_call
def test_lists_integers_and_frames_give_what_float_arrays_do(function, good):
    expected = function(**good)
    assert not np.isnan(expected).any()
    for name, array in good.items():
        if isinstance(array, np.ndarray):
            labels = np.arange(len(array))[::-1]  # which must not reorder anything
            forms = [array.tolist(), (pd.Series, pd.DataFrame)[array.ndim - 1](array, labels)]
            forms += [array.astype(np.int32)] * bool((array == array.round()).all())
            for form in forms:
                np.testing.assert_allclose(function(**good | {name: form}), expected, err_msg=name)


@every_call
def test_nan_or_text_is_refused_by_name(function, good):
    for name in good.keys() - UNNAMED:
        is_batch = name in BATCHES and np.ndim(good[name])
        for bad in ["ten"] if is_batch else ["ten", with_last(good[name], math.nan)]:
            with pytest.raises(REFUSAL, match=name):
                function(**good | {name: bad})


@every_call
@pytest.mark.parametrize("value", [-1, 0, 1e300, math.inf])
def test_a_negative_zero_or_huge_value_is_refused_or_gives_numbers(function, good, value):
    for name in good:
        if name in BATCHES and np.ndim(good[name]):
            continue
        try:
            outcome = function(**good | {name: with_last(good[name], value)})
        except REFUSAL as error:
            outcome = str(error)
        if isinstance(outcome, str):
            assert name in outcome or name in UNNAMED, outcome
        else:
            assert not np.isnan(outcome).any(), name


TOO_LARGE = """
import resource
import numpy as np, pytest, ucqlab as uq
from public_calls import *
resource.setrlimit(resource.RLIMIT_DATA, (2 * 10**9,) * 2)
for request in [
    lambda: uq.Grid((10**5, 10**5)),
    lambda: uq.RandomField(KERNEL, RNG.random((9000, 2))).sample(1),
    lambda: KERNEL(RNG.random((10**5, 2))),
    lambda: FIELD.sample(10**8),
    lambda: FIELD.condition(RNG.random((10**5, 2)), 50, noise=1),
    lambda: uq.OrnsteinUhlenbeck(np.arange(10**4)).sample(10**6),
    lambda: MODEL.sample(10**9),
    lambda: uq.subset_simulation(MODEL, above=4, samples_per_level=10**8),
    lambda: uq.Model(lambda z: z[:, 0], z=uq.StandardNormal(10**9)),
    lambda: uq.Footing().displacement(np.full((10**7, 1), 5e7)),
    lambda: uq.Footing().solve(np.full((10**6, 1), 5e7), 1e5, 25),
    lambda: Poisson().solve(np.ones((10**7, 1)), 1),
    lambda: gibbs.joint_sampling(ARCH, 10**9),
    lambda: surrogates.draw_inputs(MODEL, 10**9),
]:
    with pytest.raises(MemoryError, match="over the limit of 1 GB"):
        request()
"""


@pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's cap on memory")
def test_under_a_memory_cap_a_large_request_is_refused_before_it_allocates():
    settings = {"MEM_LIMIT": "1000000000", "OMP_NUM_THREADS": "1", "PYTHONPATH": "tests"}
    subprocess.run([sys.executable, "-c", TOO_LARGE], env=os.environ | settings, check=True)
