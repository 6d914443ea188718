"""The plan is a function of its seed, and the checks notice each way in which an observation can be wrong."""

import copy
from collections.abc import Callable
from dataclasses import replace

import pytest

from .checks import violations
from .loopback import send
from .observation import Account, Charge, Injected, Observation, Run
from .plan import ESSENTIALS, SERVICES, Kind, make_plan
from .summary import verdict


def test_a_plan_depends_only_on_its_seed_and_has_every_kind() -> None:
    assert make_plan(7, 200, 2) == make_plan(7, 200, 2) != make_plan(8, 200, 2)
    assert len(make_plan(7, 200, 2)) == 200
    for seed in range(20):
        plan = make_plan(seed, len(ESSENTIALS), 2)
        assert {fault.kind for fault in plan} == set(Kind)
        assert {fault.targets[0][:-2] for fault in plan if fault.kind == Kind.KILL_SERVICE} == set(SERVICES)
        assert all(fault.seconds > 30 for fault in plan if fault.kind == Kind.PAUSE_WORKER)


@pytest.mark.parametrize("url", ["http://localhost:1/", "https://127.0.0.1:1/", "http://127.0.0.1:1@localhost/"])
def test_any_other_address_is_refused(url: str) -> None:
    with pytest.raises(ValueError, match="is not an HTTP address"):
        send("GET", url)


def sound() -> Observation:
    """A reference, and a run whose one call was in flight when a gateway was killed."""

    def run(name: str, requests: int, cost: float) -> Run:
        result = {
            "run_id": name,
            "findings": [{"effect": 0.25}],
            "stages": [{"proposer": "model"}],
            "usage": {"llm_calls": requests, "cost_usd": cost, "executions": 9},
            "signature": {"by": "ada", "at": name, "draft": name},
        }
        audit = ["opened", "approved", "published"]
        return Run(name, "acme", "members", True, name == "calm", "published", result, 2, [0, 1, 2], 1, audit)

    return Observation(
        faults=[Injected(Kind.KILL_SERVICE, "llm-gateway-1", 100, 103, 1, True)],
        runs=[run("calm", 1, 0.0002), run("shaken", 2, 0.0011)],
        stored_runs=["calm", "shaken"],
        audit_faults={},
        ledger=[
            Charge("acme", "calm", "a", 10, "ok", 200_000, 110, 100, 10),
            Charge("acme", "shaken", "b", 99.8, "sent", 900_000, 500, None, None),
            Charge("acme", "shaken", "b", 110, "ok", 200_000, 110, 100, 10),
        ],
        accounts=[
            Account("acme/run/calm", 200_000, 110, 1),
            Account("acme/run/shaken", 1_100_000, 610, 2),
            Account("acme/2026-01/ada", 1_300_000, 720, 3),
            Account("acme/2026-01", 1_300_000, 720, 3),
        ],
        prices=(1, 10),
        answered=[(100, 10)] * 3,
        dropped=0,
        outbox=0,
        dead_letters=[],
        client_retries=0,
        mishaps=[],
    )


TAMPERINGS: list[tuple[str, Callable[[Observation], object]]] = [
    ("is lost: running", lambda seen: setattr(seen.runs[1], "status", "running")),
    ("is lost: published, 0", lambda seen: setattr(seen.runs[1], "publications", 0)),
    ("has 2 publications", lambda seen: setattr(seen.runs[1], "publications", 2)),
    ("'published', 'published'", lambda seen: seen.runs[1].audit_actions.append("published")),
    ("but has [0, 2]", lambda seen: seen.runs[1].events.remove(1)),
    ("findings[0].effect is 0.26", lambda seen: seen.runs[1].result["findings"][0].update(effect=0.26)),
    ("usage.executions is 10", lambda seen: seen.runs[1].result["usage"].update(executions=10)),
    ("signature.by is 'kim'", lambda seen: seen.runs[1].result["signature"].update(by="kim")),
    ("none of the model's", lambda seen: seen.runs[0].result.update(stages=[])),
    ("no client was given it", lambda seen: seen.stored_runs.append("twin")),
    ("audit chain of acme", lambda seen: seen.audit_faults.update(acme="entry 3 was changed")),
    ("no fault explains", lambda seen: seen.ledger.append(copy.copy(seen.ledger[0]))),
    ("no fault explains", lambda seen: seen.ledger.append(copy.copy(seen.ledger[1]))),
    ("no fault explains", lambda seen: setattr(seen.faults[0], "target", "eda-1")),
    ("no fault explains", lambda seen: setattr(seen.ledger[1], "at", 50)),
    ("charged for 2 calls", lambda seen: seen.ledger.append(replace(seen.ledger[2], call="c"))),
    ("but the ledger has (1, 200000)", lambda seen: seen.runs[0].result["usage"].update(llm_calls=2)),
    ("is ok at 400000", lambda seen: setattr(seen.ledger[2], "nanodollars", 400_000)),
    ("is sent at 0", lambda seen: setattr(seen.ledger[1], "nanodollars", 0)),
    ("match no request", lambda seen: setattr(seen, "answered", [(100, 10), (101, 10)])),
    ("are not in the ledger", lambda seen: seen.answered.append((100, 10))),
    ("the provider dropped 0", lambda seen: setattr(seen.ledger[1], "outcome", "lost")),
    ("account of tenant acme", lambda seen: setattr(seen.accounts[3], "tokens", 719)),
    ("account of run calm", lambda seen: seen.accounts.pop(0)),
    ("still in the outbox", lambda seen: setattr(seen, "outbox", 1)),
    ("gave 500", lambda seen: seen.mishaps.append("GET runs gave 500")),
]


def test_a_sound_observation_passes() -> None:
    assert violations(sound()) == []


@pytest.mark.parametrize(("complaint", "tamper"), TAMPERINGS, ids=[complaint for complaint, _ in TAMPERINGS])
def test_a_tampered_observation_fails(complaint: str, tamper: Callable[[Observation], object]) -> None:
    seen = sound()
    tamper(seen)
    assert any(complaint in violation for violation in violations(seen)), violations(seen)


def test_the_last_line_counts_what_went_wrong() -> None:
    seen = sound()
    seen.runs[1].status, seen.runs[1].publications = "failed", 2
    *_, last = verdict(seen, violations(seen))
    assert last == "1 faults (1 with runs in flight), 1 runs, 1 lost, 1 published twice, 1 violations"
