"""What a fault run prints."""

import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from .charges import DROPPED, REFUSED, SETTLED, UNSETTLED, interruptions, interrupts_calls, requests_by_call
from .checks import is_lost, is_published_twice
from .observation import Observation
from .plan import PROVIDER_FAULTS, Kind

MOST_LINES = 20


def details(seen: Observation) -> Iterator[str]:
    yield f"{'Fault':<18}{'Injected':>9}{'With runs in flight':>21}{'On work in hand':>17}"
    for kind in Kind:
        faults = [fault for fault in seen.faults if fault.kind == kind]
        is_known = kind in (Kind.KILL_SERVICE, Kind.PAUSE_WORKER, *PROVIDER_FAULTS)
        on_work = sum(fault.hit_work for fault in faults) if is_known else ""
        yield f"{kind:<18}{len(faults):>9}{sum(fault.runs_in_flight > 0 for fault in faults):>21}{on_work:>17}".rstrip()

    outcomes, calls = Counter(charge.outcome for charge in seen.ledger), requests_by_call(seen)
    unsettled = sum(outcomes[outcome] for outcome in UNSETTLED)
    yield (
        f"Model calls: {len(calls)}. The provider answered {len(seen.answered)} requests. The ledger has "
        f"{outcomes[SETTLED]} settled, {unsettled} unsettled, {outcomes[DROPPED]} dropped "
        f"and {outcomes[REFUSED]} refused."
    )
    yield (
        f"Charges beyond one settled for each call: {sum(map(interruptions, calls))}, "
        f"under {sum(map(interrupts_calls, seen.faults))} faults that can interrupt a call."
    )
    yield f"Clients' retries: {seen.client_retries}. Outbox: {seen.outbox}. Dead letters: {len(seen.dead_letters)}."
    reasons = Counter(re.sub(r"dead letter: (run \S+ )?", "", letter) for letter in seen.dead_letters)
    for reason, count in reasons.most_common(MOST_LINES):
        yield f"  {count} x {reason}"


def warnings_about(violations: list[str], logs: Path) -> Iterator[str]:
    """Each process's last warnings about the runs that are named, or else about anything."""
    runs = set(re.findall(r"\brun (\w{8,})", " ".join(violations)))
    for log in sorted(logs.glob("*.log")):
        lines = [line for line in log.read_text(errors="replace").splitlines() if re.search('"(WARN|ERROR)"', line)]
        for line in [line for line in lines if not runs or any(run in line for run in runs)][-3:]:
            yield f"{log.stem}: {line:.400}"


def verdict(seen: Observation, violations: list[str]) -> Iterator[str]:
    for violation in violations[:MOST_LINES]:
        yield f"VIOLATION: {violation}"
    runs = [run for run in seen.runs if not run.is_reference]
    yield (
        f"{len(seen.faults)} faults ({sum(fault.runs_in_flight > 0 for fault in seen.faults)} with runs in flight), "
        f"{len(runs)} runs, {sum(map(is_lost, runs))} lost, {sum(map(is_published_twice, runs))} published twice, "
        f"{len(violations)} violations"
    )
