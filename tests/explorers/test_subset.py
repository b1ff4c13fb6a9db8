from ucqlab.explorers.subset import SubsetExplorer


def test_a_click_moves_the_nearest_threshold_through_that_point():
    explorer = SubsetExplorer(automatic=True)
    explorer.clicked(2, 2)  # 30 e^0.5 + 20 e^0.7 = 89.7
    assert (explorer.second, explorer.third, explorer.automatic) == (80, 90, False)


def test_a_drag_keeps_its_threshold_even_past_another():
    explorer = SubsetExplorer()
    explorer.clicked(2, 2)
    explorer.dragged(1, 1)  # 30 e^0.25 + 20 e^0.35 = 66.9, next to the first
    assert (explorer.first, explorer.second, explorer.third) == (65, 80, 67)


def test_its_code_makes_the_same_run():
    explorer, names = SubsetExplorer(sampler="modified_metropolis", step=0.8, inputs=10), {}
    exec(explorer.code(), names)
    assert f"P = {names['estimate'].probability:.2g}," in explorer.view().summary


def test_it_says_where_a_run_got_stuck():
    explorer = SubsetExplorer(sampler="metropolis_hastings", step=1, inputs=200)
    summary = explorer.view().summary
    assert "got no further" in summary
    assert "Moves accepted: 0%" in summary
