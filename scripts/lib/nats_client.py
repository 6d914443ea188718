"""Sends the lines on standard input to a NATS server, and prints its answers until it has handled them all.

Usage: nats_client.py URL [CA]. Without a CA it speaks plain text. It exits with 1 if the server hangs up.
"""

import json
import socket
import ssl
import sys
from urllib.parse import urlsplit


def main(address: str, ca: str | None = None) -> int:
    url = urlsplit(address.split(",")[0])
    connection = socket.create_connection((url.hostname, url.port or 4222), timeout=10)
    # The greeting comes before TLS does.
    connection.makefile("rb").readline()
    if ca:
        connection = ssl.create_default_context(cafile=ca).wrap_socket(connection, server_hostname=url.hostname)
    hello = {"user": url.username, "pass": url.password, "verbose": False}
    lines = [f"CONNECT {json.dumps(hello)}", *sys.stdin.read().splitlines(), "PING", ""]
    connection.sendall("\r\n".join(lines).encode())
    for answer in connection.makefile(errors="replace"):
        if answer.strip() == "PONG":
            return 0
        print(answer.strip())
    print("The server hung up.", file=sys.stderr)
    return 1


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
