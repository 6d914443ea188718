"""`assay up` in a home of its own, and pages in Chromium that may neither complain nor reach outside."""

import json
import os
import subprocess
import time
import urllib.request
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from weakref import WeakKeyDictionary

from playwright.sync_api import Browser, BrowserContext, ConsoleMessage, Page, Request, ViewportSize, expect

PATIENCE_SECONDS = 180
LAPTOP: ViewportSize = {"width": 1366, "height": 768}
PHONE: ViewportSize = {"width": 390, "height": 844}
AUDIT = Path(__file__).with_name("audit.js").read_text()
# Where programs are kept, and how jobs are confined. No other setting is inherited.
INHERITED = ("ASSAY_CACHE", "ASSAY_SANDBOX")


class Server:
    def __init__(self, folder: Path) -> None:
        self.folder, self.home = folder, folder / "home"
        self.program = os.path.abspath(os.environ["ASSAY"])
        self.environment = {
            name: value
            for name, value in os.environ.items()
            if name in INHERITED or not name.startswith(("ASSAY_", "OPENAI_", "ANTHROPIC_", "OTEL_", "PYTHON"))
        } | {"ASSAY_HOME": str(self.home)}
        self.settings = ""
        self.url, self.key, self.link = "http://127.0.0.1:0", "", ""
        self.process: subprocess.Popen[bytes] | None = None

    def start(self) -> None:
        (self.folder / "assay.toml").write_text(self.settings)
        said, log = self.folder / "up.json", self.folder / "up.log"
        arguments = [self.program, "up", "--json", "--listen", self.url.removeprefix("http://")]
        with said.open("w") as output, log.open("w") as errors:
            self.process = subprocess.Popen(
                arguments, cwd=self.folder, env=self.environment, stdin=subprocess.DEVNULL, stdout=output, stderr=errors
            )
        deadline = time.monotonic() + PATIENCE_SECONDS
        while "Assay is up" not in log.read_text():
            assert self.process.poll() is None and time.monotonic() < deadline, log.read_text()
            time.sleep(0.05)
        started = json.loads(said.read_text())
        self.url, self.key, self.link = started["url"], started["key"], started["link"]

    def stop(self) -> None:
        if self.process:
            self.process.terminate()
            self.process.wait(PATIENCE_SECONDS)
            self.process = None

    def restart(self) -> None:
        self.stop()
        self.start()

    def command(self, *arguments: str) -> str:
        done = subprocess.run(
            [self.program, *arguments], cwd=self.folder, env=self.environment, capture_output=True, text=True
        )
        assert done.returncode == 0, done.stderr
        return done.stdout

    def api(self, method: str, path: str, body: object = None) -> Any:
        """A body of bytes goes as it is, and any other as JSON."""
        data = body if body is None or isinstance(body, bytes) else json.dumps(body).encode()
        request = urllib.request.Request(self.url + path, data, {"Authorization": f"Bearer {self.key}"}, method=method)
        with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request) as reply:
            return json.loads(reply.read() or "null")


@dataclass
class Watch:
    """What a browser did that it should not have."""

    origin: str
    faults: list[str] = field(default_factory=list)
    excuses: list[str] = field(default_factory=list)

    def hear(self, message: ConsoleMessage) -> None:
        # Chromium reports a violation of the content security policy here too.
        if message.type == "error" and not any(excuse in message.text for excuse in self.excuses):
            self.faults.append(f"{message.location['url']}: {message.text}")

    def see(self, request: Request) -> None:
        if not request.url.startswith((f"{self.origin}/", "data:", "blob:")):
            self.faults.append(f"an outside request: {request.url}")


WATCHES: WeakKeyDictionary[BrowserContext, Watch] = WeakKeyDictionary()


class Visit:
    """Opens pages, each in a browser of its own."""

    def __init__(self, browser: Browser) -> None:
        self.browser = browser
        self.contexts: list[BrowserContext] = []

    def __call__(self, server: Server, key: str | None = None, javascript: bool = True) -> Page:
        """Signs in with `key`, else by the link that `assay up` printed, or its key once that is spent."""
        page = self.signed_out(server, javascript)
        if server.link and not key:
            page.goto(server.link)
            page.get_by_role("button", name="Continue as").click()
            server.link = ""
        else:
            page.goto("/sign-in")
            page.get_by_label("Your key").fill(key or server.key)
            page.get_by_role("button", name="Sign in").click()
        expect(page.get_by_role("button", name="Sign out")).to_be_visible()
        return page

    def signed_out(self, server: Server, javascript: bool = True) -> Page:
        context = self.browser.new_context(
            base_url=server.url, viewport=LAPTOP, java_script_enabled=javascript, reduced_motion="reduce"
        )
        self.contexts.append(context)
        watch = WATCHES[context] = Watch(server.url)
        context.set_default_timeout(PATIENCE_SECONDS * 1000)
        context.on("console", lambda message: watch.hear(message))
        context.on("request", lambda request: watch.see(request))
        context.on("weberror", lambda error: watch.faults.append(str(error.error)))
        return context.new_page()

    def close(self) -> list[str]:
        faults = [fault for context in self.contexts for fault in WATCHES[context].faults]
        for context in self.contexts:
            context.close()
        return faults


@contextmanager
def _excusing(page: Page, words: str) -> Iterator[None]:
    excuses = WATCHES[page.context].excuses
    excuses.append(words)
    yield
    # Messages arrive in order, so this waits for those already on their way.
    page.wait_for_load_state()
    page.title()
    excuses.remove(words)


@contextmanager
def expecting(page: Page, status: int) -> Iterator[None]:
    """Chromium logs an error for every reply of 400 or more."""
    with _excusing(page, f"responded with a status of {status}"):
        yield


@contextmanager
def offline(page: Page) -> Iterator[None]:
    with _excusing(page, "net::ERR_"):
        yield


def press(page: Page, words: str) -> None:
    page.get_by_role("button", name=words, exact=True).click()


def shoot(page: Page, name: str) -> None:
    """Audits the page at both sizes and in both colour schemes, and pictures it if ASSAY_SCREENSHOTS names a folder."""
    folder = os.environ.get("ASSAY_SCREENSHOTS")
    page.wait_for_load_state()
    # The laptop comes first, because a frame that has just grown is painted at its old width for a moment.
    for device, size in (("laptop", LAPTOP), ("phone", PHONE)):
        page.set_viewport_size(size)
        if folder:
            page.screenshot(path=Path(folder, f"{name}-{device}.png"), full_page=True)
        faults = page.evaluate(AUDIT)
        assert not faults, f"{name}, on a {device}: {faults}"
    page.set_viewport_size(LAPTOP)
    page.emulate_media(color_scheme="dark")
    faults = page.evaluate(AUDIT)
    page.emulate_media(color_scheme="light")
    assert not faults, f"{name}, in the dark: {faults}"
