"""The orchestrator's durable step, from a stage's result on NATS to the delivery of the next task.

Run from the repository's root: python3 loadtests/steps.py target/release/assay [WAITING_RUNS]

This script plays the stage workers, which do no work. Like real ones they pull each task, report its pickup and wait
for the answer, then send a result that names new artifacts. With WAITING_RUNS, it then parks that many runs at
sign-off with the real approval service, and measures again.
"""

import itertools
import json
import sys
import time
from collections.abc import Iterator
from typing import Any

from stack import Stack, spread, started
from wire import Connection, envelope, field, packed, token

STAGES = ("profile", "plan", "clean", "explore", "model", "interpret")
ARTIFACTS_IN_A_RESULT = 10
DIGEST = token(64)
IDLE_SECONDS = 10


def result(stage: str) -> dict[str, object]:
    lineage = [
        {"digest": token(64), "kind": "output", "label": stage, "parents": [DIGEST]}
        for _ in range(ARTIFACTS_IN_A_RESULT)
    ]
    report = {"stage": stage, "attempt": 1, "outcome": {"type": "passed", "output": DIGEST}, "proposer": "playbook"}
    usage = {"llm_calls": 0, "executions": 1, "cost_usd": 0}
    return {"type": "finished", "report": report | {"journal": DIGEST, "usage": usage, "lineage": packed(lineage)}}


class Workers:
    def __init__(self, broker: str) -> None:
        self.connection = Connection(broker, "assay.reply.>", "bench.>")
        for stage in STAGES:
            config = {"durable_name": stage, "filter_subject": f"assay.work.{stage}", "ack_policy": "explicit"}
            self.ask(f"CONSUMER.DURABLE.CREATE.ASSAY_WORK.{stage}", {"stream_name": "ASSAY_WORK", "config": config})
            self.pull(stage)

    def ask(self, subject: str, request: object) -> dict[str, Any]:
        self.connection.publish(f"$JS.API.{subject}", json.dumps(request).encode(), "bench.api")
        while (message := self.connection.receive()).subject != "bench.api":
            if message.subject.startswith("assay.work."):
                sys.exit("a task arrived that no run should have had")
        answer: dict[str, Any] = json.loads(message.body)
        return sys.exit(str(answer)) if "error" in answer else answer

    def messages_held(self) -> int:
        return int(self.ask("STREAM.INFO.ASSAY_WORK", {})["state"]["messages"])

    def pull(self, stage: str) -> None:
        self.connection.publish(f"$JS.API.CONSUMER.MSG.NEXT.ASSAY_WORK.{stage}", b"1", "bench.task")

    def send(self, queue: str, tenant: str, run: str, payload: object, call: str | None = None) -> None:
        self.connection.publish(f"assay.work.{queue}", envelope(tenant, run, payload, call), "bench.stored")

    def carry(self, runs: int, at_once: int, tenants: int, options: dict[str, object]) -> tuple[list[float], float]:
        """Each step's milliseconds, and stages finished in a second."""
        submission = {"type": "submit", "spec": DIGEST, "datasets": [], "again": False, "stage_seconds": 3600} | options
        unsent: Iterator[int] = iter(range(runs))
        in_hand: dict[str, tuple[str, str, str, str]] = {}
        finished_at: dict[str, float] = {}
        times, stages, start = [], 0, time.perf_counter()

        def submit(count: int) -> None:
            for number in itertools.islice(unsent, count):
                self.send("commands", f"tenant-{number % tenants}", token(32), submission)

        submit(at_once)
        while runs:
            subject, reply_to, body = self.connection.receive()
            if subject.startswith("assay.work."):
                stage, tenant, run = subject.rpartition(".")[2], field(body, "tenant"), field(body, "run")
                if run in finished_at:
                    times.append(1000 * (time.perf_counter() - finished_at.pop(run)))
                in_hand[call := token(64)] = (stage, tenant, run, reply_to)
                self.send(
                    "signals", tenant, run, {"type": "working", "stage": stage, "attempt": 1, "version": DIGEST}, call
                )
                self.pull(stage)
            elif task := in_hand.pop(subject.rpartition(".")[2], None):
                stage, tenant, run, acknowledgement = task
                if b"accepted" not in body:
                    sys.exit(f"the pickup of {stage} was refused")
                report, finished_at[run] = result(stage), time.perf_counter()
                self.send("signals", tenant, run, report)
                self.connection.publish(acknowledgement)
                stages += 1
                if stage == STAGES[-1]:
                    runs -= 1
                    submit(1)
        rate = stages / (time.perf_counter() - start)
        while self.messages_held():
            time.sleep(0.05)
        return times, rate


def measure(workers: Workers) -> None:
    whole: dict[str, object] = {"stop_after": STAGES[-1]}
    print(f"a step, one run at a time: {spread(workers.carry(100, 1, 1, whole)[0])}")
    for what, at_once, tenants in [
        ("16 runs of 4 tenants", 16, 4),
        ("64 runs of 8 tenants, who must take turns", 64, 8),
    ]:
        print(f"{what}: {workers.carry(500, at_once, tenants, whole)[1]:.0f} steps a second")


def idle_share(stack: Stack) -> str:
    before = stack.cpu_seconds()
    time.sleep(IDLE_SECONDS)
    return f"{(stack.cpu_seconds() - before) / IDLE_SECONDS:.1%} of a core"


def park(stack: Stack, workers: Workers, runs: int) -> None:
    print(f"idle, with no run waiting: {idle_share(stack)}")
    workers.carry(runs, 16, 4, {})
    for tenant in range(4):
        workers.send("commands", f"tenant-{tenant}", "none", {"type": "list", "limit": 100}, token(64))
        while not (reply := workers.connection.receive()).subject.startswith("assay.reply.commands."):
            pass
        if reply.body.count(b"awaiting_approval") != min(100, runs // 4):
            sys.exit("the newest runs are not all waiting for approval")
    print(f"idle, with {runs} waiting: {idle_share(stack)}, and {workers.messages_held()} messages queued or in hand")


def main(assay: str, waiting: int) -> None:
    with started(assay) as stack:
        stack.serve("orchestrator")
        stack.serve("approval")
        workers = Workers(stack.broker)
        workers.carry(20, 4, 1, {"stop_after": STAGES[-1]})
        measure(workers)
        if waiting:
            park(stack, workers, waiting)
            measure(workers)


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    main(sys.argv[1], int(sys.argv[2]) if len(sys.argv) > 2 else 0)
