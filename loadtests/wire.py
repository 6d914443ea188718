"""As much of NATS and MessagePack as the benchmarks need, so that they need nothing installed and use little time."""

import os
import socket
import struct
from typing import NamedTuple


def packed(value: object) -> bytes:
    match value:
        case None:
            return b"\xc0"
        case bool():
            return b"\xc3" if value else b"\xc2"
        case int():
            return struct.pack(">BQ", 0xCF, value)
        case str():
            return struct.pack(">BH", 0xDA, len(value.encode())) + value.encode()
        case bytes():
            return value
        case list():
            return struct.pack(">BH", 0xDC, len(value)) + b"".join(map(packed, value))
        case dict():
            fields = b"".join(packed(name) + packed(field) for name, field in value.items())
            return struct.pack(">BH", 0xDE, len(value)) + fields
    raise TypeError(value)


def field(body: bytes, name: str) -> str:
    """The text of the first field with this name in a message from a service."""
    start = body.index(bytes([0xA0 + len(name)]) + name.encode()) + 1 + len(name)
    start, length = (start + 2, body[start + 1]) if body[start] == 0xD9 else (start + 1, body[start] - 0xA0)
    return body[start : start + length].decode()


def token(length: int) -> str:
    return os.urandom(length // 2).hex()


def envelope(tenant: str, run: str, payload: object, call: str | None = None) -> bytes:
    context = {"tenant": tenant, "run": run, "trace": token(32), "sequence": 0, "attempt": 1, "deadline": None}
    return packed({"version": 1, "id": token(32), "call": call, "payload": payload} | context)


class Message(NamedTuple):
    subject: str
    reply_to: str
    body: bytes


class Connection:
    def __init__(self, address: str, *subjects: str) -> None:
        host, port = address.split(":")
        self.socket = socket.create_connection((host, int(port)), timeout=60)
        self.socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.lines = self.socket.makefile("rb")
        subscriptions = "".join(f"SUB {subject} {number}\r\n" for number, subject in enumerate(subjects))
        self.socket.sendall(f'CONNECT {{"verbose": false}}\r\n{subscriptions}'.encode())

    def publish(self, subject: str, body: bytes = b"", reply_to: str = "") -> None:
        self.socket.sendall(b"PUB %s %s %d\r\n%s\r\n" % (subject.encode(), reply_to.encode(), len(body), body))

    def receive(self) -> Message:
        while not (line := self.lines.readline()).startswith(b"MSG"):
            if not line:
                raise ConnectionError("the broker closed the connection")
            if line.startswith(b"PING"):
                self.socket.sendall(b"PONG\r\n")
        _, subject, _, *reply_to, size = line.decode().split()
        return Message(subject, "".join(reply_to), self.lines.read(int(size) + 2)[:-2])
