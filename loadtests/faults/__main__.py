"""Injects faults into a local cluster while runs go on, and checks that nothing was lost or done twice."""

import argparse
import dataclasses
import json
import os
import secrets
import shutil
import signal
import sys
import tempfile
import time
from pathlib import Path

from . import summary
from .cases import CASES
from .checks import violations
from .client import ApiError, Client
from .cluster import SCRIPT, SETTINGS, Cluster, ClusterError
from .injector import Injector
from .observation import Observation
from .observe import observe
from .plan import ESSENTIALS, Fault, make_plan
from .provider import Provider
from .workload import Workload

MOST_FAULTS = 2000
REFERENCE_PATIENCE_SECONDS = 150
# From the last healing until a run that has not ended counts as lost.
FINISH_PATIENCE_SECONDS = 150


@dataclasses.dataclass(frozen=True)
class Size:
    faults: int
    seconds_between: float
    tenants: int
    runs_at_once: int
    cases: int


FULL = Size(faults=200, seconds_between=2.5, tenants=3, runs_at_once=8, cases=len(CASES))
SHORT = Size(faults=len(ESSENTIALS), seconds_between=1.5, tenants=2, runs_at_once=3, cases=2)


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python3 -m loadtests.faults", description=__doc__)
    parser.add_argument("--seed", type=int, default=1, help="decides the plan (default: 1)")
    parser.add_argument("--short", action="store_true", help=f"{SHORT.faults} faults, on fewer runs")
    parser.add_argument("--faults", type=int, metavar="COUNT", help=f"how many (default: {FULL.faults})")
    parser.add_argument("--attach", action="store_true", help="use the cluster that is up, not a throwaway one")
    parser.add_argument("--plan", action="store_true", help="print the plan, and do nothing")
    arguments = parser.parse_args()
    if arguments.faults is not None and not len(ESSENTIALS) <= arguments.faults <= MOST_FAULTS:
        parser.error(f"--faults must be from {len(ESSENTIALS)} to {MOST_FAULTS}")
    return arguments


def disturb(cluster: Cluster, size: Size, plan: list[Fault]) -> Observation:
    started = time.monotonic()

    def say(news: str) -> None:
        print(f"{time.monotonic() - started:4.0f} s  {news}", file=sys.stderr)

    provider = Provider(cluster.provider_port)
    clients = []
    for tenant in (f"faults-{secrets.token_hex(4)}" for _ in range(size.tenants)):
        key = cluster.do("assay", "tenants", "create", tenant, "--admin", "ada").strip()
        clients.append(Client(cluster.server, tenant, key))
    workload = Workload(clients, CASES[: size.cases], cluster.model)
    injector = Injector(cluster, provider, workload.in_flight)

    say(f"Making {size.cases} undisturbed runs.")
    workload.start_references()
    workload.wait(REFERENCE_PATIENCE_SECONDS)
    undisturbed = observe(cluster, clients, workload, injector, provider)
    if violations(undisturbed):
        return undisturbed

    say(f"Injecting {len(plan)} faults over {plan[-1].at:.0f} s, with {size.runs_at_once} runs at once.")
    workload.start_stream(size.runs_at_once)
    # The first fault must find a run.
    while not workload.in_flight() and not workload.refusals:
        time.sleep(0.05)
    injector.inject(plan)
    workload.close()
    injector.await_healing()
    say(f"All are healed. Waiting for the last {workload.in_flight()} runs.")
    workload.wait(FINISH_PATIENCE_SECONDS)
    say("Checking.")
    # A deployment that has not come back by now is not waited for again, run by run.
    for client in clients:
        client.patience_seconds = 10
    return observe(cluster, clients, workload, injector, provider)


def keep_evidence(cluster: Cluster, seen: Observation | None, found: list[str]) -> None:
    folder = Path(tempfile.mkdtemp(prefix="assay-faults."))
    shutil.copytree(cluster.folder / "logs", folder / "logs")
    if seen:
        (folder / "observation.json").write_text(
            json.dumps({"violations": found, **dataclasses.asdict(seen)}, indent=1)
        )
        # CI keeps only what is printed.
        for line in summary.warnings_about(found, folder / "logs"):
            print(line)
    print(f"The logs, and what was observed, are in {folder}.")


def main() -> int:
    arguments = parse_arguments()
    size = SHORT if arguments.short else FULL
    plan = make_plan(arguments.seed, arguments.faults or size.faults, size.seconds_between)
    if arguments.plan:
        for fault in plan:
            print(f"{fault.at:7.2f} s  {fault.kind:<17}{fault.seconds:6.2f} s  {' '.join(fault.targets[:3])}".rstrip())
        return 0
    if not arguments.attach:
        again = [sys.executable, "-m", str(__package__), "--attach", *sys.argv[1:]]
        os.execve(SCRIPT, [str(SCRIPT), "run", *again], {**os.environ, "ASSAY_CLUSTER_SETTINGS": str(SETTINGS)})

    signal.signal(signal.SIGTERM, signal.default_int_handler)
    cluster = Cluster()
    try:
        seen = disturb(cluster, size, plan)
    except (ApiError, ClusterError):
        keep_evidence(cluster, None, [])
        raise
    found = violations(seen)
    if len(seen.faults) < len(plan):
        found.append(f"only {len(seen.faults)} of {len(plan)} faults were injected and healed")
    print(*summary.details(seen), sep="\n")
    if found:
        keep_evidence(cluster, seen, found)
    print(*summary.verdict(seen, found), sep="\n")
    return 1 if found else 0


if __name__ == "__main__":
    try:
        sys.exit(main())
    except (ApiError, ClusterError, OSError) as error:
        sys.exit(f"The fault run stopped: {error}")
    except KeyboardInterrupt:
        sys.exit("Interrupted. Healing the faults that are under way.")
