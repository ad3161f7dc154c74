from viz_gcnn.state.tour import STEPS


def test_a_link_opens_its_state_and_follows_changes(tab, server):
    app = tab.open(f"{server}?example=ring&node=9&K=<i>many</i>&filter=heat")
    app.text("Ignored this part of the link: K=<i>many</i>.")
    app.text("at node 9")
    app.slider("K =").fill("5")
    app.until("location.search == '?example=ring&node=9&K=5&filter=heat'")
    app.press("Copy as Python")
    app.text("""vg.FilterView(graph, node_name=9, K=5, preset='heat')""")


def test_the_tour(app):
    app.press("Take the tour")
    signs = {1: "at node 406", 3: "Term 2 alone", 4: "Mode 2 has", 5: "300 parameters", 8: "Ready."}
    for number, step in enumerate(STEPS, 1):
        app.text(f"{number} of {len(STEPS)}. {step.title}")
        app.idle()
        if number in signs:
            app.text(signs[number])
        app.press("Next step" if number < len(STEPS) else "Leave the tour")
    app.page.locator(".tour").wait_for(state="hidden")
