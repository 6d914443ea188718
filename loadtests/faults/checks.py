"""What must hold after any faults. Each check yields its violations, in words."""

from collections.abc import Iterator
from typing import Any

from .charges import check_charges
from .observation import Observation, Run

# The draft names its run. A retried request counts in `usage`, which is checked against the ledger instead.
LEFT_OUT = ("run_id", "signature.at", "signature.draft", "usage.llm_calls", "usage.cost_usd")


def violations(seen: Observation) -> list[str]:
    found = [*seen.mishaps, *check_runs(seen), *check_charges(seen)]
    found += [f"the audit chain of {tenant} is broken: {fault}" for tenant, fault in seen.audit_faults.items()]
    if seen.outbox:
        found.append(f"{seen.outbox} messages are still in the outbox")
    return found


def is_lost(run: Run) -> bool:
    return run.status != "published" or run.publications == 0


def is_published_twice(run: Run) -> bool:
    return run.publications > 1 or run.audit_actions.count("published") > 1


def check_runs(seen: Observation) -> Iterator[str]:
    references = {run.case: run for run in seen.runs if run.is_reference}
    for stray in sorted(set(seen.stored_runs) - {run.id for run in seen.runs}):
        yield f"run {stray} exists, but no client was given it"
    for run in seen.runs:
        if is_lost(run):
            yield f"run {run.id} is lost: {run.status}, {run.publications} publications, {run.result.get('error')}"
            continue
        if is_published_twice(run) or run.audit_actions != ["opened", "approved", "published"]:
            yield f"run {run.id} has {run.publications} publications, and the audit entries {run.audit_actions}"
        if run.events != list(range(run.last_event + 1)):
            yield f"run {run.id} should have the events 0 to {run.last_event}, but has {run.events}"
        if differing := list(differences(references[run.case].result, run.result)):
            yield f"run {run.id} differs from the undisturbed run of {run.case!r}: {'; '.join(differing[:3])}"
        if run.uses_model and not any(stage["proposer"] == "model" for stage in run.result["stages"]):
            yield f"run {run.id} used none of the model's replies"


def differences(expected: Any, found: Any, path: str = "") -> Iterator[str]:
    if path in LEFT_OUT:
        return
    if isinstance(expected, dict) and isinstance(found, dict) and expected.keys() == found.keys():
        for key in expected:
            yield from differences(expected[key], found[key], f"{path}.{key}".lstrip("."))
    elif isinstance(expected, list) and isinstance(found, list) and len(expected) == len(found):
        for index, (one, other) in enumerate(zip(expected, found, strict=True)):
            yield from differences(one, other, f"{path}[{index}]")
    elif expected != found:
        yield f"{path} is {found!r:.900}, not {expected!r:.300}"
