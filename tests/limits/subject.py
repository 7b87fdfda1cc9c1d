"""A server under test, and what it holds."""
import os
import re
import resource
from pathlib import Path
from signal import SIGINT
from typing import Any

from drain.harness import Fleet, Report
from drain.host import metrics
from support.paths import built
from support.ports import HOST, free_port
from support.process import wait_until

KIB, MIB = 1 << 10, 1 << 20
DEADLINE_EXCEEDED = 4
NO_ERROR, PROTOCOL_ERROR, REFUSED_STREAM, CANCEL, ENHANCE_YOUR_CALM = 0, 1, 7, 8, 11
UNARY = "/drain.v1.OnLoop/Unary"


def sanitized() -> bool:
    """A sanitizer reserves terabytes and keeps freed memory, so no cap or measure of it works."""
    return bool(re.search(rb"__[at]san_init", built("drain-server").read_bytes()))


class Subject:
    """drain-server on one loop, so that every client shares a thread with every other."""

    def __init__(self, fleet: Fleet, *flags: object, one_loop: bool = True,
                 **timings: Any) -> None:
        self._admin = free_port()
        self.server = fleet.serve("--admin", f"{HOST}:{self._admin}", *["--one-loop"] * one_loop,
                                  *flags, **timings)
        self.address = self.server.address
        self._pid = self.server.process.pid

    def memory(self, field: str) -> int:
        """A figure of /proc/PID/status, in bytes."""
        status = Path(f"/proc/{self._pid}/status").read_text()
        return int(status.partition(f"{field}:")[2].split()[0]) * KIB

    def cap_memory(self, more: int) -> None:
        """Allocations fail once the server has `more` than it has now."""
        cap = self.memory("VmData") + more
        resource.prlimit(self._pid, resource.RLIMIT_DATA, (cap, cap))

    def descriptors(self) -> int:
        return len(os.listdir(f"/proc/{self._pid}/fd"))

    def metrics(self) -> dict[str, float]:
        return metrics(self._admin)

    def wait_metrics(self, **wanted: float) -> None:
        wait_until(lambda: wanted.items() <= self.metrics().items(), f"the metrics {wanted}")

    def wait_empty(self) -> None:
        self.wait_metrics(connections_open=0, calls_open=0, buffered_bytes=0)

    def stop(self) -> Report:
        """Every client must have left. The exit lets a sanitizer look for leaks."""
        self.wait_empty()
        self.server.signal(SIGINT)
        return self.server.report()
