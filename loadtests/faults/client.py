"""One tenant's user, who tries again whenever the API's documentation says that this is safe."""

import json
import time
import uuid
from typing import Any

from . import loopback

SAFE_TO_RETRY = (loopback.NO_ANSWER, 429, 502, 503)


class ApiError(Exception):
    pass


class Client:
    def __init__(self, server: str, tenant: str, key: str) -> None:
        self.tenant, self._server, self._key = tenant, server, key
        self.patience_seconds = 150
        self.retries = 0
        # A 500 is tried again too, so that the run goes on, but it is held against the deployment.
        self.server_errors: list[str] = []

    def get(self, path: str) -> Any:
        return json.loads(self._send("GET", path))

    def post(self, path: str, document: dict[str, Any]) -> Any:
        return json.loads(self._send("POST", path, json.dumps(document).encode()))

    def create(self, path: str, body: bytes) -> str:
        return str(json.loads(self._send("POST", path, body, {"Idempotency-Key": str(uuid.uuid4())}))["id"])

    def event_numbers(self, run: str) -> list[int]:
        """Of a run that has ended: only then does the stream."""
        lines = self._send("GET", f"runs/{run}/events").decode().splitlines()
        return [int(line.removeprefix("id:")) for line in lines if line.startswith("id:")]

    def _send(self, method: str, path: str, body: bytes | None = None, headers: dict[str, str] | None = None) -> bytes:
        headers = {"Authorization": f"Bearer {self._key}", **(headers or {})}
        deadline = time.monotonic() + self.patience_seconds
        while True:
            status, reply = loopback.send(method, f"{self._server}/v1/{path}", body, headers)
            if 200 <= status < 300:
                return reply
            problem = f"{method} {path} gave {status} at {time.strftime('%X', time.gmtime())}: {reply.decode()}"
            if status not in (*SAFE_TO_RETRY, 500) or time.monotonic() > deadline:
                raise ApiError(problem)
            if status == 500:
                self.server_errors.append(problem)
            self.retries += 1
            time.sleep(0.5)
