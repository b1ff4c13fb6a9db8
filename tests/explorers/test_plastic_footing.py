import re

import pytest

from ucqlab.explorers.plastic_footing import PlasticFootingExplorer


def test_only_b_bar_lets_the_overloaded_clay_collapse():
    clay = {"friction_angle": 0, "cov": 0}
    assert "has collapsed" in PlasticFootingExplorer(**clay).view().summary
    assert "still stands" in PlasticFootingExplorer(**clay, element="plain").view().summary


@pytest.mark.parametrize("cov", [0, 0.4])
def test_its_code_gives_the_settlement_shown(cov):
    explorer, names = PlasticFootingExplorer(pressure=260, cov=cov, sample=3), {}
    exec(explorer.code(), names)
    shown = re.search(r"settles ([\d.]+) mm", explorer.view().summary)[1]
    assert 1e3 * names["state"].settlement[0] == pytest.approx(float(shown), abs=0.05)
