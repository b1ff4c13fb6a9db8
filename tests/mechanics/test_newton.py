import numpy as np

from ucqlab.mechanics.newton import newton


def test_it_converges_quadratically_and_each_sample_stops_by_itself():
    squares, x = np.array([[1.0], [2.0], [1e4]]), np.ones((3, 1))
    converged, taken = newton(
        lambda rows, x: squares[rows] - x**2, lambda _, x, r: r / (2 * x), x, 1e-11
    )
    np.testing.assert_allclose(x, np.sqrt(squares), rtol=1e-11)
    assert converged.all()
    assert taken[0] == 0
    assert taken[1] <= 5


def test_the_line_search_rescues_steps_that_would_diverge():
    x = np.array([[3.0], [-40.0]])  # full steps diverge from beyond 1.4
    converged, _ = newton(lambda _, x: -np.arctan(x), lambda _, x, r: r * (1 + x**2), x, 1e-12)
    assert converged.all()
    assert np.abs(x).max() < 1e-12


def test_a_sample_with_no_root_is_reported_and_spares_the_others():
    squares, x = np.array([[-1.0], [4.0], [np.nan]]), np.ones((3, 1))
    converged, _ = newton(
        lambda rows, x: squares[rows] - x**2, lambda _, x, r: r / (2 * x), x, 1e-9
    )
    assert converged.tolist() == [False, True, False]
