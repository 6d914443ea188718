"""An empty Python job behind both walls, from its request on NATS to its reply: lease, fork, confinement and record.

Run from the repository's root: python3 loadtests/jobs.py target/release/assay [JOBS]
"""

import sys
import time

from stack import spread, started
from wire import Connection, envelope, token

WARM_UP = 10
LIMITS = {"wall_seconds": 300, "cpu_seconds": 300, "memory_mb": 4096, "disk_mb": 1024, "processes": 64}


def main(assay: str, jobs: int) -> None:
    with started(assay) as stack:
        stack.serve("sandbox-pool")
        limits = LIMITS | {"output_mb": 512, "log_kb": 64}
        job = {
            "code": stack.store("bench", "pass"),
            "inputs": {},
            "outputs": [],
            "limits": limits,
            "trust": "untrusted",
        }
        connection, times = Connection(stack.broker, "assay.reply.jobs.bench.*"), []
        for _ in range(WARM_UP + jobs):
            request, start = envelope("bench", "bench", job, token(64)), time.perf_counter()
            connection.publish("assay.work.jobs", request)
            reply = connection.receive().body
            times.append(1000 * (time.perf_counter() - start))
            if b"failure\xc0" not in reply:
                sys.exit(f"the job failed: {reply!r}")
        print(f"the first job, which starts the warm parent: {times[0]:.0f} ms")
        print(f"an empty job, each sent as the last one ends: {spread(times[WARM_UP:])}")


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    main(sys.argv[1], int(sys.argv[2]) if len(sys.argv) > 2 else 300)
