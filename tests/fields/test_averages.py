import numpy as np
import pytest
import skfem
from field_covariance import pushed_covariance
from scipy import special

import ucqlab as uq
from ucqlab.fields.domain import Domain

EDGES = np.array([0, 0.2, 0.5, 1.0])


def exponential_averages(edges, length):
    """The exact covariances of the averages of exp(-|Δ| / length) between the edges."""
    gaps = abs(edges[:, None] - edges) / length
    twice_integrated = length**2 * (np.exp(-gaps) + gaps)
    widths = np.diff(edges)
    return -np.diff(np.diff(twice_integrated, axis=0), axis=1) / np.outer(widths, widths)


@pytest.mark.parametrize("length", [0.05, 0.5, 5])
def test_averages_on_a_line_have_the_exact_covariance_within_the_stated_error(length):
    field = uq.RandomField(uq.Exponential(length), skfem.MeshLine(EDGES), average=True)
    error = abs(pushed_covariance(field) - exponential_averages(EDGES, length)).max()
    np.testing.assert_allclose(field.std() ** 2, pushed_covariance(field).diagonal())
    assert field.error / 2 < error < 1.2 * field.error < 1.3e-3


def test_averages_over_rectangles_are_products_of_those_on_lines():
    mesh = skfem.MeshQuad.init_tensor(EDGES, 2 * EDGES)
    field = uq.RandomField(uq.SeparableExponential((1, 3)), mesh, average=True)
    across, up = (np.searchsorted(EDGES, field.points[:, k] / (k + 1)) - 1 for k in (0, 1))
    exact = (
        exponential_averages(EDGES, 1)[across][:, across]
        * exponential_averages(2 * EDGES, 3)[up][:, up]
    )
    np.testing.assert_allclose(pushed_covariance(field), exact, atol=1.2e-3)


@pytest.mark.parametrize(
    "mesh",
    [
        skfem.MeshTri().refined(),
        skfem.MeshTri2(),
        skfem.MeshQuad().refined(),
        skfem.MeshTet(),
        skfem.MeshHex(),
        skfem.MeshTri() * skfem.MeshLine(),
    ],
    ids=lambda mesh: type(mesh).__name__,
)
def test_the_mean_over_any_mesh_of_the_unit_box_has_the_boxs_variance(mesh):
    field = uq.RandomField(uq.SquaredExponential(1), mesh, average=True)
    sizes, on_a_line = Domain(mesh).sizes, np.sqrt(np.pi) * special.erf(1) + np.exp(-1) - 1
    np.testing.assert_allclose(sizes @ field.points, 0.5)
    assert sizes @ pushed_covariance(field) @ sizes == pytest.approx(
        on_a_line ** mesh.dim(), abs=1e-3
    )


def test_a_point_reading_informs_an_average():
    field = uq.RandomField(uq.Exponential(1), skfem.MeshLine([0, 1]), average=True).condition(0, 2)
    shared = 1 - np.exp(-1)
    np.testing.assert_allclose(field.mean(), 2 * shared, atol=1e-3)
    np.testing.assert_allclose(pushed_covariance(field), 2 / np.e - shared**2, atol=1.2e-3)


def test_averages_that_cannot_be_found_are_refused():
    with pytest.raises(ValueError, match="Refine the mesh"):
        uq.RandomField(uq.Exponential((1e-4, 9, 9)), skfem.MeshHex(), average=True)
    with pytest.raises(ValueError, match="scikit-fem mesh"):
        uq.RandomField(uq.Exponential(1), EDGES, average=True)
