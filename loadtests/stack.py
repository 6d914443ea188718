"""A broker and chosen services on loopback, for a benchmark.

State is SQLite and a folder under TMPDIR, unless ASSAY_DATABASE_URL names an empty PostgreSQL database.
"""

import hashlib
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from pathlib import Path

KEPT = ("PATH", "HOME", "XDG_CACHE_HOME", "ASSAY_CACHE", "ASSAY_DATABASE_URL", "ASSAY_SANDBOX")


@dataclass
class Stack:
    assay: str
    home: Path
    variables: dict[str, str]
    exits: ExitStack
    broker: str = ""
    processes: list[subprocess.Popen[bytes]] = field(default_factory=list)

    def serve(self, service: str) -> None:
        self.start([self.assay, "serve", service], "serving")

    def start(self, command: list[str], is_ready: str) -> str:
        """Returns the rest of the log's line that says it is ready."""
        log = self.home / f"{len(self.processes)}.log"
        with log.open("w") as file:
            process = subprocess.Popen(command, cwd=self.home, env=self.variables, stderr=file)
        self.exits.enter_context(process)
        self.exits.callback(process.terminate)
        self.processes.append(process)
        while "\n" not in (rest := log.read_text().partition(is_ready)[2]):
            if process.poll() is not None:
                sys.exit(log.read_text())
            time.sleep(0.05)
        return rest.splitlines()[0]

    def store(self, tenant: str, content: str) -> str:
        (folder := self.home / "artifacts" / tenant).mkdir(parents=True, exist_ok=True)
        digest = hashlib.sha256(content.encode()).hexdigest()
        (folder / digest).write_text(content)
        return digest

    def cpu_seconds(self) -> float:
        """Of the broker and the services."""
        stats = [Path(f"/proc/{process.pid}/stat").read_text().rpartition(")")[2].split() for process in self.processes]
        return sum(int(stat[11]) + int(stat[12]) for stat in stats) / os.sysconf("SC_CLK_TCK")


@contextmanager
def started(assay: str) -> Iterator[Stack]:
    with ExitStack() as exits:
        home = Path(exits.enter_context(tempfile.TemporaryDirectory()))
        variables = {name: os.environ[name] for name in KEPT if name in os.environ} | {"ASSAY_HOME": str(home)}
        stack = Stack(str(Path(assay).resolve()), home, variables, exits)
        doctor = subprocess.run([stack.assay, "doctor", "--json"], cwd=home, env=variables, capture_output=True)
        nats = next(check for check in json.loads(doctor.stdout)["checks"] if check["name"] == "nats-server")
        if nats["status"] != "ok":
            sys.exit(f"nats-server: {nats['detail']}")
        broker = [nats["detail"], "-js", "-a", "127.0.0.1", "-p", "-1", "-sd", str(home)]
        stack.broker = stack.start(broker, "client connections on ")
        variables["ASSAY_NATS_URL"] = f"nats://{stack.broker}"
        yield stack


def spread(milliseconds: list[float]) -> str:
    median, slow = statistics.median(milliseconds), statistics.quantiles(milliseconds, n=20)[-1]
    return f"{median:.2f} ms at the median, {slow:.2f} ms at the 95th percentile (of {len(milliseconds)})"
