"""Carries out a plan: each fault is injected at its time, and healed."""

import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

from .cluster import Cluster, ClusterError
from .observation import Injected
from .plan import PROVIDER_FAULTS, Fault, Kind
from .provider import Provider

# How long a fault waits for a replica with work in hand, or for a request to fail.
KILL_PATIENCE_SECONDS = 6
PAUSE_PATIENCE_SECONDS = 16
# Only a call in flight puts the ledger to the test.
GATEWAY_PATIENCE_SECONDS = 45
PROVIDER_PATIENCE_SECONDS = 120
LOOK_SECONDS = 0.2


def patience(fault: Fault) -> float:
    match fault.kind, fault.targets[0].rpartition("-")[0]:
        case Kind.PAUSE_WORKER, _:
            return PAUSE_PATIENCE_SECONDS
        case Kind.KILL_SERVICE, "llm-gateway":
            return GATEWAY_PATIENCE_SECONDS
        # The API takes no messages, runs send the analyst none, and a lookup is over too soon to be caught.
        case Kind.KILL_SERVICE, service if service not in ("api", "analyst", "library"):
            return KILL_PATIENCE_SECONDS
        case _:
            return 0


class Injector:
    def __init__(self, cluster: Cluster, provider: Provider, runs_in_flight: Callable[[], int]) -> None:
        self._cluster, self._provider, self._runs_in_flight = cluster, provider, runs_in_flight
        self.injected: list[Injected] = []
        self.mishaps: list[str] = []
        # A process is under one fault at a time, until it is ready again.
        self._held: set[str] = set()
        self._released = threading.Condition()
        self._threads: list[threading.Thread] = []
        self._begun = threading.Semaphore(0)

    def inject(self, plan: Sequence[Fault]) -> None:
        """Returns when the last fault has begun."""
        started = time.monotonic()
        for fault in plan:
            time.sleep(max(0, started + fault.at - time.monotonic()))
            # Not a daemon: after an interrupt it must still heal what it broke.
            self._threads.append(threading.Thread(target=self._carry_out, args=[fault]))
            self._threads[-1].start()
        for _ in plan:
            self._begun.acquire()

    def await_healing(self) -> None:
        for thread in self._threads:
            thread.join()

    def _carry_out(self, fault: Fault) -> None:
        if fault.kind in PROVIDER_FAULTS:
            if self._provider.fail(fault.kind, PROVIDER_PATIENCE_SECONDS):
                self.injected.append(Injected(fault.kind, "", time.time(), time.time(), self._runs_in_flight(), True))
            else:
                self.mishaps.append(f"no request reached the provider for {PROVIDER_PATIENCE_SECONDS} s")
            self._begun.release()
            return
        with self._choose(fault) as (names, is_busy):
            began, runs = time.time(), self._runs_in_flight()
            self._begun.release()
            try:
                self._break_and_heal(fault, names)
            except ClusterError as error:
                self.mishaps.append(f"{fault.kind}: {error}")
                self._cluster.do("start", *names)
            else:
                self.injected.append(Injected(fault.kind, " ".join(names), began, time.time(), runs, is_busy))

    def _break_and_heal(self, fault: Fault, names: Sequence[str]) -> None:
        if fault.kind == Kind.WIPE_JETSTREAM:
            self._cluster.do("wipe-jetstream")
        elif fault.kind in (Kind.PAUSE_WORKER, Kind.PAUSE_S3):
            self._cluster.do("kill", *names, "STOP")
            time.sleep(fault.seconds)
            self._cluster.do("kill", *names, "CONT")
        else:
            self._cluster.do("kill", *names)
            time.sleep(fault.seconds)
            self._cluster.do("start", *names)
        self._cluster.do("await", *names)

    @contextmanager
    def _choose(self, fault: Fault) -> Iterator[tuple[Sequence[str], bool]]:
        busy = self._find_busy(fault)
        choices: Sequence[Sequence[str]] = [[name] for name in (*busy, *fault.targets)]
        if fault.kind == Kind.WIPE_JETSTREAM:
            choices = [fault.targets]
        with self._released:
            while not (names := next((choice for choice in choices if self._held.isdisjoint(choice)), None)):
                self._released.wait()
            self._held.update(names)
        try:
            yield names, names[0] in busy
        finally:
            with self._released:
                self._held.difference_update(names)
                self._released.notify_all()

    def _find_busy(self, fault: Fault) -> list[str]:
        """The first service's replicas have half of the time to themselves."""
        started, seconds = time.monotonic(), patience(fault)
        while (waited := time.monotonic() - started) < seconds:
            for name in fault.targets[: 2 if waited < seconds / 2 else None]:
                if name not in self._held and self._cluster.is_busy(name):
                    if name.startswith("llm-gateway"):
                        # Its call must still be in flight when the signal lands.
                        self._provider.stall(1.5)
                    return [name]
            time.sleep(LOOK_SECONDS)
        return []
