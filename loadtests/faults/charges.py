"""Whether each call was charged once, by the ledger, the accounts and the provider's own record."""

from collections import Counter, defaultdict
from collections.abc import Iterator

from .observation import Account, Charge, Injected, Observation
from .plan import Kind

SETTLED = "ok"
# The gateway never recorded an answer, so the reservation counts as spent.
UNSETTLED = ("reserved", "sent")
REFUSED = "busy"
DROPPED = "lost"
# From a request's reservation to its stored reply, on a busy machine.
FLIGHT_SECONDS = 5


def interrupts_calls(fault: Injected) -> bool:
    """The gateway itself, or where it records a reply."""
    return fault.target.startswith("llm-gateway") or fault.kind in (Kind.KILL_POSTGRES, Kind.KILL_S3)


def requests_by_call(seen: Observation) -> list[list[Charge]]:
    """Without the requests that the provider failed, which are rightly sent again."""
    calls = defaultdict(list)
    for charge in seen.ledger:
        if charge.outcome == SETTLED or charge.outcome in UNSETTLED:
            calls[charge.call].append(charge)
    return list(calls.values())


def interruptions(requests: list[Charge]) -> int:
    """All but one settled request."""
    return len(requests) - any(request.outcome == SETTLED for request in requests)


def explained(requests: list[Charge], faults: list[Injected]) -> int:
    """How many of a call's requests were in flight at a fault, if each fault accounts for only one."""
    unused = sorted(filter(interrupts_calls, faults), key=lambda fault: fault.healed)
    count = 0
    for request in sorted(requests, key=lambda request: request.at):
        for fault in unused:
            if fault.began - FLIGHT_SECONDS <= request.at <= fault.healed + FLIGHT_SECONDS:
                unused.remove(fault)
                count += 1
                break
    return count


def check_charges(seen: Observation) -> Iterator[str]:
    for requests in requests_by_call(seen):
        if interruptions(requests) > explained(requests, seen.faults):
            outcomes = ", ".join(f"{request.outcome} at {request.at}" for request in requests)
            yield f"call {requests[0].call} of run {requests[0].run} has charges that no fault explains: {outcomes}"
    yield from check_each_run(seen)
    yield from check_prices(seen)
    yield from check_against_provider(seen)
    yield from check_accounts(seen)


def check_each_run(seen: Observation) -> Iterator[str]:
    calls = Counter(requests[0].run for requests in requests_by_call(seen))
    interrupted = {requests[0].run for requests in requests_by_call(seen) if interruptions(requests)}
    expected = {run.case: calls[run.id] for run in seen.runs if run.is_reference}
    for run in (run for run in seen.runs if run.status == "published"):
        if calls[run.id] != expected[run.case] or run.uses_model != bool(calls[run.id]):
            yield f"run {run.id} was charged for {calls[run.id]} calls, and an undisturbed one for {expected[run.case]}"
        rows = [charge for charge in seen.ledger if charge.run == run.id]
        charged = (len(rows), sum(charge.nanodollars for charge in rows))
        reported = (run.result["usage"]["llm_calls"], round(run.result["usage"]["cost_usd"] * 1e9))
        # A gateway that wakes from a pause settles after the run has had its answer from another.
        if reported != charged and run.id not in interrupted:
            yield f"run {run.id} reports {reported} requests and nanodollars, but the ledger has {charged}"


def check_prices(seen: Observation) -> Iterator[str]:
    for charge in seen.ledger:
        due = round(1000 * (seen.prices[0] * (charge.input_tokens or 0) + seen.prices[1] * (charge.output_tokens or 0)))
        if charge.outcome in (SETTLED, REFUSED):
            is_right = charge.nanodollars == due
        else:
            is_right = charge.outcome in (DROPPED, *UNSETTLED) and charge.nanodollars > 0
        if not is_right:
            yield f"call {charge.call} of run {charge.run} is {charge.outcome} at {charge.nanodollars} nanodollars"


def check_against_provider(seen: Observation) -> Iterator[str]:
    outcomes = Counter(charge.outcome for charge in seen.ledger)
    settled = Counter((row.input_tokens, row.output_tokens) for row in seen.ledger if row.outcome == SETTLED)
    if invented := (settled - Counter(seen.answered)).total():
        yield f"{invented} settled charges match no request that the provider answered"
    if (unpaid := len(seen.answered) - sum(outcomes[outcome] for outcome in (SETTLED, *UNSETTLED))) > 0:
        yield f"{unpaid} requests that the provider answered are not in the ledger"
    if outcomes[DROPPED] > seen.dropped:
        yield f"{outcomes[DROPPED]} answers are charged as lost, but the provider dropped {seen.dropped}"


def check_accounts(seen: Observation) -> Iterator[str]:
    """Ids are TENANT/run/RUN, TENANT/MONTH/USER and TENANT/MONTH. A tenant has one user, but may see two months."""
    totals: defaultdict[str, Counter[str]] = defaultdict(Counter)
    sums: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for account in seen.accounts:
        totals[holder_of(account)].update(nanodollars=account.nanodollars, tokens=account.tokens, calls=account.calls)
    for charge in seen.ledger:
        for holder in (f"run {charge.run}", f"the user of {charge.tenant}", f"tenant {charge.tenant}"):
            sums[holder].update(nanodollars=charge.nanodollars, tokens=charge.tokens, calls=1)
    for holder in sorted(totals.keys() | sums.keys()):
        if totals[holder] != sums[holder]:
            yield f"the account of {holder} has {dict(totals[holder])}, but the ledger {dict(sums[holder])}"


def holder_of(account: Account) -> str:
    match account.id.split("/"):
        case [_, "run", run]:
            return f"run {run}"
        case [tenant, _, _]:
            return f"the user of {tenant}"
        case parts:
            return f"tenant {parts[0]}"
