"""Runs, each taken from upload to publication as a user would."""

import itertools
import json
import threading
import time
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from .cases import Case
from .client import ApiError, Client

POLL_SECONDS = 0.5


@dataclass
class Accepted:
    id: str
    case: Case
    client: Client
    is_reference: bool
    has_ended: bool = False


class Workload:
    def __init__(self, clients: Sequence[Client], cases: Sequence[Case], model: str) -> None:
        self._clients, self._cases, self._model = clients, cases, model
        self.accepted: list[Accepted] = []
        self.refusals: list[str] = []
        self._lanes: list[threading.Thread] = []
        self._closed = threading.Event()

    def in_flight(self) -> int:
        return sum(not run.has_ended for run in self.accepted)

    def start_references(self) -> None:
        for case in self._cases:
            self._start_lane(self._clients[0], [case], is_reference=True)

    def start_stream(self, lanes: int) -> None:
        """Each lane starts a run as soon as its last has ended, until the stream is closed."""
        for lane in range(lanes):
            cases = itertools.islice(itertools.cycle(self._cases), lane, None)
            until_closed = itertools.takewhile(lambda _: not self._closed.is_set(), cases)
            self._start_lane(self._clients[lane % len(self._clients)], until_closed, is_reference=False)

    def close(self) -> None:
        self._closed.set()

    def wait(self, seconds: float) -> None:
        deadline = time.monotonic() + seconds
        for lane in self._lanes:
            lane.join(max(0, deadline - time.monotonic()))

    def _start_lane(self, client: Client, cases: Iterable[Case], is_reference: bool) -> None:
        def work() -> None:
            for case in cases:
                try:
                    self._follow(self._submit(client, case, is_reference))
                except ApiError as error:
                    self.refusals.append(str(error))
                    time.sleep(POLL_SECONDS)

        self._lanes.append(threading.Thread(target=work, daemon=True))
        self._lanes[-1].start()

    def _submit(self, client: Client, case: Case, is_reference: bool) -> Accepted:
        request = {
            "dataset": client.create("datasets?name=table.csv", case.table),
            "goal": case.goal,
            "model": self._model if case.uses_model else "none",
            "options": {"time_budget_seconds": 1},
        }
        run = Accepted(client.create("runs", json.dumps(request).encode()), case, client, is_reference)
        self.accepted.append(run)
        return run

    def _follow(self, run: Accepted) -> None:
        # A decision is sent once it is accepted and never again, so that one that is lost shows.
        has_approved = False
        try:
            while (view := run.client.get(f"runs/{run.id}"))["status"] in ("running", "awaiting_approval"):
                if view["status"] == "awaiting_approval" and not has_approved:
                    run.client.post(f"runs/{run.id}/approve", {"subject": view["waiting_on"]})
                    has_approved = True
                time.sleep(POLL_SECONDS)
        finally:
            run.has_ended = True
