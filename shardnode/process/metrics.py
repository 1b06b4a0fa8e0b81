"""Prometheus metrics. Every label is a node's name or a word of this program's, never a client's."""

from collections.abc import Callable, Iterator
from importlib import metadata

from prometheus_client import (
    CollectorRegistry,
    Counter,
    Histogram,
    ProcessCollector,
    disable_created_metrics,
    start_http_server,
)
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector

from governance.rules.council.modes import Mode
from seedwire.errors import DeepSeedError, Unavailable
from seedwire.net import rpc
from shardnode.rpc import server
from shardnode.state.core import Core

_BUCKETS = (0.005, 0.025, 0.1, 0.25, 1, 2.5, 10, 60)


def _gauge(name: str, meaning: str, value: float) -> GaugeMetricFamily:
    return GaugeMetricFamily(f"deepseed_{name}", meaning, value)


def _flags(name: str, meaning: str, label: str, flags: dict[str, bool]) -> GaugeMetricFamily:
    family = GaugeMetricFamily(f"deepseed_{name}", meaning, labels=[label])
    for key, is_set in flags.items():
        family.add_metric([key], is_set)
    return family


def _readings(core: Core) -> Iterator[GaugeMetricFamily]:
    live, counts, mode = core.live(), core.store.counts(), core.mode()
    is_ready = core.is_ready() and not core.db.is_damaged
    yield _gauge("ready", "It has tried every peer since it started, and met no damage.", is_ready)
    yield _gauge("clock_trusted", "It trusts its own clock.", core.trusts_clock())
    yield _flags("peer_up", "The peer answers.", "peer", {n: n in live for n in core.peers})
    yield _flags("mode", "The mode in force.", "mode", {str(m): m == mode for m in Mode})
    kinds = {alert.kind.partition(":")[0]: True for alert in core.alerts.active()}
    yield _flags("alert", "The alerts that stand.", "kind", kinds)
    yield _gauge("live_entropy", "Of the best placement on live nodes.", core.live_entropy())
    yield _gauge("entropy_floor", "Below it no seed wakes.", core.parameters.entropy_floor)
    if not counts:
        return
    yield _gauge("seeds", "Of which it holds a share.", counts["held"])
    yield _gauge("records", "Seeds that it keeps, with a share or without.", counts["records"])
    yield _gauge("records_limit", "The quota of records.", core.quota.seeds)
    yield _gauge("fragment_bytes", "Of fragments.", counts["fragment_bytes"])
    yield _gauge("fragment_limit_bytes", "The quota of fragments.", core.quota.fragment_bytes)
    yield _gauge("open_requests", "Wake requests that are open.", counts["open_requests"])
    yield _gauge("disk_free_bytes", "On its disk.", core.disk.free())


class _State(Collector):
    def __init__(self) -> None:
        self.core: Callable[[], Core] | None = None

    def collect(self) -> Iterator[GaugeMetricFamily]:
        readings = []
        try:
            readings = list(_readings(self.core())) if self.core else []
        except DeepSeedError:
            pass  # a replica that stands by, or storage that is out of reach
        except Exception as error:
            server.log_defect("metrics", error)
        yield _flags("version", "The release.", "version", {metadata.version("deepseed"): True})
        yield _gauge("active", "This process has the node's state open.", bool(readings))
        yield from readings


class Metrics:
    """Serves plain HTTP on `address` until it is closed."""

    def __init__(self, address: str) -> None:
        disable_created_metrics()  # type: ignore[no-untyped-call]
        registry, self._state = CollectorRegistry(), _State()
        registry.register(self._state)
        ProcessCollector(registry=registry)
        self._calls = Counter(
            "deepseed_calls", "Calls that have ended.", ["method", "outcome"], registry=registry
        )
        self._seconds = Histogram(
            "deepseed_call_seconds",
            "From a call's arrival to its answer, for those that succeed.",
            ["method"],
            buckets=_BUCKETS,
            registry=registry,
        )
        for method in vars(rpc).values():
            if isinstance(method, rpc.Method):  # or `increase` would miss each one's first
                self._calls.labels(method.name, "busy")
        host, _, port = address.rpartition(":")
        try:
            self._http, _ = start_http_server(int(port), host.strip("[]"), registry)
        except (OSError, UnicodeError):
            raise Unavailable(
                f"cannot serve metrics on {address}: free the port, or change metrics_listen"
            ) from None
        # Its default prints a traceback with the caller's address.
        self._http.handle_error = lambda *_: None  # type: ignore[method-assign]
        server.observers.append(self._observe)

    def follow(self, core: Callable[[], Core]) -> None:
        self._state.core = core

    def _observe(self, method: str, outcome: str, seconds: float) -> None:
        self._calls.labels(method, outcome).inc()
        if outcome == "ok":
            self._seconds.labels(method).observe(seconds)

    def close(self) -> None:
        server.observers.remove(self._observe)
        self._http.shutdown()
        self._http.server_close()
