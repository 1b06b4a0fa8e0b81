"""A real network for a test: node processes, TLS and a council, all thrown away afterwards."""

import tempfile
from collections.abc import Iterable
from contextlib import ExitStack
from pathlib import Path
from typing import Self

from conformance.cluster import Cluster, NodeInfo
from governance.client.nodes import Nodes
from governance.members.keys import MemberKey
from governance.members.member import MemberSession, cast
from governance.rules.network import parameters
from seedwire import documents, durations
from seedwire.clock import SystemClock
from seedwire.durations import Duration
from seedwire.errors import Invalid
from seedwire.net.channels import Channels
from seedwire.v1.files_pb2 import MemberKeyFile
from seedwire.v1.wake_pb2 import VERDICT_APPROVE, VERDICT_ATTEST, Verdict

_DURATIONS = {each.name for each in parameters.REGISTRY if each.is_duration}


class Sandbox:
    """Any charter parameter can be a keyword: `Sandbox(time_lock=0, repair_after="5s")`.

    A duration is a string, a number of seconds or a timedelta.
    """

    def __init__(self, *, nodes: int = 5, mode: str = "pragmatic", **settings: Duration) -> None:
        self._count, self._mode = nodes, mode
        self._settings = [
            f"{name}={durations.parse(value)}ms" if name in _DURATIONS else f"{name}={value}"
            for name, value in settings.items()
        ]
        self._stack = ExitStack()
        self._running: tuple[Cluster, Nodes] | None = None

    def __enter__(self) -> Self:
        with ExitStack() as stack:
            folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="deepseed-")))
            cluster = Cluster.create(folder, self._count, self._mode, self._settings)
            stack.callback(cluster.stop, *cluster.names, kill=True)
            cluster.start(*cluster.names)
            channels = Channels()
            stack.callback(channels.close)
            self._running, self._stack = (
                (cluster, Nodes(cluster.network, channels)),
                stack.pop_all(),
            )
        return self

    def __exit__(self, *_: object) -> None:
        self._running = None
        self._stack.close()

    @property
    def _parts(self) -> tuple[Cluster, Nodes]:
        if self._running is None:
            raise Invalid("a Sandbox runs only inside its `with` block")
        return self._running

    @property
    def network(self) -> Path:
        """The network file."""
        return self._parts[0].network_file

    @property
    def nodes(self) -> list[NodeInfo]:
        cluster = self._parts[0]
        return [cluster.info(name) for name in cluster.names]

    def approve(self, request_id: str, *, attest: bool = True) -> None:
        """Sign the Class H approvals and, unless told not to, the Ombud's attestation."""
        self._vote(request_id, ["cc", "sc", "pc"], VERDICT_APPROVE)
        if attest:
            self.attest(request_id)

    def attest(self, request_id: str) -> None:
        self._vote(request_id, ["co"], VERDICT_ATTEST)

    def _vote(self, request_id: str, roles: Iterable[str], verdict: Verdict) -> None:
        cluster, nodes = self._parts
        waiting = None
        for role in roles:
            key = MemberKey.unlock(documents.read(cluster.key_file(role), MemberKeyFile), str)
            member = MemberSession(key, nodes, SystemClock())
            waiting = waiting or member.find(request_id)
            cast(nodes, member.sign(waiting, verdict))

    def stop(self, *names: str) -> None:
        self._parts[0].stop(*names)

    def start(self, *names: str) -> None:
        self._parts[0].start(*names)
