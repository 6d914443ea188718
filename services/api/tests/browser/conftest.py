import os
import shutil
from collections.abc import Iterator
from pathlib import Path

import pytest
from harness import PATIENCE_SECONDS, Server, Visit
from playwright.sync_api import Browser, expect, sync_playwright

QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]

expect.set_options(timeout=PATIENCE_SECONDS * 1000)


@pytest.fixture(scope="session")
def browser() -> Iterator[Browser]:
    chromium = shutil.which("chromium")
    assert chromium, "chromium is not on PATH; scripts/test-browser installs it"
    with sync_playwright() as playwright:
        # Chromium's own sandbox refuses to start as root.
        browser = playwright.chromium.launch(
            executable_path=chromium, chromium_sandbox=os.geteuid() != 0, args=[*QUIET, "--no-proxy-server"]
        )
        yield browser
        browser.close()


@pytest.fixture
def server(tmp_path: Path) -> Iterator[Server]:
    server = Server(tmp_path)
    try:
        server.start()
        yield server
    finally:
        server.stop()


@pytest.fixture
def visit(browser: Browser, server: Server) -> Iterator[Visit]:
    """It takes `server` so that the pages close before the server stops."""
    visit = Visit(browser)
    yield visit
    assert visit.close() == []
