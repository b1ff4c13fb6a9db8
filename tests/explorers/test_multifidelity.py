from ucqlab.explorers.multifidelity import MultifidelityExplorer


def test_runs_add_up_and_outlive_a_new_threshold_but_not_a_new_cheap_model():
    explorer = MultifidelityExplorer()
    assert explorer.view().summary.startswith("No expensive run yet")
    list(explorer.run())
    before = list(explorer.run())[-1].summary
    assert before.startswith("20 expensive runs")
    explorer.threshold = 5.0
    assert explorer.view().summary.startswith("20 expensive runs")
    assert explorer.view().summary != before
    assert "budget=20" in explorer.code()
    explorer.elements = 1
    assert explorer.view().summary.startswith("No expensive run yet")
