"""Which faults happen when. A plan depends only on its seed and size."""

import random
from dataclasses import dataclass
from enum import StrEnum


class Kind(StrEnum):
    KILL_SERVICE = "kill a service"
    PAUSE_WORKER = "pause a worker"
    KILL_NATS = "kill a NATS node"
    WIPE_JETSTREAM = "wipe JetStream"
    KILL_POSTGRES = "kill PostgreSQL"
    PAUSE_S3 = "pause S3"
    KILL_S3 = "kill S3"
    PROVIDER_500 = "provider: 500"
    PROVIDER_429 = "provider: 429"
    PROVIDER_DROP = "provider: drop"


PROVIDER_FAULTS = (Kind.PROVIDER_500, Kind.PROVIDER_429, Kind.PROVIDER_DROP)
WORKERS = ("planning", "cleaning", "eda", "modeling", "interpretation", "llm-gateway", "sandbox-pool")
SERVICES = (*WORKERS, "api", "orchestrator", "approval", "analyst", "library")
NATS_NODES = ("nats-1", "nats-2", "nats-3")
# In every plan: each kind, and a kill of each service.
ESSENTIALS = (*Kind, *[Kind.KILL_SERVICE] * (len(SERVICES) - 1))

# Each kind's share of a plan, and the least and most seconds until it is healed.
MIX = {
    Kind.KILL_SERVICE: (130, 0, 4),
    # Past the ack wait (10 s), the lease (9 s) and the orchestrator's deadline for a silent worker (30 s).
    Kind.PAUSE_WORKER: (12, 33, 38),
    Kind.KILL_NATS: (14, 1, 8),
    Kind.WIPE_JETSTREAM: (4, 0, 0),
    Kind.KILL_POSTGRES: (9, 0, 6),
    Kind.PAUSE_S3: (6, 3, 10),
    Kind.KILL_S3: (4, 1, 5),
    Kind.PROVIDER_500: (7, 0, 0),
    Kind.PROVIDER_429: (7, 0, 0),
    Kind.PROVIDER_DROP: (7, 0, 0),
}


@dataclass(frozen=True)
class Fault:
    at: float
    kind: Kind
    seconds: float
    # The processes that it may hit, in order of preference.
    targets: tuple[str, ...]


def make_plan(seed: int, count: int, seconds_between: float) -> list[Fault]:
    chance = random.Random(seed)
    kinds = [
        *ESSENTIALS,
        *chance.choices(list(MIX), [share for share, _, _ in MIX.values()], k=count - len(ESSENTIALS)),
    ]
    chance.shuffle(kinds)
    span = count * seconds_between
    to_kill: list[str] = []

    def replicas(*services: str) -> tuple[str, ...]:
        return tuple(f"{service}-{number}" for service in services for number in chance.sample((1, 2), 2))

    def targets(kind: Kind) -> tuple[str, ...]:
        match kind:
            case Kind.KILL_SERVICE:
                if not to_kill:
                    to_kill.extend(chance.sample(SERVICES, len(SERVICES)))
                return replicas(to_kill.pop())
            case Kind.PAUSE_WORKER:
                return replicas(*chance.sample(WORKERS, len(WORKERS)))
            case Kind.KILL_NATS | Kind.WIPE_JETSTREAM:
                return tuple(chance.sample(NATS_NODES, len(NATS_NODES)))
            case Kind.KILL_POSTGRES:
                return ("postgres",)
            case Kind.PAUSE_S3 | Kind.KILL_S3:
                return ("s3",)
            case _:
                return ()

    faults = []
    for place, kind in enumerate(kinds):
        seconds = chance.uniform(*MIX[kind][1:])
        # A long fault near the end is brought forward, so that others overlap it and the run does not wait for it.
        at = max(0.0, min((place + chance.random()) * seconds_between, span - seconds))
        faults.append(Fault(round(at, 2), kind, round(seconds, 2), targets(kind)))
    return sorted(faults, key=lambda fault: fault.at)
