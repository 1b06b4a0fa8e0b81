"""A PostgreSQL primary and its synchronous standby, on loopback, which take only TLS."""

import os
import secrets
import shutil
import subprocess
import tempfile
from pathlib import Path

import psycopg

from conformance.cluster import _free_addresses
from seedwire.net import tls
from seedwire.net.channels import SERVER_NAME
from tests.support.harness import until

OWNER = "postgres" if os.geteuid() == 0 else None  # PostgreSQL refuses to run as root


def run(program, *arguments):
    command = [Path(os.environ["SCALE_PG_BIN"], program), *arguments]
    # Not subprocess's `user`, which makes it fork: gRPC's threads can crash the child.
    as_owner = ["runuser", "-u", OWNER, "--"] if OWNER else []
    subprocess.run([*as_owner, *command], cwd="/", check=True, stdout=subprocess.DEVNULL)


class Server:
    def __init__(self, pair, name, address):
        self.pair, self.data, self.port = pair, pair.folder / name, address.rpartition(":")[2]

    def configure(self, *lines):
        with (self.data / "postgresql.conf").open("a") as file:
            print(*lines, sep="\n", file=file)

    def control(self, *arguments):
        run("pg_ctl", "-D", self.data, "-l", f"{self.data}.log", *arguments)

    def value(self, query):
        with psycopg.connect(self.pair.url_of(self), autocommit=True) as connection:
            return next((row[0] for row in connection.execute(query)), None)

    def waiting_commit(self):
        """The id of a process that waits for the standby."""
        return self.value("SELECT pid FROM pg_stat_activity WHERE wait_event = 'SyncRep'")


class Pair:
    def __init__(self):
        self.folder = Path(tempfile.mkdtemp())  # the owner may not enter pytest's folders
        self.password = secrets.token_hex(16)
        first, second = _free_addresses(2)
        self.primary, self.standby = Server(self, "primary", first), Server(self, "standby", second)
        self.url = self.url_of(self.standby, self.primary)

    def url_of(self, *servers):
        """As the manual writes it, but that `hostaddr` spares a look-up of the certificate's name."""
        hosts = ",".join(f"{SERVER_NAME}:{each.port}" for each in servers)
        return (
            f"postgresql://test:{self.password}@{hosts}/postgres"
            f"?sslmode=verify-full&sslrootcert={self.folder}/server.crt"
            f"&hostaddr={','.join('127.0.0.1' for _ in servers)}"
        )

    def start(self):
        primary, standby, folder = self.primary, self.standby, self.folder
        key, certificate = tls.new_certificate("postgres")
        for name, text in {
            "server.key": key,
            "server.crt": certificate,
            "password": self.password,
            "hba": "hostssl all,replication test 127.0.0.1/32 scram-sha-256\n",
        }.items():
            (folder / name).write_text(text)
            (folder / name).chmod(0o600)
        if OWNER:
            for path in folder, *folder.iterdir():
                shutil.chown(path, OWNER)
        options = ["-Utest", "-Areject", "-EUTF8", "--no-locale", "--no-sync", "--wal-segsize=1"]
        run("initdb", "-D", primary.data, "--pwfile", folder / "password", *options)
        primary.configure(
            "listen_addresses = '127.0.0.1'",
            "unix_socket_directories = ''",
            "ssl = on",
            f"ssl_cert_file = '{folder}/server.crt'",
            f"ssl_key_file = '{folder}/server.key'",
            f"hba_file = '{folder}/hba'",
            f"port = {primary.port}",
        )
        primary.control("start")
        source = self.url_of(primary)
        run("pg_basebackup", "-D", standby.data, "-d", source, "-R", "-c", "fast", "--no-sync")
        standby.configure(f"port = {standby.port}")
        standby.control("start")
        primary.configure("synchronous_standby_names = '*'")
        primary.control("reload")
        until(lambda: primary.value("SELECT sync_state = 'sync' FROM pg_stat_replication"))

    def close(self):
        for server in self.standby, self.primary:
            if (server.data / "postmaster.pid").exists():
                server.control("stop", "-m", "immediate")
        shutil.rmtree(self.folder)
