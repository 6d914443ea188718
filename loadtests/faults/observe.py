"""Reads the API and the database once the faults are healed."""

import time
from collections import Counter
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor

from .client import ApiError, Client
from .cluster import Cluster, ClusterError
from .injector import Injector
from .observation import Account, Charge, Observation, Run
from .provider import Provider
from .workload import Accepted, Workload

OUTBOX_PATIENCE_SECONDS = 15


def observe(
    cluster: Cluster, clients: Sequence[Client], workload: Workload, injector: Injector, provider: Provider
) -> Observation:
    mishaps = [*injector.mishaps, *workload.refusals]
    try:
        cluster.do("await")
    except ClusterError as error:
        mishaps.append(str(error))
    tenants = ", ".join(f"'{client.tenant}'" for client in clients)
    ours = f"WHERE tenant IN ({tenants})"
    publications = Counter(row["run"] for row in cluster.rows(f"SELECT run FROM publications {ours}"))
    with ThreadPoolExecutor(16) as pool:
        runs = list(pool.map(lambda run: observe_run(run, publications[run.id]), workload.accepted))
    chains = {client.tenant: client.get("audit/check") for client in clients}
    ledger = cluster.rows(
        "SELECT tenant, run, call, at / 1000.0 AS at, outcome, round(cost_usd * 1e9)::bigint AS nanodollars, "
        f"charged_tokens AS tokens, input_tokens, output_tokens FROM ledger {ours} ORDER BY id"
    )
    accounts = cluster.rows(
        f"SELECT id, nanodollars, tokens, calls FROM accounts WHERE split_part(id, '/', 1) IN ({tenants})"
    )
    return Observation(
        faults=sorted(injector.injected, key=lambda fault: fault.began),
        runs=runs,
        stored_runs=[row["id"] for row in cluster.rows(f"SELECT id FROM runs {ours}")],
        audit_faults={tenant: chain["fault"] for tenant, chain in chains.items() if not chain["intact"]},
        ledger=[Charge(**row) for row in ledger],
        accounts=[Account(**row) for row in accounts],
        prices=cluster.prices,
        answered=list(provider.answered),
        dropped=provider.dropped,
        outbox=settled_outbox(cluster),
        dead_letters=cluster.logged_dead_letters(),
        client_retries=sum(client.retries for client in clients),
        mishaps=mishaps + [error for client in clients for error in client.server_errors],
    )


def observe_run(accepted: Accepted, publications: int) -> Run:
    client, case, path = accepted.client, accepted.case, f"runs/{accepted.id}"
    run = Run(accepted.id, client.tenant, case.name, case.uses_model, accepted.is_reference, "", {}, 0, [], 0, [])
    run.publications = publications
    try:
        view = client.get(path)
        run.status, run.last_event, run.result = view["status"], view["sequence"], client.get(f"{path}/result")
        run.audit_actions = [entry["action"] for entry in client.get(f"{path}/audit")["items"]]
        run.events = client.event_numbers(run.id) if run.status == "published" else []
    except ApiError as error:
        run.status = f"unreadable ({error})"
    return run


def settled_outbox(cluster: Cluster) -> int:
    deadline = time.monotonic() + OUTBOX_PATIENCE_SECONDS
    while (waiting := len(cluster.rows("SELECT id FROM outbox"))) and time.monotonic() < deadline:
        time.sleep(0.5)
    return waiting
