from ucqlab.explorers.network import NetworkExplorer


def test_a_student_assembles_trains_and_stops_a_network(serve, visit):
    page = visit.page
    page.goto(serve(NetworkExplorer))
    page.get_by_role("button", name="Add layer").click()
    page.get_by_role("button", name="Train", exact=True).click()
    page.get_by_text("Run 1 (D(64,E)^2, D(64,R), D(O,L)").wait_for(timeout=180_000)
    page.get_by_role("button", name="Stop").click(force=True)
    page.get_by_role("button", name="Remove layer").click()
    page.get_by_role("button", name="Train", exact=True).click()
    page.get_by_text("Run 2 (D(64,E)^2, D(O,L)").wait_for(timeout=60_000)
    assert page.get_by_text("Run 1 (").count() == 1

    page.get_by_label("Architecture").fill("D(64,Q), D(O,L)")
    page.keyboard.press("Enter")
    page.get_by_text("at character 6: expected an activation").wait_for()
    assert visit.errors == visit.outside == []
