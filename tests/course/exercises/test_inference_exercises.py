import numpy as np
import pytest
from scipy import stats

import ucqlab as uq
from ucqlab import galerkin, gibbs
from ucqlab.course.exercises import (
    bayes_and_decisions,
    decisions_over_time,
    functions_as_vectors,
    galerkin_as_inference,
    harder_problems,
    learned_basis,
    solving_as_inference,
    tour,
    trapped_chains,
)

CABLE = galerkin.solve(galerkin.PROBLEMS["thesis"], galerkin.bases.sines(3))
SWAPPED = gibbs.Problem(
    lambda x, y: (y**2 - 1) ** 2 - x * y, uq.normal(-0.5, 0.2), (-3, 3), beta=10
)


@pytest.mark.parametrize(
    ("exercise", "answer", "hint"),
    [
        (tour.halved_cov, 0.0078, "Try the load's"),
        (tour.needed_inertia, 1.8e-4, "larger I"),
        (
            tour.tie_bar,
            uq.Model(lambda s, f: f - s, s=uq.normal(3, 0.3), f=uq.normal(2, 0.4)),
            "order",
        ),
        (functions_as_vectors.angle, 0.5236, "radians"),
        (functions_as_vectors.closest_line, (0, 1), "joins the ends"),
        (functions_as_vectors.orthogonal_part, lambda f, g: f - np.mean(f * g) * g, "length 1"),
        (bayes_and_decisions.flagged_weld, 0.95, "Turn it round"),
        (bayes_and_decisions.second_test, 67.1, "both tests"),
        (bayes_and_decisions.perfect_information, lambda p, c: c.min(0) @ p - min(c @ p), "swap"),
        (decisions_over_time.two_years, 0.15, "pass through"),
        (decisions_over_time.filter_step, lambda b, t, s, r: b @ t * s[:, r], "sums to one"),
        (decisions_over_time.wrong_model, 90.6, "failure=100"),
        (solving_as_inference.stiffer_tolerance, 0.02275, "two sources"),
        (solving_as_inference.effective_size, lambda w: 1 / (w @ w), "Scaling"),
        (solving_as_inference.better_proposal, (stats.norm(0, 1.5), stats.norm(2)), "both wells"),
        (trapped_chains.well_ratio, 19.74, "gap in energy"),
        (trapped_chains.r_hat, lambda t: t.var() / t.var(axis=0).mean(), "square root"),
        (trapped_chains.snapping_arch, SWAPPED, "y first"),
        (galerkin_as_inference.one_sine, 0.0912, "√2"),
        (galerkin_as_inference.normal_divergence, lambda a, s, b, t: (a - b) ** 2, "Write out"),
        (galerkin_as_inference.sunken_support, CABLE, "ends"),
        (learned_basis.bite, 0.0333, "factor 2"),
        (learned_basis.stiffness, lambda s: s.T @ s, "a sum"),
        (learned_basis.points_needed, 1e16, "already squared"),
        (harder_problems.exact_energy, -0.495, "each end"),
        (harder_problems.fewest_polynomials, 60, "fewer"),
        (harder_problems.inner_layer, CABLE, "minimise the energy"),
    ],
)
def test_a_wrong_answer_gets_its_hint(exercise, answer, hint):
    feedback = exercise(answer)
    assert feedback.outcome == "wrong"
    assert hint in feedback.message
