"""What the pool tells a keeper about its job. The other half is `Order` in `job.rs`."""

from dataclasses import dataclass
from typing import Literal

MEGABYTE = 1 << 20


@dataclass(frozen=True)
class Order:
    isolation: Literal["namespaces", "landlock", "none"]
    folder: str
    readable: list[str]
    seccomp: list[int]
    cgroups: int
    inputs: list[str]
    cpu_seconds: int
    memory_mb: int
    disk_mb: int
    processes: int

    @property
    def work(self) -> str:
        return f"{self.folder}/work"

    @property
    def temporary(self) -> str:
        return f"{self.folder}/tmp"
