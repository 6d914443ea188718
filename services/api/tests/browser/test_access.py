"""Sessions, forms' tokens and roles."""

import re
import sqlite3
from contextlib import closing
from pathlib import Path

from harness import Server, Visit, expecting, shoot
from playwright.sync_api import Page, expect
from scenery import members


def new_key(server: Server, name: str, role: str) -> tuple[str, str]:
    server.api("POST", "/v1/users", {"name": name, "role": role})
    made = server.api("POST", "/v1/keys", {"user": name})
    return made["id"], made["key"]


def is_signed_in(page: Page) -> bool:
    return page.request.get("/", max_redirects=0).status == 200


def token(page: Page) -> str:
    return page.locator("[name=csrf]").first.input_value()


def database(server: Server) -> Path:
    return next(server.home.glob("*.db"))


def test_a_session_starts_once_and_ends_when_it_should(server: Server, visit: Visit) -> None:
    link, page = server.link, visit.signed_out(server)
    page.goto("/usage?month=2020-01")
    shoot(page, "sign-in")
    page.get_by_label("Your key").fill("assay_0_0")
    with expecting(page, 422):
        page.get_by_role("button", name="Sign in").click()
        expect(page.get_by_role("alert")).to_contain_text("unknown")
    page.get_by_label("Your key").fill(server.key)
    page.get_by_role("button", name="Sign in").click()
    expect(page.get_by_role("heading", name="January 2020")).to_be_visible()

    [cookie] = page.context.cookies()
    assert (cookie["httpOnly"], cookie["sameSite"], cookie["secure"]) == (True, "Lax", False)
    with closing(sqlite3.connect(database(server))) as connection:
        stored = str(connection.execute("SELECT * FROM sessions UNION SELECT * FROM sign_in_links").fetchall())
    assert cookie["value"] not in stored and link.rsplit("/", 1)[1] not in stored
    page.get_by_role("button", name="Sign out").click()
    expect(page.get_by_label("Your key")).to_be_visible()
    page.context.add_cookies([{"name": cookie["name"], "value": cookie["value"], "url": server.url}])
    assert not is_signed_in(page)

    # Fetching a link spends nothing, and following it spends it.
    assert page.request.get(link).ok and not is_signed_in(page)
    owner = visit(server)
    assert page.request.post(link).status == 410
    with expecting(page, 410):
        page.goto(link)
    shoot(page, "sign-in-spent")

    proxied = {"X-Forwarded-Proto": "https"}
    secure = page.request.post("/sign-in", form={"key": server.key}, headers=proxied, max_redirects=0)
    assert re.match(r"__Host-.*; Secure", secure.headers["set-cookie"])

    key_id, key = new_key(server, "kim", "viewer")
    kim = visit(server, key=key)
    for disabled in (True, False):
        server.api("PATCH", "/v1/users/kim", {"disabled": disabled})
    assert not is_signed_in(kim)
    kim = visit(server, key=key)
    server.api("DELETE", f"/v1/keys/{key_id}")
    assert not is_signed_in(kim) and is_signed_in(owner)

    with closing(sqlite3.connect(database(server))) as connection, connection:
        connection.execute("UPDATE sessions SET expires_at = expires_at - 7 * 86400000")
    assert not is_signed_in(owner)


def test_a_change_needs_the_forms_token_and_the_role(server: Server, visit: Visit) -> None:
    admin, viewer = visit(server), visit(server, key=new_key(server, "kim", "viewer")[1])
    admin.get_by_label("Choose a file").set_input_files(members())
    admin.get_by_label("What do you want to know?").fill("What should we do?")
    file = admin.url
    admin.get_by_role("button", name="Start the analysis").click()
    expect(admin.get_by_role("heading", name="Assay has a question")).to_be_visible()
    run, subject = admin.url, admin.locator("[name=subject]").input_value()
    profile = server.api("GET", "/v1/runs?prefix=profile")["items"][0]["id"]

    forms: dict[str, dict[str, str]] = {
        file: {"profile": profile, "goal": "Who has cancelled?"},
        f"{file}/delete": {},
        f"{run}/again": {"goal": "Who has cancelled?"},
        f"{run}/cancel": {},
        f"{run}/columns/2": {"use": "exclude"},
        f"{run}/decision": {"action": "answer", "subject": subject, "choice": "Cancelled"},
        f"{run}/delete": {},
        f"{run}/report": {"reason": "None"},
        f"{run}/steps/2": {"code": "pass"},
        "/team": {"action": "link", "user": "kim"},
    }
    elsewhere = {"Origin": "http://other.invalid"}
    senders = [
        (admin, "", {}),
        (admin, token(viewer), {}),
        (admin, token(admin), elsewhere),
        (viewer, token(viewer), {}),
    ]
    for page, csrf, headers in senders:
        for address, form in forms.items():
            assert page.request.post(address, form={"csrf": csrf, **form}, headers=headers).status == 403, address
        upload = page.request.post("/files", multipart={"csrf": csrf, "file": members(plan="Tier")}, headers=headers)
        assert upload.status == 403
    assert admin.request.post("/sign-out", form={"csrf": ""}).status == 403
    assert admin.request.post("/sign-in", form={"key": server.key}, headers=elsewhere).status == 403
    assert len(server.api("GET", "/v1/datasets")["items"]) == 1
    assert [run["status"] for run in server.api("GET", "/v1/runs")["items"]] == ["awaiting_answer", "completed"]
    # A session is for the pages alone.
    assert admin.request.get("/v1/runs").status == 401

    for address in ["/", file, run, f"{run}/decision", f"{run}/columns"]:
        reply = viewer.goto(address)
        assert reply and "script-src 'self';" in reply.headers["content-security-policy"]
        expect(
            viewer.locator("main button, main input:visible, main a[href$=again], main a[href$=delete]")
        ).to_have_count(0)
    viewer.goto("/")
    shoot(viewer, "home-viewer")
    with expecting(viewer, 403):
        viewer.goto("/team")
    shoot(viewer, "error-forbidden")

    key = re.findall(r"assay_\w+", server.command("tenants", "create", "other", "--admin", "lee"))[0]
    stranger = visit(server, key=key)
    ends = ["", "/report", "/columns", "/cleaning", "/steps/1", "/lineage", "/decision", "/events", "/files/report.md"]
    for address in [file, f"/compare?after={run.rsplit('/', 1)[1]}", *(run + end for end in ends)]:
        assert stranger.request.get(address).status == 404, address
    with expecting(stranger, 404):
        stranger.goto("/no-such-page")
    expect(stranger.get_by_role("heading", name="There is nothing here")).to_be_visible()
    shoot(stranger, "error-not-found")
