"""Remembering a definition and a correction, and enabling a tool."""

import re

from harness import Server, Visit, press, shoot
from playwright.sync_api import expect
from scenery import members

MARKUP = "Revenue excludes <img src=x onerror=alert(1)> refunds"


def test_a_memory_is_kept_changed_offered_and_erased(server: Server, visit: Visit) -> None:
    dataset = server.api("POST", "/v1/datasets?name=members.csv", members()["buffer"])["id"]
    request = {"dataset": dataset, "goal": "Who has cancelled?", "options": {"pauses": ["plan"]}}
    page = visit(server)

    def plan() -> str:
        run = server.api("POST", "/v1/runs", request)["id"]
        page.goto(f"/runs/{run}")
        expect(page.locator(f'main a[href$="{run}/decision"]').first).to_be_visible()
        return str(run)

    correction = {"column": "Visits", "use": "exclude"}
    server.api("POST", "/v1/memories", {"text": "counted afterwards", "run": plan(), "correction": correction})
    request["goal"] = "Which members cancelled?"
    offered = plan()
    expect(page.locator(".offers")).to_contain_text('Leave out "Visits" (counted afterwards)')
    shoot(page, "run-offers")
    press(page, "Correct this run too")
    expect(page).not_to_have_url(re.compile(offered))
    spec = server.api("GET", "/v1" + page.url.removeprefix(server.url))["spec"]
    assert server.api("GET", f"/v1/artifacts/{spec}")["options"]["exclude"] == ["Visits"]

    page.get_by_role("link", name="Memory", exact=True).click()
    page.get_by_label("Something to remember").fill(MARKUP)
    press(page, "Remember it")
    entry = page.locator(".entries li").filter(has_text=MARKUP)
    entry.get_by_text("Change or erase").click()
    entry.get_by_label("Importance").select_option("pinned")
    shoot(page, "memory")
    entry.get_by_role("button", name="Save").click()
    expect(entry.locator(".badge")).to_have_text("Pinned")
    expect(page.locator("main img")).to_have_count(0)
    entry.get_by_text("Change or erase").click()
    entry.get_by_role("button", name="Erase").click()
    expect(page.locator(".entries li")).to_have_count(1)


def test_an_admin_enables_a_published_tool(server: Server, visit: Visit) -> None:
    manifest = {
        "name": "add-vat",
        "version": "1.0.0",
        "description": "Adds the standard rate of VAT to a net amount.",
        "input_schema": {"properties": {"net": {"type": "number"}}},
        "output_schema": {"type": "number"},
        "examples": [{"arguments": {"net": 100}, "returns": 120}],
    }
    code = "def run(arguments):\n    return arguments['net'] * 1.2\n"
    server.api("POST", "/v1/tools", {"manifest": manifest, "code": code})
    page = visit(server)
    page.get_by_role("link", name="Tools", exact=True).click()
    press(page, "Enable")
    expect(page.locator(".entries .badge")).to_have_text("Enabled")
    page.get_by_text("The code and the manifest").click()
    shoot(page, "tools")
    assert server.api("GET", "/v1/tools/add-vat@1.0.0")["state"] == "enabled"
