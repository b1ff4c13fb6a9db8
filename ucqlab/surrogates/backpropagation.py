"""Adam steps for a dense network on a CPU, compiled.

In a step of ten samples, automatic differentiation spends most of its time on bookkeeping and on
moving each gradient to memory and back. This is the same arithmetic without either.
"""

from typing import Any

import numpy as np
from numba.np.unsafe.ndarray import to_fixed_tuple
from numpy.typing import NDArray

from ucqlab.arguments import Floats, Integers
from ucqlab.compiled import compiled
from ucqlab.surrogates.notation import ACTIVATIONS

type Reals = NDArray[Any]
"""Single or double precision, the same for every argument."""

CODES = "".join(ACTIVATIONS)
_SIGMOID, _TANH, _RELU, _ELU, _SWISH = map(CODES.index, "STREW")
FIRST_DECAY, SECOND_DECAY, EPSILON = 0.9, 0.999, 1e-8
_FUSED_BATCH = 10


@compiled
def _activate(code: int, values: Reals, slopes: Reals) -> None:
    """Overwrite the flat `values` with σ(values), and write σ′(values) to `slopes`."""
    one, zero = values.dtype.type(1), values.dtype.type(0)
    for i in range(len(values)):
        z = values[i]
        value, slope = z, one
        if code == _RELU:
            value, slope = (z, one) if z > 0 else (zero * z, zero)
        elif code == _ELU and z < 0:
            slope = np.exp(z)
            value = slope - one
        elif code == _TANH:
            value = one - (one + one) / (one + np.exp(z + z))
            slope = one - value * value
        elif code == _SIGMOID:
            value = one / (one + np.exp(-z))
            slope = value * (one - value)
        elif code == _SWISH:
            gate = one / (one + np.exp(-z))
            value = z * gate
            slope = gate + value * (one - gate)
        values[i], slopes[i] = value, slope


@compiled
def _adam(weight: float, mean: float, square: float, gradient: float, factors: Any) -> Any:
    """One weight, and the running means of its gradient and squared gradient, after a step."""
    keep_mean, new_mean, keep_square, new_square, rate, epsilon, shrink = factors
    mean = keep_mean * mean + new_mean * gradient
    square = keep_square * square + new_square * gradient * gradient
    return shrink * weight - rate * mean / (np.sqrt(square) + epsilon), mean, square


@compiled
def _update(w: Reals, m: Reals, v: Reals, gradient: Reals, factors: Any) -> None:
    for i in range(len(w)):
        w[i], m[i], v[i] = _adam(w[i], m[i], v[i], gradient[i], factors)


@compiled
def _update_fused(w: Reals, m: Reals, v: Reals, below: Reals, errors: Reals, factors: Any) -> None:
    """Update a layer's weights, forming each gradient Σ δ·a over the batch as it is needed."""
    inputs = below.shape[1]
    for unit in range(errors.shape[1]):
        error = to_fixed_tuple(errors[:, unit], _FUSED_BATCH)
        for i in range(inputs):
            gradient = error[0] * below[0, i]
            for sample in range(1, _FUSED_BATCH):
                gradient += error[sample] * below[sample, i]
            k = np.uintp(unit * inputs + i)
            w[k], m[k], v[k] = _adam(w[k], m[k], v[k], gradient, factors)


@compiled
def adam_steps(
    widths: Integers,
    codes: Integers,
    state: Reals,
    x: Reals,
    y: Reals,
    order: Integers,
    batch_size: int,
    rates: Floats,
    done: int,
    weight_decay: float,
) -> float:
    """Take a step at each of the `rates`, on the next `batch_size` samples of `order`.

    Args:
        widths: The number of inputs, then each layer's units.
        codes: Each layer's activation, as an index of `CODES`.
        state: `(3, parameters)`: each layer's weights `[unit, input]` and then its biases, and
            Adam's two running means for them.
        done: The steps taken before these.

    Returns:
        The sum of ½‖h(x) - y‖² over the samples, each as it was met.
    """
    real, total = x.dtype.type, 0.0
    w, m, v = state[0], state[1], state[2]
    for step in range(len(rates)):
        rows = order[step * batch_size : (step + 1) * batch_size]
        below = np.empty((len(rows), widths[0]), x.dtype)
        for sample in range(len(rows)):
            for i in range(widths[0]):
                below[sample, i] = x[rows[sample], i]
        activations, slopes, at = [below], [below], 0
        for layer in range(len(codes)):
            inputs, units = widths[layer], widths[layer + 1]
            sums = w[at : at + units * inputs].reshape(units, inputs) @ activations[-1].T
            values = np.empty((len(rows), units), x.dtype)
            at += units * inputs
            for sample in range(len(rows)):
                for unit in range(units):
                    values[sample, unit] = sums[unit, sample] + w[np.uintp(at + unit)]
            at += units
            activations.append(values)
            slopes.append(np.empty_like(values))
            _activate(codes[layer], values.reshape(-1), slopes[-1].reshape(-1))

        errors = activations[-1]
        for sample in range(len(rows)):
            for unit in range(widths[-1]):
                miss = errors[sample, unit] - y[rows[sample], unit]
                total += 0.5 * miss * miss
                errors[sample, unit] = miss / real(len(rows))

        # Both running means start from zero; these factors undo that bias.
        first = 1 - FIRST_DECAY ** float(done + step + 1)
        second = np.sqrt(1 - SECOND_DECAY ** float(done + step + 1))
        factors = (
            real(FIRST_DECAY),
            real(1 - FIRST_DECAY),
            real(SECOND_DECAY),
            real(1 - SECOND_DECAY),
            real(rates[step] * second / first),
            real(EPSILON * second),
            real(1 - rates[step] * weight_decay),
        )
        for layer in range(len(codes) - 1, -1, -1):
            inputs, units = widths[layer], widths[layer + 1]
            below, slope, own = activations[layer], slopes[layer + 1], errors
            summed = np.zeros(units, x.dtype)
            for sample in range(len(rows)):
                for unit in range(units):
                    own[sample, unit] *= slope[sample, unit]
                    summed[unit] += own[sample, unit]
            end, at = at - units, at - units * (inputs + 1)
            biases = slice(end, end + units)
            _update(w[biases], m[biases], v[biases], summed, factors)
            if layer > 0:
                errors = own @ w[at:end].reshape(units, inputs)
            if len(rows) == _FUSED_BATCH:
                _update_fused(w[at:end], m[at:end], v[at:end], below, own, factors)
            else:
                _update(w[at:end], m[at:end], v[at:end], (own.T @ below).reshape(-1), factors)
    return total
