import pytest

from ucqlab.explorers.decisions import InvestigationExplorer
from ucqlab.explorers.galerkin import GalerkinExplorer
from ucqlab.explorers.gibbs import GibbsExplorer


def test_the_advice_turns_on_the_fee():
    # By hand: 230 for a raft now; 0.25 × 300 + 0.75 × 136 = 177 after the test.
    cheap, dear = (InvestigationExplorer(fee=fee).view().summary for fee in (52, 54))
    assert "worth £53.0k" in cheap
    assert "footings if it says firm and piles if it says soft" in cheap
    assert dear.endswith("Do not buy it.")


@pytest.mark.parametrize("method", GibbsExplorer.param.method.objects)
def test_the_code_reproduces_the_estimate_on_show(method):
    explorer, names = GibbsExplorer(method=method, residual="bird", spread=0.5, beta=0.3), {}
    exec(explorer.code(), names)
    assert repr(names["draws"].estimate(above=1)).splitlines()[0] in explorer.view().summary


def test_a_run_can_be_stepped_through_until_a_setting_changes():
    explorer = GalerkinExplorer(
        problem="boundary layer", training="minimise_energy", depth=1, width=5
    )
    untrained = explorer.view().summary
    views = [view.summary for view, _ in zip(explorer.run(), range(3), strict=False)]
    explorer.iteration = 1
    assert explorer.view().summary == views[1] != untrained
    explorer.size = 4
    assert explorer.view().summary.startswith("Untrained")
