"""With no JavaScript, and with markup in every text that a user gives."""

from harness import Server, Visit, expecting, press, shoot
from playwright.sync_api import Page, expect
from scenery import members

MARKUP = '<u title="x">{}</u>'
FILE, COLUMN, CELL = "<u title='x'>members.csv", MARKUP.format("Plan"), MARKUP.format("Basic")
GOAL = "Who has cancelled? " + MARKUP.format("&amp;")


def review(page: Page, pause: str) -> None:
    """The page reloads itself until the run has paused."""
    expect(page.get_by_role("heading", name=f"The {pause} is ready to be approved")).to_be_visible()
    page.get_by_role("link", name="Review and decide").click()
    expect(page.get_by_role("heading", name=f"Approve the {pause}")).to_be_visible()


def test_a_run_is_paused_corrected_and_rejected(server: Server, visit: Visit) -> None:
    page, scripted = visit(server, javascript=False), visit(server)
    page.locator("input[type=file]").set_input_files(members(FILE, COLUMN, CELL))
    press(page, "Upload")
    page.get_by_label("What do you want to know?").fill(GOAL)
    file = page.url
    page.get_by_text("Set things yourself").click()
    page.get_by_label("Seconds to search").fill("1")
    page.get_by_label("Outcome column").select_option("Cancelled")
    page.get_by_role("group", name="Leave out").get_by_label("Exit reason").check()
    for pause in ["The plan", "The cleaning", "The model"]:
        page.get_by_label(pause, exact=True).check()
    press(page, "Start the analysis")

    review(page, "plan")
    first = page.url.removesuffix("/decision")
    expect(page.get_by_text("Ask for changes")).to_have_count(0)
    page.get_by_text("Correct it yourself").click()
    page.locator("select[name=column]").select_option(COLUMN)
    page.get_by_label("What to do with it").select_option("keep")
    press(page, "Correct and re-run")
    run = page.url
    assert run != first
    assert server.api("GET", f"/v1{first.removeprefix(server.url)}")["status"] == "replaced"

    for pause in ["plan", "cleaning", "model"]:
        review(page, pause)
        scripted.goto(page.url)
        shoot(scripted, f"decision-{pause}")
        if pause != "model":
            press(page, "Approve and go on")
    page.get_by_text("Reject", exact=True).click()
    page.get_by_role("textbox", name="Reason").fill(MARKUP.format("Not this quarter"))
    press(page, "Reject and end the run")
    expect(page.get_by_role("heading", name="The run was rejected")).to_be_visible()
    expect(page.locator("#history")).to_contain_text(MARKUP.format("Not this quarter"))

    page.goto(f"{run}/steps/2")
    plan = page.get_by_role("link", name="Plan", exact=True).get_attribute("href")
    compared = f"/compare?after={run.rsplit('/', 1)[1]}"
    ends = ["", "/columns", "/columns/4", "/again", "/cleaning", "/steps", "/steps/3", "/lineage", "/delete"]
    texts = ""
    for address in ["/", file, first, compared, "/usage", str(plan), *(run + end for end in ends)]:
        page.goto(address)
        expect(page.locator("u")).to_have_count(0)
        texts += page.locator("main").inner_text()
    assert all(text in texts for text in [FILE, COLUMN, CELL, GOAL])

    for name, address in [("run-rejected", run), ("run-replaced", first), ("decision-none", f"{run}/decision")]:
        scripted.goto(address)
        shoot(scripted, name)
    scripted.goto(f"{file}/delete")
    shoot(scripted, "delete")
    press(scripted, "Delete for good")
    expect(scripted.get_by_role("heading", name="No runs yet")).to_be_visible()
    with expecting(scripted, 410):
        scripted.goto(run)
    shoot(scripted, "error-deleted")
