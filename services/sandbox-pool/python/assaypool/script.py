"""Runs a job's code as `__main__`, inside the confined process."""

import atexit
import errno
import gc
import linecache
import os
import random
import socket
import sys
import tempfile
import threading
import traceback
import types
from collections.abc import Iterator
from contextlib import suppress
from enum import IntEnum

from assaypool.order import Order

_FILE_NAME = "job.py"
_MAX_TRACEBACK_LINE = 2000


class Exit(IntEnum):
    """What kind of error ended the code. The other half is in `verdict.rs`."""

    DONE = 0
    RAISED = 100
    DENIED = 101
    MEMORY = 102
    FILE_TOO_LARGE = 103
    NO_SPACE = 104


_EXIT_BY_ERRNO: dict[int | None, Exit] = {
    errno.EPERM: Exit.DENIED,
    errno.EACCES: Exit.DENIED,
    errno.EROFS: Exit.DENIED,
    errno.ENOMEM: Exit.MEMORY,
    errno.EFBIG: Exit.FILE_TOO_LARGE,
    errno.ENOSPC: Exit.NO_SPACE,
    errno.EDQUOT: Exit.NO_SPACE,
}


def run(source: bytes, order: Order) -> Exit:
    main = _fresh_interpreter(source)
    try:
        exec(compile(source, _FILE_NAME, "exec", dont_inherit=True), vars(main))
    except BaseException as error:
        if not (isinstance(error, SystemExit) and error.code in (None, 0)):
            _print_traceback(error, order)
            return _classify(error, order)
    _finish(main)
    return Exit.DONE


def _fresh_interpreter(source: bytes) -> types.ModuleType:
    """Makes the fork look like `python job.py`, with fixed seeds."""
    main = sys.modules["__main__"] = types.ModuleType("__main__")
    sys.argv = [_FILE_NAME]
    lines = [f"{line.decode(errors='replace')}\n" for line in source.splitlines()]
    linecache.cache[_FILE_NAME] = (len(source), None, lines, _FILE_NAME)
    tempfile.tempdir = None
    atexit._clear()
    random.seed(0)
    if numpy := sys.modules.get("numpy"):
        numpy.random.seed(0)
    gc.enable()
    return main


def _finish(main: types.ModuleType) -> None:
    """The part of Python's shutdown that code relies on, such as flushing the files that it left open."""
    threading._shutdown()  # type: ignore[attr-defined]
    atexit._run_exitfuncs()
    vars(main).clear()
    gc.collect()
    for stream in (sys.stdout, sys.stderr):
        with suppress(Exception):
            stream.flush()


def _print_traceback(error: BaseException, order: Order) -> None:
    frames = error.__traceback__.tb_next if error.__traceback__ else None
    text = "".join(traceback.format_exception(type(error), error, frames)).replace(order.folder, "/assay-job")
    for folder in sorted(filter(os.path.isabs, sys.path), key=len, reverse=True):
        text = text.replace(f'File "{folder}/', 'File "')
    # A message of megabytes would push the frames out of the capped log.
    lines = [line[:_MAX_TRACEBACK_LINE] for line in text.splitlines()]
    with suppress(OSError), open(2, "w", encoding="utf-8", errors="backslashreplace", closefd=False) as log:
        print(*lines, sep="\n", file=log)


def _classify(error: BaseException, order: Order) -> Exit:
    for cause in _causes(error):
        if isinstance(cause, MemoryError):
            return Exit.MEMORY
        if isinstance(cause, socket.gaierror) or _is_hidden_file(cause, order):
            return Exit.DENIED
        if isinstance(cause, OSError) and cause.errno in _EXIT_BY_ERRNO:
            return _EXIT_BY_ERRNO[cause.errno]
    return Exit.RAISED


def _causes(error: BaseException | None) -> Iterator[BaseException]:
    seen = set()
    while error is not None and id(error) not in seen:
        seen.add(id(error))
        yield error
        error = error.__cause__ or error.__context__


def _is_hidden_file(error: BaseException, order: Order) -> bool:
    """Behind a mount namespace, a forbidden file is a missing one."""
    if not isinstance(error, FileNotFoundError) or not isinstance(error.filename, str | bytes | os.PathLike):
        return False
    path = os.path.normpath(os.path.join(order.work, os.fsdecode(error.filename)))
    return order.isolation != "none" and not path.startswith(f"{order.folder}/")
