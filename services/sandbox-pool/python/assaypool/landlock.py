"""Confines a job's file access without namespaces."""

import os
import stat
import struct

from assaypool import kernel

_CREATE_RULESET, _ADD_RULE, _RESTRICT_SELF = 444, 445, 446
_ASK_VERSION = _PATH_BENEATH = 1

_EXECUTE, _WRITE_FILE, _READ_FILE, _READ_DIR = 1, 2, 4, 8
_MAKE_CHAR, _MAKE_BLOCK, _TRUNCATE = 1 << 6, 1 << 11, 1 << 14
_FILE_RIGHTS = _EXECUTE | _WRITE_FILE | _READ_FILE | _TRUNCATE
_RIGHTS_BY_VERSION = {1: 13, 2: 14, 3: 15, 4: 15}
_TCP = _ABSTRACT_SOCKETS_AND_SIGNALS = 0b11

# Libraries read these to size themselves, and some fail on a file that exists but cannot be read.
_CGROUPS = ["/sys/fs/cgroup"]
_MACHINE_FACTS = ["/proc/self", "/proc/cpuinfo", "/proc/meminfo", "/proc/stat", "/sys/devices/system/cpu"]
_DEVICES = ["/dev/null", "/dev/zero", "/dev/random", "/dev/urandom"]


def restrict(readable: list[str], writable: list[str]) -> None:
    version = kernel.call("syscall", _CREATE_RULESET, None, 0, _ASK_VERSION, purpose="Landlock")
    every_right = (1 << _RIGHTS_BY_VERSION.get(version, 16)) - 1
    handled = struct.pack(
        "QQQ", every_right, _TCP if version >= 4 else 0, _ABSTRACT_SOCKETS_AND_SIGNALS if version >= 6 else 0
    )
    ruleset = kernel.call("syscall", _CREATE_RULESET, handled, len(handled), 0, purpose="Landlock")
    for paths, rights in [
        (readable + _MACHINE_FACTS, _EXECUTE | _READ_FILE | _READ_DIR),
        (_CGROUPS, _READ_FILE),
        (_DEVICES, _READ_FILE | _WRITE_FILE),
        (writable, every_right & ~(_EXECUTE | _MAKE_CHAR | _MAKE_BLOCK)),
    ]:
        for path in filter(os.path.exists, paths):
            _allow(ruleset, path, rights)
    kernel.call("syscall", _RESTRICT_SELF, ruleset, 0, purpose="Landlock")
    os.close(ruleset)


def _allow(ruleset: int, path: str, rights: int) -> None:
    target = os.open(path, os.O_PATH)
    if not stat.S_ISDIR(os.fstat(target).st_mode):
        rights &= _FILE_RIGHTS
    rule = struct.pack("=Qi", rights, target)
    kernel.call("syscall", _ADD_RULE, ruleset, _PATH_BENEATH, rule, 0, purpose=f"Landlock rule for {path}")
    os.close(target)
