"""HTTP to this machine, and to nowhere else. It uses no proxy and follows no redirect."""

import http.client
import re
from contextlib import closing

NO_ANSWER = 0


def port_of(url: str) -> int:
    match = re.fullmatch(r"http://127\.0\.0\.1:(\d+)(/.*)?", url)
    if not match:
        raise ValueError(f"{url} is not an HTTP address on 127.0.0.1")
    return int(match[1])


def send(
    method: str, url: str, body: bytes | None = None, headers: dict[str, str] | None = None, timeout: float = 30
) -> tuple[int, bytes]:
    port = port_of(url)
    with closing(http.client.HTTPConnection("127.0.0.1", port, timeout=timeout)) as connection:
        try:
            connection.request(method, "/" + url.split("/", 3)[3], body, headers or {})
            response = connection.getresponse()
            return response.status, response.read()
        except (OSError, http.client.HTTPException) as error:
            return NO_ANSWER, repr(error).encode()
