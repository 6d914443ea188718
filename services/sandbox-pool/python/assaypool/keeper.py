"""A job's keeper: it sets the job up, forks it, watches it and tells the pool how it ended.

The keeper runs none of the job's code, and is the only holder of the channel to the pool.
"""

import json
import os
import select
import signal
import socket
from contextlib import suppress
from typing import NoReturn

from assaypool import confine, kernel, script
from assaypool.order import Order
from assaypool.watchdog import Watchdog

_MAX_MESSAGE = 1 << 17
_SECONDS_BETWEEN_LOOKS = 0.04


def keep(channel: socket.socket) -> None:
    try:
        _keep(channel)
    except Exception as error:
        with suppress(ConnectionError):
            _send(channel, {"event": "broken", "reason": str(error), "errno": getattr(error, "errno", None)})
    # The pool waits for this, and need not wait for the slow exit of a large process.
    channel.close()


def _keep(channel: socket.socket) -> None:
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    os.setsid()
    os.umask(0o077)
    order = Order(**json.loads(channel.recv(_MAX_MESSAGE)))
    log, code = _receive_file(channel), _receive_file(channel)
    cgroups = [_receive_file(channel) for _ in range(order.cgroups)]
    if order.isolation == "namespaces":
        confine.enter_namespaces()
    kernel.prctl(kernel.PR_SET_DUMPABLE, 0)
    kernel.prctl(kernel.PR_SET_CHILD_SUBREAPER, 1)
    confine.lay_out(order, ((name, _receive_file(channel)) for name in order.inputs))
    work = os.open(order.work, os.O_RDONLY | os.O_DIRECTORY)

    watchdog = Watchdog(order)
    child_ended = _wake_on_child()
    trouble, report_trouble = os.pipe()
    if (job := os.fork()) == 0:
        _become_job(order, log, code, cgroups, report_trouble)
    try:
        os.close(report_trouble)
        if reason := os.read(trouble, _MAX_MESSAGE):
            raise RuntimeError(reason.decode())
        _send(channel, {"event": "started"}, work)
        breach = _watch(job, watchdog, channel, child_ended)
    finally:
        status = watchdog.end(job)
    _send(channel, {"event": "ended", "status": status, "breach": breach})


def _become_job(order: Order, log: int, code: int, cgroups: list[int], report_trouble: int) -> NoReturn:
    try:
        signal.set_wakeup_fd(-1)
        signal.signal(signal.SIGCHLD, signal.SIG_DFL)
        os.dup2(log, 1)
        os.dup2(log, 2)
        inherited = max(map(int, os.listdir("/proc/self/fd")))
        confine.confine(order, cgroups)
        with open(code, "rb") as file:
            source = file.read()
    except BaseException as error:
        os.write(report_trouble, f"cannot confine the job: {error}".encode())
        os._exit(1)
    os.closerange(3, inherited + 1)
    status = 1
    try:
        status = script.run(source, order)
    finally:
        os._exit(status)


def _wake_on_child() -> int:
    """A descriptor that becomes readable when a child ends."""
    reader, writer = os.pipe2(os.O_NONBLOCK)
    signal.signal(signal.SIGCHLD, lambda *_: None)
    signal.set_wakeup_fd(writer, warn_on_full_buffer=False)
    return reader


def _watch(job: int, watchdog: Watchdog, channel: socket.socket, child_ended: int) -> str | None:
    """Returns when the job ends, goes over a limit, or is no longer wanted: the pool hangs up, or dies."""
    while True:
        ready = select.select([channel.fileno(), child_ended], [], [], _SECONDS_BETWEEN_LOOKS)[0]
        if child_ended in ready:
            os.read(child_ended, _MAX_MESSAGE)
        ended = _has_ended(job)
        breach = watchdog.breach(job)
        if breach or ended or channel.fileno() in ready:
            return breach


def _has_ended(job: int) -> bool:
    """Reaps the orphans that came to this process, but leaves the job itself to the watchdog."""
    while child := os.waitid(os.P_ALL, 0, os.WEXITED | os.WNOHANG | os.WNOWAIT):
        if child.si_pid == job:
            return True
        os.waitpid(child.si_pid, 0)
    return False


def _receive_file(channel: socket.socket) -> int:
    descriptors = socket.recv_fds(channel, 16, 1)[1]
    if not descriptors:
        raise ConnectionError("the pool hung up")
    return descriptors[0]


def _send(channel: socket.socket, message: dict[str, object], file: int | None = None) -> None:
    text = json.dumps(message).encode()
    if file is None:
        channel.send(text)
    else:
        socket.send_fds(channel, [text], [file])
