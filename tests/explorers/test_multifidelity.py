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
    assert "range(4)" in explorer.code()
    explorer.elements = 1
    assert explorer.view().summary.startswith("No expensive run yet")


def test_its_code_prints_the_pages_probability(capsys):
    explorer = MultifidelityExplorer()
    *_, view = explorer.run()
    exec(explorer.code(), {})
    printed = float(capsys.readouterr().out.split(" = ")[1].split(",")[0])
    assert f"P = {printed:.2g}," in view.summary
