"""Files that cannot be read, are read differently, or are joined."""

from harness import Server, Visit, press, shoot
from playwright.sync_api import FilePayload, expect
from scenery import members


def test_a_file_or_a_goal_that_cannot_be_used_says_what_to_do(server: Server, visit: Visit) -> None:
    page = visit(server)
    page.get_by_label("Choose a file").set_input_files(
        {"name": "scan.pdf", "mimeType": "application/pdf", "buffer": b"%PDF-1.7\n" + bytes(range(256))}
    )
    expect(page.get_by_role("heading", name="could not be read as a table")).to_be_visible()
    shoot(page, "file-unreadable")

    uploaded = server.api("POST", "/v1/datasets?name=members.csv", members()["buffer"])
    page.goto(f"/files/{uploaded['id']}")
    shoot(page, "file-unread")
    press(page, "Read the file")
    page.get_by_text("Read it differently").click()
    page.get_by_label("Lines below the data").fill("100")
    press(page, "Read it again")
    expect(page.get_by_role("heading", name="400 rows")).to_be_visible()

    page.get_by_label("What do you want to know?").fill("Who has cancelled?")
    page.get_by_text("Set things yourself").click()
    page.get_by_label("Outcome column").select_option("Cancelled")
    page.get_by_label("Value that counts as yes").fill("perhaps")
    press(page, "Start the analysis")
    expect(page.locator(".card.failed")).to_contain_text("perhaps")
    expect(page.locator("#history")).to_contain_text("400 rows")
    shoot(page, "run-failed")
    page.get_by_role("link", name="Correct it and run again").click()
    expect(page.get_by_label("Value that counts as yes")).to_be_visible()
    expect(page.get_by_label("Lines below the data")).to_have_value("100")

    page.goto("/")
    towns = "Member,Town\n" + "".join(f"M-{1000 + number},{'ABC'[number % 3]}ton\n" for number in range(500))
    lookup = FilePayload(name="towns.csv", mimeType="text/csv", buffer=towns.encode())
    page.get_by_label("Choose a file").set_input_files([members(), lookup])
    expect(page.get_by_role("heading", name="500 rows and 9 columns")).to_be_visible()
    shoot(page, "file-joined")
