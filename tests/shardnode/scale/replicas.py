"""Two replicas of node1. Its peers never start, so nothing that it loses can come back from them."""

import os
import shutil
import subprocess
from contextlib import closing, contextmanager, suppress
from dataclasses import replace

from conformance import scaled
from conformance.cluster import NODE_COMMAND, Cluster, _free_addresses
from seedwire.durations import MINUTE
from seedwire.errors import Unavailable
from shardnode.process.runtime import Runtime
from shardnode.scale.session import Session
from shardnode.storage.disk import FolderDisk
from shardnode.storage.identity import Identity


class Replicas:
    def __init__(self, folder, postgres=None, takeover_ms=MINUTE):
        self.cluster = Cluster.create(folder / "net", 5, "pragmatic", [])
        first = self.cluster.data_dir("node1")
        self.folders = [first, shutil.copytree(first, folder / "second")]
        self.identity = Identity.load(FolderDisk(first))
        self.shared = replace(scaled.provide(self.identity, postgres), takeover_ms=takeover_ms)
        card = self.identity.card
        self.addresses = [[card.address, card.peer_address], _free_addresses(2)]
        self.processes = {}

    @contextmanager
    def in_process(self, number, clock=None):
        listen, peer_listen = self.addresses[number]
        runtime = Runtime(
            self.folders[number],
            self.cluster.network,
            listen=listen,
            peer_listen=peer_listen,
            shared=self.shared,
            clock=clock,
        )
        try:
            yield runtime
        finally:
            runtime.stop()

    @staticmethod
    def node_of(runtime):
        with suppress(Unavailable):
            return runtime.node

    def start(self, number):
        listen, peer_listen = self.addresses[number]
        command = [*NODE_COMMAND, self.folders[number], "--network", self.cluster.network_file]
        with (self.folders[number] / "log").open("ab") as log:
            self.processes[number] = subprocess.Popen(
                [*command, "--listen", listen, "--peer-listen", peer_listen],
                env=os.environ | scaled.variables(self.shared),
                stdout=log,
                stderr=log,
            )

    def log(self, number):
        return (self.folders[number] / "log").read_text()

    def leader(self):
        with closing(Session(self.shared, expires=False)) as session:
            return self.addresses.index(session.value("SELECT addresses FROM node"))

    def kill(self, number):
        self.processes[number].kill()
        self.processes.pop(number).wait()

    def close(self):
        for number in list(self.processes):
            self.kill(number)
