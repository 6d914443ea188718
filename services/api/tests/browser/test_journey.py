"""From an upload to a published report, as an analyst and an approver go."""

import math
import re
from collections.abc import Iterator

import pytest
from harness import Server, Visit, expecting, offline, press, shoot
from playwright.sync_api import Page, expect
from scenery import ScriptedModel, members

GOAL = "Which members should we worry about, and why?"
NOTE = "Keep only the most important next step."
DROP = """([name, text]) => {
  const dataTransfer = new DataTransfer();
  dataTransfer.items.add(new File([text], name));
  document.body.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true, cancelable: true }));
}"""


@pytest.fixture
def model(server: Server) -> Iterator[ScriptedModel]:
    with ScriptedModel(server) as model:
        # So that a run which the model holds up also holds up a profile.
        server.environment["ASSAY_STAGES_PER_TENANT"] = "1"
        server.restart()
        yield model
        model.may_clean.set()
        model.shutdown()


def follow(page: Page, words: str) -> None:
    page.get_by_role("link", name=words, exact=True).first.click()


def heading(page: Page, words: str) -> None:
    expect(page.get_by_role("heading", name=words).first).to_be_visible()


def test_an_upload_becomes_a_published_report(server: Server, model: ScriptedModel, visit: Visit) -> None:
    page = visit(server)
    see_empty_pages(page)
    upload(page)
    run = answer_the_question(page, model)
    approver = add_an_approver(page, server, visit)
    ask_for_a_change(approver, page)

    # The wait outlasts the server, and so do the sessions.
    with offline(page), offline(approver):
        server.stop()
        expect(page.get_by_text("The server is not answering").first).to_be_visible()
        shoot(page, "run-offline")
        server.start()
        expect(page.locator("#offline")).to_be_hidden()
    sign(approver)

    heading(page, "The report is published")
    expect(page.get_by_text("Signed by Noor.")).to_be_visible()
    expect(page.locator(".return")).to_have_text([re.compile("from Explore to Clean: leak"), re.compile("changes")])
    expect(page.locator("#history")).to_contain_text(NOTE)
    shoot(page, "run-published")
    read_the_report(page, server, run)
    see_the_evidence(page)
    correct_a_column(page, run)
    edit_the_recipe(page, run)
    run_out_of_budget(page, run)
    see_usage(page, server)
    withdraw(approver, run)


def see_empty_pages(page: Page) -> None:
    heading(page, "No runs yet")
    shoot(page, "home-empty")
    for name, words in [("inbox", "Nothing is waiting"), ("usage", "Nothing was used"), ("compare", "nothing to")]:
        page.goto(f"/{name}")
        heading(page, words)
        shoot(page, f"{name}-empty")


def upload(page: Page) -> None:
    page.goto("/")
    page.keyboard.press("Tab")
    expect(page.get_by_role("link", name="Skip to the content")).to_be_focused()
    page.keyboard.press("Enter")
    page.keyboard.press("Tab")
    expect(page.get_by_label("Choose a file")).to_be_focused()

    with expecting(page, 422):
        page.evaluate(DROP, ["nothing.csv", ""])
        expect(page.get_by_role("alert")).to_contain_text("“nothing.csv” was refused: the file is empty")
    shoot(page, "home-refused")

    held = []
    page.route("**/files", lambda route: held.append(route), times=1)
    page.evaluate(DROP, ["members.csv", members()["buffer"].decode()])
    expect(page.get_by_role("progressbar")).to_be_visible()
    shoot(page, "home-uploading")
    held[0].continue_()
    heading(page, "500 rows and 8 columns")
    shoot(page, "file")


def answer_the_question(page: Page, model: ScriptedModel) -> str:
    page.get_by_label("What do you want to know?").fill(GOAL)
    page.get_by_text("Set things yourself").click()
    page.get_by_label("Seconds to search").fill("soon")
    with expecting(page, 422):
        press(page, "Start the analysis")
        expect(page.get_by_role("alert")).to_contain_text("must be a whole number")
    expect(page.get_by_label("What do you want to know?")).to_have_value(GOAL)
    shoot(page, "file-options-refused")
    page.get_by_label("Seconds to search").fill("1")
    press(page, "Start the analysis")

    heading(page, "Assay has a question")
    run = page.url
    shoot(page, "run-question")
    page.goto(f"{run}/decision")
    shoot(page, "decision-question")
    model.may_clean.clear()
    page.get_by_role("radio", name="Cancelled").check()
    press(page, "Answer")

    heading(page, "Cleaning the data")
    shoot(page, "run-working")
    for tab in ["Steps", "Lineage", "Cleaning", "Report"]:
        follow(page, tab)
        shoot(page, f"{tab.lower()}-loading")
    heading(page, "The report is on its way")
    follow(page, "Home")
    page.get_by_label("Choose a file").set_input_files(members("tiers.csv", plan="Tier"))
    heading(page, "Reading the file")
    shoot(page, "file-loading")
    page.goto(run)
    page.evaluate("window.isSamePage = true")
    model.may_clean.set()
    heading(page, "The report is ready to be signed")
    assert page.evaluate("window.isSamePage"), "it was reloaded, not updated in place"
    expect(page.locator("#announcer")).to_have_text("The report is ready to be signed")
    shoot(page, "run-waiting")
    return run


def add_an_approver(page: Page, server: Server, visit: Visit) -> Page:
    run = page.url
    follow(page, "Team")
    page.get_by_role("textbox", name="Name").fill("Noor")
    page.locator("form.card").get_by_label("Role").select_option("approver")
    press(page, "Add, and make their link")
    link = page.locator(".secret").inner_text()
    shoot(page, "team")
    page.goto(run)

    approver = visit.signed_out(server)
    approver.goto(link)
    shoot(approver, "sign-in-link")
    press(approver, "Continue as Noor")
    expect(approver.get_by_role("link", name="Team")).to_have_count(0)
    return approver


def ask_for_a_change(approver: Page, analyst: Page) -> None:
    approver.get_by_role("link", name="Inbox 1 waiting").click()
    shoot(approver, "inbox")
    follow(approver, f"Sign the report: {GOAL}")
    press(approver, "Claim it")
    expect(approver.get_by_text("It is yours until")).to_be_visible()
    expect(approver.frame_locator("iframe").get_by_text("Draft: not signed.")).to_be_visible()
    shoot(approver, "decision-report")

    analyst.reload()
    follow(analyst, "See what waits")
    stale = analyst.context.new_page()
    stale.goto(analyst.url)
    expect(analyst.get_by_text("Noor has claimed this")).to_be_visible()
    expect(analyst.get_by_role("button", name="Sign and publish")).to_have_count(0)
    shoot(analyst, "decision-claimed")
    press(approver, "release it")
    stale.reload()
    follow(analyst, "Overview")

    approver.get_by_text("Ask for changes").click()
    approver.get_by_label("What should change?").fill(NOTE)
    press(approver, "Send it back")
    expect(approver.get_by_role("link", name="Write, attempt 2")).to_be_visible()
    heading(approver, "The report is ready to be signed")

    # A page that still shows the first draft cannot sign the second.
    with expecting(stale, 422):
        press(stale, "Sign and publish")
        expect(stale.get_by_role("alert")).to_contain_text("nothing was decided")
    shoot(stale, "decision-stale")
    stale.close()


def sign(approver: Page) -> None:
    follow(approver, "Review and decide")
    expect(approver.frame_locator("iframe").get_by_text(NOTE)).to_be_visible()
    press(approver, "Sign and publish")
    heading(approver, "The report is published")


def read_the_report(page: Page, server: Server, run: str) -> None:
    follow(page, "Read the report")
    report = page.frame_locator("iframe")
    expect(report.locator(".signature")).to_contain_text("Noor")
    expect(report.locator(".first ol > li")).to_have_count(1)
    shoot(page, "report")
    # Its own script runs, but with no origin, and so with no session.
    report.locator("a.fact").first.click()
    expect(report.locator("#panel")).to_be_visible()
    assert page.frames[1].evaluate("origin") == "null"
    with page.expect_download() as download:
        follow(page, "result.json")
    published = server.api("GET", f"/v1{run.removeprefix(server.url)}/result")
    assert published["status"] == "published" and published["signature"]["by"] == "Noor"
    assert published["signature"]["draft"] in download.value.path().read_text()


def see_the_evidence(page: Page) -> None:
    follow(page, "Steps")
    shoot(page, "steps")
    follow(page, "Cleaning recipe")
    expect(page.locator(".proposals > li")).to_have_text([re.compile("turned down"), "Language model: passed."])
    expect(page.locator("details[open] pre").first).to_contain_text("<b>starting</b>")
    page.locator("summary", has_text="Design 1").click()
    expect(page.locator("details[open]").first).to_contain_text("playbook_design")
    shoot(page, "step")

    follow(page, "Cleaning")
    shoot(page, "cleaning")
    page.get_by_role("row", name="Age").first.get_by_role("link").click()
    heading(page, "Cell by cell, in Age")
    assert set(page.locator("#cells .removed").all_inner_texts()) == {"-999"}

    follow(page, "Lineage")
    expect(page.locator(".origins li").last).to_have_text(re.compile(r"Published report\s+from Draft report"))
    expect(page.locator(".graph a")).to_have_count(page.locator(".origins li").count())
    shoot(page, "lineage")
    page.locator(".graph a", has_text="Plan").click()
    expect(page.locator("pre")).to_contain_text('"target": "Cancelled"')
    shoot(page, "artifact")


def correct_a_column(page: Page, run: str) -> None:
    follow(page, "Columns")
    expect(page.get_by_role("row", name="Exit reason")).to_contain_text("Left out: leak")
    shoot(page, "columns")
    follow(page, "Correct Visits")
    with expecting(page, 422):
        press(page, "Re-run from there")
        expect(page.get_by_role("alert")).to_contain_text("Nothing is changed yet")
    page.get_by_role("radio", name="Leave it out").check()
    shoot(page, "column")
    press(page, "Re-run from there")
    heading(page, "The report is ready to be signed")
    assert page.url != run
    expect(page.locator(".stages li").first).to_contain_text("reused")

    follow(page, "Compare with the earlier run")
    expect(page.get_by_role("row", name="Leave out")).to_contain_text("Visits")
    shoot(page, "compare")


def edit_the_recipe(page: Page, run: str) -> None:
    page.goto(f"{run}/steps")
    follow(page, "Cleaning recipe")
    page.get_by_text("Edit this code").click()
    page.get_by_label("Your code").fill('raise ValueError("my own mistake")')
    shoot(page, "step-editing")
    press(page, "Re-run with this code")
    expect(page.locator(".card.failed")).to_contain_text("my own mistake")


def run_out_of_budget(page: Page, run: str) -> None:
    page.goto(f"{run}/again")
    page.get_by_label("What do you want to know?").fill("What drives the number of visits?")
    page.get_by_text("Set things yourself").click()
    page.get_by_label("Most to spend").fill("0")
    shoot(page, "again")
    press(page, "Run it again")
    expect(page.get_by_role("radio", name="Raise the limit to $1.00")).to_be_visible()
    page.goto(f"{page.url}/decision")
    shoot(page, "decision-overspend")
    follow(page, "Overview")
    page.get_by_text("Cancel the run").click()
    press(page, "Yes, cancel it")
    heading(page, "The run was cancelled")
    shoot(page, "run-cancelled")
    follow(page, "Report")
    heading(page, "The report was not made")
    shoot(page, "report-absent")
    follow(page, "Home")
    expect(page.locator("#runs tbody .badge")).to_have_text(["Cancelled", "Failed", "Needs approval", "Published"])
    shoot(page, "home")
    for name, rows in [("runs", 4), ("files", 2)]:
        page.goto(f"/{name}")
        expect(page.locator("tbody tr")).to_have_count(rows)
        shoot(page, name)


def see_usage(page: Page, server: Server) -> None:
    server.api("POST", "/v1/datasets?name=large.csv", b"0\n" * (3 << 20))
    megabytes = math.ceil(server.api("GET", "/v1/quotas")["meters"][0]["used"] / 2**20)
    server.command("tenants", "set", "local", "--max-storage-mb", str(megabytes), "--max-runs", "4")
    page.reload()
    page.get_by_role("link", name="See usage").click()
    spent = server.api("GET", "/v1/usage")["total"]["cost_usd"]
    assert spent > 0
    expect(page.locator(".totals dd").first).to_have_text(f"${spent:.2f}")
    shoot(page, "usage")
    with page.expect_download() as download:
        follow(page, "Download as CSV")
    assert "openai/scripted" in download.value.path().read_text()
    server.command("tenants", "set", "local", "--max-storage-mb", "none")


def withdraw(approver: Page, run: str) -> None:
    approver.goto(f"{run}/report")
    approver.get_by_text("Withdraw this report").click()
    approver.get_by_label("Why it no longer stands").fill("The export missed a month.")
    press(approver, "Withdraw it")
    expect(approver.locator(".notice.failure")).to_contain_text("withdrawn by Noor")
    shoot(approver, "report-withdrawn")
