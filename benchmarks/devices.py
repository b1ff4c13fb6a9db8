"""A training step on the CPU and on a GPU, and the device that is chosen by default."""

import numpy as np
import torch
from timing import describe_machine, duration, seconds, table

from ucqlab.surrogates import PRESETS, Recipe, Training

CASES = [
    ("default", Recipe(batch_size=32), 10, 1),
    ("default", Recipe(batch_size=256), 200, 1),
    ("wide default", Recipe("D(512,W)^2, D(O,L)", batch_size=256), 200, 1),
    ("rectified", PRESETS["rectified"], 162, 81),
    ("wide-sigmoid", PRESETS["wide-sigmoid"], 162, 81),
    ("elu-tanh, quartered", PRESETS["elu-tanh"].narrowed(4), 243, 243),
    ("elu-tanh", PRESETS["elu-tanh"], 243, 243),
    ("small LSTM", Recipe("M(16), D(O,L)", batch_size=10), 10, 51),
    ("lstm", PRESETS["lstm"], 243, 51),
]


def step(recipe, inputs, outputs, device, steps):
    rng, samples = np.random.default_rng(0), steps * recipe.batch_size
    x, y = rng.random((samples, inputs)), rng.random((samples, outputs))
    training = Training(x, y, recipe, rng=0, device=device)
    return seconds(lambda: training.advance(1), repeats=2) / steps, training.device


if __name__ == "__main__":
    if not torch.cuda.is_available():
        raise SystemExit("This needs a CUDA GPU.")
    describe_machine()
    print(torch.cuda.get_device_name(), "\n")
    rows = []
    for name, recipe, inputs, outputs in CASES:
        recipe = recipe.changed(precision="float32", learning_rate=[1e-5], epochs=3, held_out=0)
        count = recipe.architecture.parameter_count(
            inputs, 1 if "lstm" in name.lower() else outputs
        )
        steps = 1000 if count < 2e6 else 200
        cpu, gpu = (step(recipe, inputs, outputs, each, steps)[0] for each in ("cpu", "cuda"))
        default = step(recipe, inputs, outputs, None, 1)[1]
        rows.append([name, f"{count:,}", recipe.batch_size, duration(cpu), duration(gpu), default])
    table(["A step, float32", "Parameters", "Batch", "CPU", "GPU", "Default"], rows)
