"""Measures a job's processes from outside, and ends them."""

import os
import resource
import signal
import stat
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from assaypool.confine import MAX_FILES
from assaypool.order import MEGABYTE, Order

_TICKS_PER_SECOND = os.sysconf("SC_CLK_TCK")
_MAX_DEPTH = 64


@dataclass(frozen=True)
class _Process:
    parent: int
    group: int
    threads: int
    own_ticks: int
    children_ticks: int


class Watchdog:
    """Create it before the job: the processes that exist then are never looked at again."""

    def __init__(self, order: Order) -> None:
        self._order = order
        self._strangers = _all_pids()
        self._ticks_seen: dict[int, int] = {}

    def breach(self, job: int) -> str | None:
        """The limit that the job is over, spelled as in `JobFailure`."""
        order, processes = self._order, self._census(job)
        if self._cpu_seconds(processes) > order.cpu_seconds:
            return "cpu"
        if not order.cgroups:
            if sum(process.threads for process in processes.values()) > order.processes:
                return "processes"
            if _over_memory(list(processes), order.memory_mb * MEGABYTE):
                return "memory"
        if order.isolation != "namespaces" and _over_disk(order, list(processes)):
            return "disk"
        return None

    def end(self, job: int) -> int:
        """Kills the job and all that it started, and returns its exit code, negative for a signal."""
        # The job is not reaped yet, so its id cannot have passed to a stranger.
        with suppress(ProcessLookupError):
            os.killpg(job, signal.SIGKILL)
        os.kill(job, signal.SIGKILL)
        status = os.waitpid(job, 0)[1]
        with suppress(ChildProcessError):
            while True:
                for pid in self._census(job):
                    with suppress(ProcessLookupError):
                        os.kill(pid, signal.SIGKILL)
                os.wait()
                while os.waitpid(-1, os.WNOHANG)[0]:
                    pass
        return os.waitstatus_to_exitcode(status)

    def _census(self, job: int) -> dict[int, _Process]:
        pids = _all_pids()
        self._strangers &= pids
        members: dict[int, _Process] = {}
        for pid in sorted(pids - self._strangers):
            if process := _read_process(pid):
                if process.group == job or process.parent == os.getpid() or process.parent in members:
                    members[pid] = process
                else:
                    self._strangers.add(pid)
        return members

    def _cpu_seconds(self, processes: dict[int, _Process]) -> float:
        reaped = resource.getrusage(resource.RUSAGE_CHILDREN)
        ticks = sum(process.own_ticks + process.children_ticks for process in processes.values())
        # The kernel forgets the time of a child whose parent ignores SIGCHLD.
        self._ticks_seen.update({pid: process.own_ticks for pid, process in processes.items()})
        remembered = sum(self._ticks_seen.values()) / _TICKS_PER_SECOND
        return max(ticks / _TICKS_PER_SECOND + reaped.ru_utime + reaped.ru_stime, remembered)


def _all_pids() -> set[int]:
    return {int(name) for name in os.listdir("/proc") if name.isdigit()}


def _read_process(pid: int) -> _Process | None:
    try:
        fields = Path(f"/proc/{pid}/stat").read_bytes().rpartition(b")")[2].split()
        user, system, children_user, children_system = map(int, fields[11:15])
    except (OSError, ValueError):
        return None
    return _Process(int(fields[1]), int(fields[2]), int(fields[17]), user + system, children_user + children_system)


def _live_thread(pid: int) -> str:
    """A process whose first thread has exited shows its memory and files only under the others."""
    return f"/proc/{pid}/task/{os.listdir(f'/proc/{pid}/task')[-1]}"


def _memory(pid: int, file: str, fields: tuple[bytes, ...]) -> int:
    try:
        lines = Path(_live_thread(pid), file).read_bytes().splitlines()
    except (OSError, IndexError):
        return 0
    return 1024 * sum(int(line.split()[1]) for line in lines if line.startswith(fields))


def _over_memory(pids: list[int], limit: int) -> bool:
    # The quick figure counts a shared page once for each process, so the slow one has the last word.
    quick = {pid: _memory(pid, "status", (b"RssAnon:", b"RssShmem:", b"VmSwap:")) for pid in pids}
    if sum(quick.values()) <= limit:
        return False
    shares = (b"Pss_Anon:", b"Pss_Shmem:", b"SwapPss:")
    return sum(_memory(pid, "smaps_rollup", shares) or quick[pid] for pid in pids) > limit


def _over_disk(order: Order, pids: list[int]) -> bool:
    """A tree that is too large, too deep or closed to measuring counts as over."""
    blocks, files = _deleted_blocks(pids), 0
    pending = [(order.work, 0), (order.temporary, 0)]
    while pending:
        folder, depth = pending.pop()
        try:
            with os.scandir(folder) as entries:
                for entry in entries:
                    files += 1
                    if files > MAX_FILES or depth > _MAX_DEPTH:
                        return True
                    with suppress(FileNotFoundError):
                        blocks += entry.stat(follow_symlinks=False).st_blocks
                    if entry.is_dir(follow_symlinks=False):
                        pending.append((entry.path, depth + 1))
        except (FileNotFoundError, NotADirectoryError):
            continue
        except OSError:
            return True
    return blocks * 512 > order.disk_mb * MEGABYTE


def _deleted_blocks(pids: list[int]) -> int:
    """Files that have no name, but take up space while they are open."""
    blocks = {}
    for pid in pids:
        with suppress(OSError, IndexError), os.scandir(f"{_live_thread(pid)}/fd") as descriptors:
            for descriptor in descriptors:
                with suppress(OSError):
                    file = descriptor.stat()
                    if stat.S_ISREG(file.st_mode) and file.st_nlink == 0:
                        blocks[file.st_ino] = file.st_blocks
    return sum(blocks.values())
