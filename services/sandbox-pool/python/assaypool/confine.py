"""The inner wall: a job's namespaces, folders, limits and loss of privilege."""

import os
import resource
import signal
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from assaypool import kernel, landlock
from assaypool.order import MEGABYTE, Order

MAX_FILES = 10_000
_MAX_OPEN_FILES = 1024
_SPARE_TASKS = 256


def enter_namespaces() -> None:
    """Returns in a new process, the first of its PID namespace: the job cannot signal it, and ends with it."""
    user, group = os.getuid(), os.getgid()
    private = kernel.CLONE_NEWNS | kernel.CLONE_NEWPID | kernel.CLONE_NEWIPC | kernel.CLONE_NEWNET
    kernel.call("unshare", kernel.CLONE_NEWUSER | private)
    Path("/proc/self/setgroups").write_text("deny")
    Path("/proc/self/uid_map").write_text(f"{user} {user} 1")
    Path("/proc/self/gid_map").write_text(f"{group} {group} 1")
    if os.fork() != 0:
        os._exit(0)
    kernel.mount("proc", "/proc", "proc")


def lay_out(order: Order, inputs: Iterable[tuple[str, int]]) -> None:
    """Makes the job's folders, and copies each input from its descriptor."""
    mounted = order.isolation == "namespaces"
    if mounted:
        size = f"size={order.disk_mb}m,nr_inodes={MAX_FILES},mode=700"
        kernel.mount("scratch", order.folder, "tmpfs", options=size)
    os.makedirs(f"{order.work}/outputs")
    os.mkdir(order.temporary)
    # Landlock cannot take a right away inside a folder that has it, so there the inputs lie beside the scratch folder.
    folder = f"{order.work if mounted else order.folder}/inputs"
    os.mkdir(folder)
    if mounted:
        kernel.mount("inputs", folder, "tmpfs", options="size=100%")
        for usual in ("/tmp", "/dev/shm"):
            # A cache that lies there must stay in view.
            if not os.listdir(usual):
                kernel.mount(order.temporary, usual, flags=kernel.MS_BIND)
    else:
        os.symlink("../inputs", f"{order.work}/inputs")
    for name, source in inputs:
        copy = os.open(f"{folder}/{name}", os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o400)
        while os.sendfile(copy, source, None, 64 * MEGABYTE):
            pass
        os.close(copy)
        os.close(source)
    if order.isolation == "none":
        os.chmod(folder, 0o500)
    elif mounted:
        kernel.mount("inputs", folder, flags=kernel.MS_REMOUNT | kernel.MS_RDONLY)


def confine(order: Order, cgroups: list[int]) -> None:
    """Turns this process into the job's. Nothing here can be undone."""
    os.setpgid(0, 0)
    for cgroup in cgroups:
        os.write(cgroup, b"0")
    # The watchdog reads this process's memory map and open files.
    kernel.prctl(kernel.PR_SET_DUMPABLE, 1)
    # When the machine runs short of memory, the job should go first. Some containers forbid saying so.
    with suppress(OSError):
        Path("/proc/self/oom_score_adj").write_text("1000")
    _set_rlimits(order)
    os.chdir(order.work)
    # DuckDB takes the last one for the machine's memory, and so spills to disk in time.
    os.environ.update(HOME=order.temporary, TMPDIR=order.temporary, SLURM_MEM_PER_NODE=str(order.memory_mb))
    if order.isolation != "none":
        kernel.drop_capabilities()
    kernel.prctl(kernel.PR_SET_PDEATHSIG, signal.SIGKILL)
    if order.isolation == "landlock":
        landlock.restrict([*order.readable, f"{order.folder}/inputs"], [order.work, order.temporary])
    if order.isolation != "none":
        kernel.install_filter(order.seccomp)


def _set_rlimits(order: Order) -> None:
    """Backstops, for what a job can do between two looks of the watchdog."""
    # RLIMIT_NPROC can count all of the user's tasks, so it must lie above those that exist.
    tasks = int(Path("/proc/loadavg").read_text().split()[3].partition("/")[2])
    for kind, wanted in [
        (resource.RLIMIT_CORE, 0),
        (resource.RLIMIT_CPU, order.cpu_seconds + 2),
        (resource.RLIMIT_FSIZE, order.disk_mb * MEGABYTE),
        (resource.RLIMIT_NOFILE, _MAX_OPEN_FILES),
        (resource.RLIMIT_NPROC, tasks + order.processes + _SPARE_TASKS),
    ]:
        ceiling = resource.getrlimit(kind)[1]
        value = wanted if ceiling == resource.RLIM_INFINITY else min(wanted, ceiling)
        resource.setrlimit(kind, (value, value))
