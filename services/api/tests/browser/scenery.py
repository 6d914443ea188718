"""What the tests analyse, and a language model whose replies they script."""

import csv
import io
import json
import random
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

from harness import PATIENCE_SECONDS, Server
from playwright.sync_api import FilePayload

SETTINGS = """
model = "openai/scripted"
[gateway.models."openai/scripted"]
input_usd_per_million = 3.0
output_usd_per_million = 15.0
"""
BROKEN_RECIPE = 'print("<b>starting</b>")\nraise ValueError("the first recipe is broken")\n'


def members(name: str = "members.csv", plan: str = "Plan", basic: str = "Basic") -> FilePayload:
    """Regions are spelled in several ways, ages have a placeholder, and only those who left gave a reason."""
    draw, text = random.Random(7), io.StringIO()
    table = csv.writer(text)
    table.writerow(["Member", "Region", "Age", plan, "Visits", "Monthly fee", "Exit reason", "Cancelled"])
    for number in range(500):
        region = draw.choice(["North", "South", "East", "West"])
        tier, visits = draw.choice([basic, "Plus", "Premium"]), draw.randrange(30)
        left = draw.random() < (0.75 if tier == basic else 0.35) - visits / 90
        table.writerow(
            [
                f"M-{1000 + number}",
                region.upper() if draw.random() < 0.1 else region,
                -999 if draw.random() < 0.04 else draw.randrange(18, 80),
                tier,
                visits,
                f"${draw.uniform(15, 80):.2f}",
                draw.choice(["Too expensive", "Moved away"]) if left else "",
                "yes" if left else "no",
            ]
        )
    return {"name": name, "mimeType": "text/csv", "buffer": text.getvalue().encode()}


class ScriptedModel(ThreadingHTTPServer):
    """Agrees with the playbook, but its first recipe fails, and an approver's note makes it brief."""

    def __init__(self, server: Server) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        # Cleared, it keeps the run in the cleaning stage.
        self.may_clean = threading.Event()
        self.may_clean.set()
        threading.Thread(target=self.serve_forever, daemon=True).start()
        server.environment |= {"OPENAI_BASE_URL": f"http://127.0.0.1:{self.server_port}/v1", "OPENAI_API_KEY": "test"}
        server.settings += SETTINGS

    def reply(self, task: dict[str, Any]) -> object:
        is_recipe = task.get("step") == "cleaning recipe"
        if is_recipe:
            self.may_clean.wait(PATIENCE_SECONDS)
        if code := task.get("playbook_code"):
            return {"code": code + BROKEN_RECIPE if is_recipe and task["proposal_number"] == 1 else code}
        design = task.get("playbook_design") or {}
        if task["context"].get("approver_notes") and "next_steps" in design:
            design["next_steps"] = design["next_steps"][:1]
        # Work of its own would only make the run longer.
        if task.get("step", "").startswith(("agenda", "portfolio")):
            design = {name: [] for name in design}
        return design or {"faults": []}


class _Handler(BaseHTTPRequestHandler):
    server: ScriptedModel

    def do_POST(self) -> None:
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        content = json.dumps(self.server.reply(json.loads(request["messages"][1]["content"])))
        choice = {"finish_reason": "stop", "message": {"role": "assistant", "content": content}}
        body = json.dumps({"choices": [choice], "usage": {"prompt_tokens": 2000, "completion_tokens": 300}}).encode()
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, format: str, *args: object) -> None:
        pass
