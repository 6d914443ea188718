"""An OpenAI-compatible provider whose reply depends only on the request, and which fails on demand."""

import json
import threading
import time
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

from .plan import Kind

# Long enough for a crash to find calls in flight.
THINKING_SECONDS = 0.4
# The gateway sends a call three times, and the playbook takes over if all fail. Runs of one table send the same
# prompts, so it is each prompt that is failed at most twice, in a time that no call outlasts.
MOST_FAILURES = 2
FAILURE_MEMORY_SECONDS = 90


def agreeable_reply(task: dict[str, Any]) -> Any:
    """What a model that agrees with the playbook would say, with its own mark on the code."""
    if isinstance(code := task.get("playbook_code"), str):
        return {"code": f"# Written by the scripted model.\n{code}"}
    return {"faults": []} if task.get("playbook_design") is None else task["playbook_design"]


@dataclass
class Failure:
    kind: Kind
    served: threading.Event = field(default_factory=threading.Event)


class Provider(ThreadingHTTPServer):
    request_queue_size = 64

    def __init__(self, port: int) -> None:
        super().__init__(("127.0.0.1", port), Exchange)
        # The tokens in and out of each request that was answered. They differ by prompt, and the ledger has them too.
        self.answered: list[tuple[int, int]] = []
        self.dropped = 0
        self.silent_until = 0.0
        self._lock = threading.Lock()
        self._due: list[Failure] = []
        self._failed_at: defaultdict[bytes, list[float]] = defaultdict(list)
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def stall(self, seconds: float) -> None:
        self.silent_until = time.monotonic() + seconds

    def fail(self, kind: Kind, patience: float) -> bool:
        """Fails the next requests, and says whether any came in time."""
        failures = [Failure(kind) for _ in range(MOST_FAILURES)]
        with self._lock:
            self._due += failures
        if failures[0].served.wait(patience):
            failures[-1].served.wait(2)
        with self._lock:
            self._due = [due for due in self._due if all(due is not failure for failure in failures)]
        return failures[0].served.is_set()

    def failure_for(self, request: bytes) -> Kind | None:
        with self._lock:
            now = time.monotonic()
            recent = sum(now - at < FAILURE_MEMORY_SECONDS for at in self._failed_at[request])
            if not self._due or recent >= MOST_FAILURES:
                return None
            self._failed_at[request].append(now)
            failure = self._due.pop(0)
            self.dropped += failure.kind == Kind.PROVIDER_DROP
            failure.served.set()
            return failure.kind


class Exchange(BaseHTTPRequestHandler):
    server: Provider

    def do_POST(self) -> None:
        # The gateway may be killed at any point of the exchange.
        with suppress(ConnectionError):
            length = int(self.headers["Content-Length"])
            if len(request := self.rfile.read(length)) < length:
                return
            match self.server.failure_for(request):
                case None:
                    self.answer(request)
                case Kind.PROVIDER_500:
                    self.reply(500, {"error": {"message": "The server had an error."}})
                case Kind.PROVIDER_429:
                    self.reply(429, {"error": {"message": "Too many requests."}})
                case _:
                    self.close_connection = True

    def answer(self, request: bytes) -> None:
        text = json.dumps(agreeable_reply(json.loads(json.loads(request)["messages"][1]["content"])))
        tokens_in, tokens_out = len(request) // 4, len(text) // 4
        time.sleep(THINKING_SECONDS)
        time.sleep(max(0, self.server.silent_until - time.monotonic()))
        choice = {"finish_reason": "stop", "message": {"role": "assistant", "content": text}}
        self.reply(200, {"choices": [choice], "usage": {"prompt_tokens": tokens_in, "completion_tokens": tokens_out}})
        self.server.answered.append((tokens_in, tokens_out))

    def reply(self, status: int, document: dict[str, Any]) -> None:
        body = json.dumps(document).encode()
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        if status == 429:
            self.send_header("Retry-After", "1")
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, format: str, *args: Any) -> None:
        pass
