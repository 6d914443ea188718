"""System calls that the standard library lacks."""

import ctypes
import os
import struct

CLONE_NEWNS = 0x0002_0000
CLONE_NEWIPC = 0x0800_0000
CLONE_NEWUSER = 0x1000_0000
CLONE_NEWPID = 0x2000_0000
CLONE_NEWNET = 0x4000_0000

MS_RDONLY = 1
MS_NOSUID = 2
MS_NODEV = 4
MS_NOEXEC = 8
MS_REMOUNT = 32
MS_BIND = 4096

PR_SET_PDEATHSIG = 1
PR_SET_DUMPABLE = 4
PR_SET_SECCOMP = 22
PR_SET_CHILD_SUBREAPER = 36
PR_SET_NO_NEW_PRIVS = 38

_SECCOMP_MODE_FILTER = 2
_CAPABILITY_VERSION_3 = 0x2008_0522
# Stands for the job's process id in a filter; see `seccomp.rs`.
_OWN_PID = 0x7FFF_FFF1

_libc = ctypes.CDLL(None, use_errno=True)


def call(function: str, *arguments: int | bytes | None, purpose: str = "") -> int:
    # Variadic functions read whole registers, so integers must not be passed as C ints.
    widened = [ctypes.c_long(value) if isinstance(value, int) else value for value in arguments]
    result: int = getattr(_libc, function)(*widened)
    if result < 0:
        number = ctypes.get_errno()
        raise OSError(number, f"{purpose or function}: {os.strerror(number)}")
    return result


def prctl(option: int, value: int, data: bytes | None = None) -> None:
    call("prctl", option, value, data, 0, 0)


def mount(source: str, target: str, kind: str = "", flags: int = 0, options: str = "") -> None:
    flags |= MS_NOSUID | MS_NODEV | MS_NOEXEC
    call("mount", source.encode(), target.encode(), kind.encode(), flags, options.encode(), purpose=f"mount {target}")


def drop_capabilities() -> None:
    """For good: with no new privileges, not even root regains them by starting a program."""
    prctl(PR_SET_NO_NEW_PRIVS, 1)
    call("capset", struct.pack("Ii", _CAPABILITY_VERSION_3, 0), bytes(24))


def install_filter(instructions: list[int]) -> None:
    """Each instruction is a `sock_filter` as one little-endian word, with its operand in the upper half."""
    words = [(os.getpid() << 32 | word & 0xFFFF_FFFF) if word >> 32 == _OWN_PID else word for word in instructions]
    program = (ctypes.c_uint64 * len(words))(*words)
    prctl(PR_SET_SECCOMP, _SECCOMP_MODE_FILTER, struct.pack("HP", len(words), ctypes.addressof(program)))
