"""What a fault run saw: plain data, which is all that the checks read."""

from dataclasses import dataclass
from typing import Any

from .plan import Kind


@dataclass
class Injected:
    kind: Kind
    target: str
    # In seconds since 1970.
    began: float
    healed: float
    runs_in_flight: int
    # A replica that held a message, or a request that was failed. Unknown, so false, for the API and the servers.
    hit_work: bool


@dataclass
class Run:
    id: str
    tenant: str
    case: str
    uses_model: bool
    is_reference: bool
    status: str
    result: dict[str, Any]
    last_event: int
    events: list[int]
    publications: int
    audit_actions: list[str]


@dataclass
class Charge:
    """A row of the ledger: one request to the provider."""

    tenant: str
    run: str
    call: str
    at: float
    outcome: str
    nanodollars: int
    tokens: int
    input_tokens: int | None
    output_tokens: int | None


@dataclass
class Account:
    id: str
    nanodollars: int
    tokens: int
    calls: int


@dataclass
class Observation:
    faults: list[Injected]
    runs: list[Run]
    # The ids that the database has for these tenants.
    stored_runs: list[str]
    # By tenant, for each chain that does not check.
    audit_faults: dict[str, str]
    ledger: list[Charge]
    accounts: list[Account]
    # Dollars for a million tokens, in and out.
    prices: tuple[float, float]
    # The provider's own record: tokens in and out of what it answered, and how many connections it dropped.
    answered: list[tuple[int, int]]
    dropped: int
    outbox: int
    dead_letters: list[str]
    client_retries: int
    # Answers that a client should never get, and processes that ended by themselves or did not come back.
    mishaps: list[str]
