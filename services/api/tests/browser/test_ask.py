"""A conversation in the browser, with a scripted model, that outlasts a restart."""

import json
import re
import threading
from collections.abc import Iterator
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

import pytest
from harness import Server, Visit, offline, shoot
from playwright.sync_api import Page, expect

SHOPS = ["Leeds", "York", "<img src=x onerror=alert(1)>", "Hull"]
FIRST, SECOND, THIRD = "How did each shop sell, month by month?", "Which shop sold the most?", "And its share?"
CODE: dict[str, dict[str, Any]] = {
    FIRST: {
        "sql": "SELECT strftime(day, '%Y-%m') AS month, shop, sum(amount) AS revenue\n"
        "FROM sales GROUP BY ALL ORDER BY 1, 2",
        "assumptions": ["Selling is measured by the sum of amount."],
    },
    SECOND: {"sql": "SELECT shop, sum(revenue) AS revenue FROM result_1 GROUP BY shop ORDER BY revenue DESC"},
    THIRD: {"python": "shops = load('result_2')\nresult = {'share': shops.revenue.max() / shops.revenue.sum()}"},
}
WORDS: dict[str, dict[str, Any]] = {
    FIRST: {"text": "The table gives each shop's revenue from {month[1]} to {month[48]}.", "follow_ups": [SECOND]},
    SECOND: {"text": "{shop[1]} sold the most, {revenue[1]}, ahead of {shop[2]} with {revenue[2]}."},
    THIRD: {"text": "Its share is {share:.1%}.", "follow_ups": ["How did that share change?", "Which month was best?"]},
}


def amount(month: int, shop: int) -> int:
    return 1000 * (shop + 1) + 90 * month * (shop % 3) + 170 * ((month + shop) % 3)


class Model(BaseHTTPRequestHandler):
    def do_POST(self) -> None:
        request = json.loads(self.rfile.read(int(self.headers["content-length"])))
        task = json.loads(request["messages"][1]["content"])
        reply = WORDS[task["question"]] if "result" in task else {"action": "compute", **CODE[task["question"]]}
        choice = {"finish_reason": "stop", "message": {"role": "assistant", "content": json.dumps(reply)}}
        body = json.dumps({"choices": [choice], "usage": {"prompt_tokens": 1000, "completion_tokens": 100}}).encode()
        self.send_response(200)
        self.send_header("content-length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)


@pytest.fixture
def model() -> Iterator[str]:
    with ThreadingHTTPServer(("127.0.0.1", 0), Model) as provider:
        threading.Thread(target=provider.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{provider.server_port}/v1"
        provider.shutdown()


def ask(page: Page, question: str) -> None:
    page.get_by_label("Your question").fill(question)
    page.get_by_role("button", name="Ask", exact=True).click()


def test_three_turns_across_a_restart(server: Server, visit: Visit, model: str) -> None:
    lines = [
        f"2024-{month:02}-15,{name},{amount(month, shop)}" for month in range(1, 13) for shop, name in enumerate(SHOPS)
    ]
    server.api("POST", "/v1/datasets?name=sales.csv", "\n".join(["day,shop,amount", *lines]).encode())
    totals = [sum(amount(month, shop) for month in range(1, 13)) for shop in range(len(SHOPS))]
    page = visit(server)
    page.get_by_role("link", name="Ask", exact=True).click()
    expect(page.get_by_text("need a language model")).to_be_visible()

    server.environment |= {"ASSAY_MODEL": "openai/scripted", "OPENAI_BASE_URL": model, "NO_PROXY": "127.0.0.1"}
    with offline(page):
        server.restart()
    page.reload()
    ask(page, FIRST)
    expect(page.get_by_text("from 2024-01 to 2024-12.").first).to_be_visible()
    expect(page.locator("#turn-1 polyline")).to_have_count(len(SHOPS))
    page.get_by_role("button", name=SECOND).click()
    expect(page.locator("#turn-2 .answer")).to_have_text(
        f"{SHOPS[2]} sold the most, {totals[2]:,}, ahead of Hull with {totals[3]:,}."
    )
    expect(page.locator("#turn-2 rect")).to_have_count(len(SHOPS))
    expect(page.locator("main img")).to_have_count(0)

    with offline(page):
        server.restart()
    page.reload()
    ask(page, THIRD)
    expect(page.locator("#turn-3 .answer")).to_have_text(f"Its share is {totals[2] / sum(totals):.1%}.")
    page.locator("#turn-3").get_by_text("The code", exact=True).click()
    expect(page.get_by_text("load('result_2')")).to_be_visible()
    shoot(page, "ask-conversation")

    with page.expect_download() as download:
        page.locator("#turn-2").get_by_role("link", name="Download CSV").click()
    assert download.value.path().read_text().startswith(f"shop,revenue\n{SHOPS[2]},{totals[2]}\n")
    address = page.url
    page.get_by_role("link", name="All conversations").click()
    expect(page.get_by_role("link", name=FIRST)).to_be_visible()
    shoot(page, "ask-start")

    page.goto(address)
    page.locator("#turn-1").get_by_text("Analyse this result in full").click()
    page.get_by_label("What do you want to know").fill("Where does revenue concentrate?")
    page.get_by_role("button", name="Start a run").click()
    expect(page).to_have_url(re.compile("/runs/"))
    assert [run["goal"] for run in server.api("GET", "/v1/runs")["items"]] == ["Where does revenue concentrate?"]
