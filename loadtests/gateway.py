"""What the gateway adds to a model call: broker, lease, cache lookup, privacy scan, ledger and the stored reply.

Run from the repository's root: python3 loadtests/gateway.py target/release/assay [CALLS]

It starts a broker, `assay serve llm-gateway` and a provider, all on loopback, and makes one call at a time.
"""

import http.client
import json
import os
import random
import statistics
import sys
import threading
import time
import uuid
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from stack import spread, started
from wire import Connection, envelope, token

WARM_UP = 30
CALLS_IN_A_RUN = 30
PROVIDER_SECONDS = 0.02
SETTINGS = """
[gateway]
providers.openai.rate.requests_per_minute = 100000
models."openai/m" = { input_usd_per_million = 2, output_usd_per_million = 8 }
tenants."*" = { monthly_budget.usd = 1e6, user_monthly_budgets."*".usd = 1e6 }
"""


class Provider(BaseHTTPRequestHandler):
    """Gives each request a reply of its own, and notes how long it held it."""

    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    held_seconds = 0.0

    def do_POST(self) -> None:
        self.rfile.read(int(self.headers["content-length"]))
        start = time.perf_counter()
        time.sleep(PROVIDER_SECONDS)
        message = {"content": json.dumps({"code": uuid.uuid4().hex * 60})}
        usage = {"prompt_tokens": 6000, "completion_tokens": 600}
        body = json.dumps({"choices": [{"finish_reason": "stop", "message": message}], "usage": usage}).encode()
        Provider.held_seconds = time.perf_counter() - start
        self.wfile.write(b"HTTP/1.1 200 OK\r\ncontent-length: %d\r\n\r\n%s" % (len(body), body))


def added_ms(connection: Connection, run: str, prompt: str, is_cached: bool) -> float:
    """Asks over NATS, as a stage does."""
    call = {"model": "openai/m", "tier": "strong", "prompt": prompt, "budget": {}, "user": "bench", "privacy": "masked"}
    request = envelope("bench", run, call, token(64))
    Provider.held_seconds, start = 0.0, time.perf_counter()
    connection.publish("assay.work.llm", request)
    reply = connection.receive().body
    seconds = time.perf_counter() - start - Provider.held_seconds
    if b"replied" not in reply or is_cached != (Provider.held_seconds == 0):
        sys.exit(f"the call was not answered as expected: {reply!r}")
    return seconds * 1000


def direct_ms(port: int, body: bytes) -> float:
    """What a request to the provider takes with no gateway, beyond the time that the provider holds it."""
    connection, times = http.client.HTTPConnection("127.0.0.1", port), []
    for _ in range(100):
        start = time.perf_counter()
        connection.request("POST", "/v1/chat/completions", body)
        connection.getresponse().read()
        times.append(1000 * (time.perf_counter() - start - Provider.held_seconds))
    return statistics.median(times)


def new_prompt(rng: random.Random) -> str:
    """About 20 kB, with the figures, dates and code that the privacy scan has to read."""
    columns = [
        {
            "name": f"measure_{number}",
            "quartiles": [round(rng.gauss(50, 20), 4) for _ in range(5)],
            "commonest": [[f"2024-03-{rng.randint(10, 28)}", rng.randint(1, 900)] for _ in range(4)],
        }
        for number in range(70)
    ]
    code = "".join(f"rows['ratio_{number}'] = rows['measure_{number}'] / {rng.random():.6f}\n" for number in range(40))
    user = json.dumps({"context": {"columns": columns}, "playbook_code": code})
    schema = {"type": "object", "properties": {"code": {"type": "string"}}, "required": ["code"]}
    return json.dumps({"system": "Write the step in at most 200 lines. " * 130, "user": user, "schema": schema})


def main(assay: str, calls: int) -> None:
    with started(assay) as stack:
        provider = ThreadingHTTPServer(("127.0.0.1", 0), Provider)
        threading.Thread(target=provider.serve_forever, daemon=True).start()
        (stack.home / "assay.toml").write_text(SETTINGS)
        stack.variables["OPENAI_BASE_URL"] = f"http://127.0.0.1:{provider.server_port}/v1"
        stack.serve("llm-gateway")

        rng, connection = random.Random(1), Connection(stack.broker, "assay.reply.llm.bench.*")
        prompts = [stack.store("bench", new_prompt(rng)) for _ in range(WARM_UP + calls)]
        os.sync()
        direct = direct_ms(provider.server_port, new_prompt(rng).encode())
        print(f"direct: {direct:.2f} ms at the median, which is taken off the calls that are sent")
        for name, is_cached in [("sent", False), ("cached", True)]:
            times = [
                added_ms(connection, f"{name}-{number // CALLS_IN_A_RUN}", prompt, is_cached) - direct * (not is_cached)
                for number, prompt in enumerate(prompts)
            ]
            print(f"{name}: adds {spread(times[WARM_UP:])}")


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    main(sys.argv[1], int(sys.argv[2]) if len(sys.argv) > 2 else 500)
