"""The visitor's own graphs in a browser: the list, a reload, the header, and Cancel."""

from tests.browser import driver
from tests.browser.test_graph_tab import drop

EDGES = "source,target\n" + "".join(
    f"n{at},n{(at + step) % 12}\n" for at in range(12) for step in (1, 2)
)
NODE_BOX = "Node"


def test_graphs_are_listed_survive_a_reload_and_stay_with_their_visitor(tab, server, browser):
    app = tab.open(f"{server}?tab=Graph", canvas="graph")
    drop(app, {"ties.csv": EDGES})
    app.text("ties: 12 nodes")
    app.tab("Motifs")
    app.text("12 instances")
    app.press("Use the motif graph in every tab")
    app.text("Go back to the original graph")
    app.choose("Graph", "Karate club")
    app.text("45 instances")
    app.choose("Graph", "Yours: ties by M5")
    app.text("12 instances")
    box = app.page.get_by_label(NODE_BOX, exact=True)
    box.fill("n7")
    box.press("Enter")
    app.until("location.search.includes('node=n7')")

    address = app.page.url
    app.page.reload()
    app.press("Go back to the original graph")
    app.tab("Graph")
    app.text("Open: ties.csv")
    assert (box.input_value(), app.page.locator(".problem:visible").count()) == ("n7", 0)

    stranger = driver.App(browser)
    stranger.open(address, canvas="motif")
    stranger.text("Minnesota roads")
    assert len(stranger.column("motif-nodes", "name")) == 2642
    stranger.page.get_by_role("combobox").first.click()
    stranger.text("Karate club")
    assert stranger.page.get_by_text("Yours").count() == 0
    stranger.close()


def test_the_first_name_typed_is_found_in_view_and_legible_in_the_dark(tab, server):
    app = tab.open(server, dark=True)
    box = app.page.get_by_label(NODE_BOX, exact=True)
    box.fill("7")
    box.press("Enter")
    app.text("an impulse at node 7:")
    app.until(
        """['x', 'y'].every(axis => {
            const {start, end} = model('filter')[`${axis}_range`]
            const at = model('filter-selected').data[axis][0]
            return start < at && at < end
        })"""
    )
    for field in (box, app.page.get_by_role("combobox").first):
        assert field.evaluate("field => getComputedStyle(field).color") == "rgb(255, 255, 255)"

    app.tab("Coarsening")
    levels = app.page.get_by_role("textbox", name="Levels")
    levels.fill("")
    levels.press("Enter")
    app.idle()
    assert levels.input_value() == "4"
