"""Time, CPU and memory of the client and the node processes. It reads /proc, so it needs Linux."""

import os
import re
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from conformance.sandbox import Sandbox
from seedwire.errors import Unavailable
from seedwire.limits import KIB, MIB

COMMAND = (sys.executable, "-P", "-m", "seedwire.cli")


def cpu_seconds(pid: int) -> float:
    """Of all its threads, by the clock that `clock_getcpuclockid` would name."""
    return time.clock_gettime(~pid << 3 | 2)


def children_cpu_seconds(pid: int) -> float:
    """Of those that it has waited for."""
    user, system = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[13:15]
    return (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")


def pids_of(net: Sandbox) -> list[int]:
    return [node.pid for node in net.nodes if node.pid]


def peak_rss(pid: int) -> int:
    """In bytes, or 0 once the process has ended."""
    with suppress(OSError):
        if found := re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{pid}/status").read_text()):
            return int(found[1]) * KIB
    return 0


def forget_peak_rss(pid: int) -> None:
    Path(f"/proc/{pid}/clear_refs").write_text("5")


def peak_rss_of_command(*arguments: str | Path) -> int:
    """Polled, since the figure that `wait4` gives includes the parent's memory before the exec."""
    peak = 0
    with subprocess.Popen(
        [*COMMAND, *arguments], stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True
    ) as process:
        while process.poll() is None:
            peak = max(peak, peak_rss(process.pid))
            time.sleep(0.02)
        if process.returncode:
            raise Unavailable(f"deepseed {arguments[0]} failed: {process.communicate()[1]}")
    return peak


def until(done: Callable[[], object], what: str, every: float = 0.01, seconds: float = 600) -> None:
    deadline = time.monotonic() + seconds
    while not done():
        if time.monotonic() > deadline:
            raise Unavailable(f"gave up waiting for {what}")
        time.sleep(every)


class Meter:
    """Repeated runs of one operation."""

    def __init__(self, servers: Sandbox | Sequence[int] = ()) -> None:
        self._servers = servers
        self.seconds: list[float] = []
        self._cpu = 0.0

    @contextmanager
    def run(self) -> Iterator[None]:
        pids = pids_of(self._servers) if isinstance(self._servers, Sandbox) else self._servers

        def cpu() -> float:
            children = os.times()
            own = time.process_time() + children.children_user + children.children_system
            return own + sum(map(cpu_seconds, pids))

        cpu_before, started = cpu(), time.perf_counter()
        yield
        self.seconds.append(time.perf_counter() - started)
        self._cpu += cpu() - cpu_before

    @property
    def median(self) -> float:
        return statistics.median(self.seconds)

    @property
    def cpu(self) -> float:
        """The mean of one run, over the client and every node."""
        return self._cpu / len(self.seconds)


def in_mib(size: int) -> str:
    return f"{size / MIB:.0f} MiB"


def verdict(is_met: bool) -> str:
    return "met" if is_met else "**missed**"


def shown(seconds: float) -> str:
    return f"{seconds * 1000:.3g} ms" if seconds < 0.9995 else f"{seconds:.2f} s"


def load() -> str:
    """The last minute's load average, which includes the benchmark's own."""
    return f"{os.getloadavg()[0]:.1f}"


def markdown(head: Sequence[str], rows: Sequence[Sequence[object]]) -> str:
    lines = [head, ["---"] * len(head), *rows]
    return "\n".join("| " + " | ".join(map(str, line)) + " |" for line in lines)


def is_isolated() -> bool:
    """Whether this network namespace has no route that leads off the machine."""
    return len(Path("/proc/net/route").read_text().splitlines()) <= 1
