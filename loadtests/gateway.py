"""What the gateway adds to a model call: broker, lease, cache lookup, privacy scan, ledger and the stored reply.

Run from the repository's root: python3 loadtests/gateway.py target/release/assay [CALLS]

It starts a broker, `assay serve llm-gateway` and a provider, all on loopback, and makes one call at a time. State is
SQLite and a folder under TMPDIR, unless ASSAY_DATABASE_URL names an empty PostgreSQL database.
"""

import hashlib
import http.client
import json
import os
import random
import socket
import statistics
import struct
import subprocess
import sys
import tempfile
import threading
import time
import uuid
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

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


def packed(value: object) -> bytes:
    """As much of MessagePack as a request needs, so that this script needs nothing installed."""
    match value:
        case None:
            return b"\xc0"
        case int():
            return struct.pack(">BQ", 0xCF, value)
        case str():
            return struct.pack(">BH", 0xDA, len(value.encode())) + value.encode()
        case dict():
            fields = b"".join(packed(name) + packed(field) for name, field in value.items())
            return struct.pack(">BH", 0xDE, len(value)) + fields
    raise TypeError(value)


class Caller:
    """Asks over NATS, as a stage does."""

    def __init__(self, address: str) -> None:
        host, port = address.split(":")
        self.socket = socket.create_connection((host, int(port)), timeout=30)
        self.socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.lines = self.socket.makefile("rb")
        self.socket.sendall(b'CONNECT {"verbose": false}\r\nSUB assay.reply.llm.bench.* 1\r\n')

    def added_ms(self, run: str, prompt: str, is_cached: bool) -> float:
        request = {"model": "openai/m", "tier": "strong", "prompt": prompt, "budget": {}, "user": "bench"}
        context = {"tenant": "bench", "run": run, "trace": uuid.uuid4().hex, "sequence": 0, "attempt": 1}
        ids = {"version": 1, "id": uuid.uuid4().hex, "call": uuid.uuid4().hex * 2, "deadline": None}
        body = packed(ids | context | {"payload": request | {"privacy": "masked"}})
        Provider.held_seconds, start = 0.0, time.perf_counter()
        self.socket.sendall(b"PUB assay.work.llm %d\r\n%s\r\n" % (len(body), body))
        while not (line := self.lines.readline()).startswith(b"MSG"):
            if not line:
                sys.exit("the broker closed the connection")
            if line.startswith(b"PING"):
                self.socket.sendall(b"PONG\r\n")
        reply = self.lines.read(int(line.split()[-1]) + 2)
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


def stored_prompt(folder: Path, rng: random.Random) -> str:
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
    text = json.dumps({"system": "Write the step in at most 200 lines. " * 130, "user": user, "schema": schema})
    digest = hashlib.sha256(text.encode()).hexdigest()
    (folder / digest).write_text(text)
    return digest


@contextmanager
def started(command: list[str], home: Path, variables: dict[str, str], is_ready: str) -> Iterator[str]:
    """Yields the rest of the log's line that says it is ready."""
    log = home / f"{Path(command[0]).name}.log"
    with log.open("w") as file, subprocess.Popen(command, cwd=home, env=variables, stderr=file) as process:
        try:
            while "\n" not in (rest := log.read_text().partition(is_ready)[2]):
                if process.poll() is not None:
                    sys.exit(log.read_text())
                time.sleep(0.05)
            yield rest.splitlines()[0]
        finally:
            process.kill()


def main(assay: str, calls: int) -> None:
    with ExitStack() as stack:
        home = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        kept = ("PATH", "HOME", "XDG_CACHE_HOME", "ASSAY_CACHE", "ASSAY_DATABASE_URL")
        variables = {name: os.environ[name] for name in kept if name in os.environ} | {"ASSAY_HOME": str(home)}
        doctor = subprocess.run([assay, "doctor", "--json"], cwd=home, env=variables, capture_output=True, check=False)
        nats = next(check for check in json.loads(doctor.stdout)["checks"] if check["name"] == "nats-server")
        if nats["status"] != "ok":
            sys.exit(f"nats-server: {nats['detail']}")
        broker = [nats["detail"], "-js", "-a", "127.0.0.1", "-p", "-1", "-sd", str(home)]
        address = stack.enter_context(started(broker, home, variables, "client connections on "))
        provider = ThreadingHTTPServer(("127.0.0.1", 0), Provider)
        threading.Thread(target=provider.serve_forever, daemon=True).start()
        (home / "assay.toml").write_text(SETTINGS)
        variables["ASSAY_NATS_URL"] = f"nats://{address}"
        variables["OPENAI_BASE_URL"] = f"http://127.0.0.1:{provider.server_port}/v1"
        stack.enter_context(started([assay, "serve", "llm-gateway"], home, variables, "serving"))

        (folder := home / "artifacts" / "bench").mkdir(parents=True)
        rng, caller = random.Random(1), Caller(address)
        prompts = [stored_prompt(folder, rng) for _ in range(WARM_UP + calls)]
        os.sync()
        direct = direct_ms(provider.server_port, (folder / prompts[0]).read_bytes())
        print(f"direct: {direct:.2f} ms at the median, which is taken off the calls that are sent")
        for name, is_cached in [("sent", False), ("cached", True)]:
            times = [
                caller.added_ms(f"{name}-{number // CALLS_IN_A_RUN}", prompt, is_cached) - direct * (not is_cached)
                for number, prompt in enumerate(prompts)
            ][WARM_UP:]
            median, slow = statistics.median(times), statistics.quantiles(times, n=20)[-1]
            print(f"{name}: adds {median:.2f} ms at the median, {slow:.2f} ms at the 95th percentile ({calls} calls)")


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    main(str(Path(sys.argv[1]).resolve()), int(sys.argv[2]) if len(sys.argv) > 2 else 500)
