import numpy as np
import pytest

from ucqlab import normals


@pytest.mark.parametrize("bits", [np.random.PCG64, np.random.MT19937, np.random.Philox])
def test_the_compiled_draw_gives_numpys_numbers_and_leaves_the_same_state(bits, monkeypatch):
    monkeypatch.setattr(normals, "_WORTH_LOADING", 0)
    ours, theirs = (np.random.Generator(bits(7)) for _ in range(2))
    drawn = normals.standard_normal(ours, (1000, 300))
    assert normals._compiled_fill().signatures
    np.testing.assert_allclose(drawn, theirs.standard_normal((1000, 300)), rtol=1e-14)
    assert ours.random() == theirs.random()
