"""The warm parent. It imports the modules named in its arguments, then forks a keeper for each job.

All that it learns of a job is one socket, which it passes on unread.
"""

import fcntl
import gc
import importlib
import os
import select
import signal
import socket
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from assaypool import keeper


@contextmanager
def dying_with(pool: socket.socket) -> Iterator[None]:
    """The pool is silent until we are ready, so any event on its socket is its end, and SIGIO is ours."""
    flags = fcntl.fcntl(pool, fcntl.F_GETFL)
    signal.signal(signal.SIGIO, signal.SIG_DFL)
    fcntl.fcntl(pool, fcntl.F_SETOWN, os.getpid())
    fcntl.fcntl(pool, fcntl.F_SETFL, flags | os.O_ASYNC)
    if select.select([pool], [], [], 0)[0]:
        os._exit(0)
    yield
    fcntl.fcntl(pool, fcntl.F_SETFL, flags)


def serve(pool: socket.socket) -> None:
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    pool.send(b"ready")
    while descriptors := socket.recv_fds(pool, 16, 1)[1]:
        with socket.socket(fileno=descriptors[0]) as channel:
            if os.fork() == 0:
                try:
                    os.dup2(os.open(os.devnull, os.O_RDONLY), pool.detach())
                    keeper.keep(channel)
                finally:
                    os._exit(0)


def main() -> None:
    pool = socket.socket(fileno=0)
    gc.disable()
    with dying_with(pool):
        for name in sys.argv[1:]:
            importlib.import_module(name)
    # A collection in a job would otherwise write to, and so copy, every page that it shares with this process.
    gc.freeze()
    with suppress(ConnectionError):
        serve(pool)
    os._exit(0)


main()
