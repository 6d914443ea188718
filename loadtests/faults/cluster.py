"""A cluster that is up, through scripts/cluster."""

import json
import re
import subprocess
import tomllib
from pathlib import Path
from typing import Any

from . import loopback

SCRIPT = Path(__file__).resolve().parents[2] / "scripts/cluster"
SETTINGS = Path(__file__).resolve().with_name("settings.toml")


class ClusterError(Exception):
    pass


class Cluster:
    def __init__(self) -> None:
        variables = dict(re.findall(r"export (\w+)=(.*)", self.do("env")))
        self.folder, self.server = Path(variables["ASSAY_CLUSTER"]), variables["ASSAY_SERVER"]
        settings = (self.folder / "assay.toml").read_text()
        if SETTINGS.read_text() not in settings:
            raise ClusterError(f"the cluster must be started with ASSAY_CLUSTER_SETTINGS={SETTINGS}")
        gateway = tomllib.loads(settings)["gateway"]
        self.provider_port = loopback.port_of(gateway["providers"]["scripted"]["url"])
        self.model = next(name for name in gateway["models"] if name.startswith("scripted/"))
        prices = gateway["models"][self.model]
        self.prices = (prices["input_usd_per_million"], prices["output_usd_per_million"])
        self._readiness = {line.split()[0]: line.split()[-1] for line in self.do("status").splitlines()}
        self._tallies: dict[str, tuple[int, int]] = {}

    def do(self, *arguments: str) -> str:
        done = subprocess.run([SCRIPT, *arguments], capture_output=True, text=True, stdin=subprocess.DEVNULL)
        if done.returncode != 0:
            raise ClusterError(f"`cluster {' '.join(arguments)}` failed: {done.stderr.strip() or done.stdout}")
        return done.stdout

    def rows(self, query: str) -> list[dict[str, Any]]:
        rows: list[dict[str, Any]] = json.loads(self.do("sql", f"SELECT coalesce(json_agg(q), '[]') FROM ({query}) q"))
        return rows

    def is_busy(self, replica: str) -> bool:
        """Whether it has taken more messages than it has finished."""
        _, metrics = loopback.send("GET", self._readiness[replica].replace("readyz", "metrics"), timeout=1)

        def total(name: bytes) -> int:
            return sum(map(int, re.findall(rb"^assay_message_%b_seconds_count\S* (\d+)" % name, metrics, re.MULTILINE)))

        # Only a first delivery counts as taken, so a redelivery lowers what an idle replica shows until it restarts.
        finished, (finished_before, idle) = total(b"duration"), self._tallies.get(replica, (0, 0))
        in_hand = total(b"wait") - finished
        idle = min(in_hand, idle if finished >= finished_before else 0)
        self._tallies[replica] = (finished, idle)
        return in_hand > idle

    def logged_dead_letters(self) -> list[str]:
        """From the logs, because a wipe takes the dead letters too."""
        logs = sorted((self.folder / "logs").glob("*.log"))
        lines = (line for log in logs for line in log.read_text(errors="replace").splitlines())
        return [found[0] for line in lines if (found := re.search(r'dead letter: [^"]*', line))]
