"""A node speaks to the servers that its settings name, with the keys that they give, or not at all."""

from dataclasses import replace

import pytest
from psycopg.conninfo import make_conninfo

from conformance import founding
from seedwire.errors import Invalid, Unavailable
from shardnode.commands.stored import inspected
from shardnode.process.runtime import Runtime
from shardnode.scale.session import Session
from shardnode.scale.settings import Shared
from shardnode.storage.disk import FolderDisk
from tests.shardnode.scale.replicas import Replicas
from tests.shardnode.scale.world import provide

SOUND = Shared("host=127.0.0.1", "http://127.0.0.1:1", "fragments", "ours", "hunter2")
NODE = founding.new_node(1, "node1.invalid:1", "node1.invalid:2")


@pytest.mark.parametrize(
    ("name", "value"),
    [
        *[(name, " ") for name in ("postgres", "s3_endpoint", "s3_access_key", "s3_secret_key")],
        ("s3_secret_key", "hunter2\n"),
        ("s3_endpoint", "s3.example.org"),
        ("s3_endpoint", "https://ours:hunter2@s3.example.org"),
        ("s3_endpoint", "https://s3.example.org:99999"),
        ("s3_bucket", "s3://fragments"),
        ("s3_proxy", "ours:hunter2@proxy.example.org"),
        ("s3_proxy", "http://ours:hunter2@proxy.example.org:99999"),
        ("advertise", "replica.example.org:7000"),
    ],
)
def test_a_missing_or_mistyped_setting_is_refused_by_name(name, value):
    with pytest.raises(Invalid, match=f"shared.{name}") as refusal:
        replace(SOUND, **{name: value})
    assert "hunter2" not in str(refusal.value)


@pytest.mark.parametrize(
    "url",
    ["postgresql://node:hunter2@/node", "postgresql://node:hunter2@db,/node", "node:hunter2@db"],
)
def test_a_database_with_no_host_is_refused_before_any_connection(url, monkeypatch):
    monkeypatch.delattr("psycopg.connect")
    with pytest.raises(Invalid, match="postgresql://USER") as refusal:
        Session(replace(SOUND, postgres=url))
    assert "hunter2" not in str(refusal.value)


@pytest.mark.parametrize("password", ["a@hunter2", "hunter2/a", "1/hunter2"])
def test_a_password_that_breaks_the_url_is_neither_looked_up_nor_quoted(password, monkeypatch):
    monkeypatch.delattr("psycopg.connect")
    with pytest.raises(Invalid, match="%40") as refusal:
        Session(replace(SOUND, postgres=f"postgresql://node:{password}@127.0.0.1/node"))
    assert "hunter2" not in str(refusal.value)


@pytest.mark.parametrize("default", ["off", "local"])
def test_commits_are_durable_even_if_the_default_is_not(services, tmp_path, default):
    shared = Replicas(tmp_path).shared
    hasty = make_conninfo(shared.postgres, options=f"-csynchronous_commit={default}")
    session = Session(replace(shared, postgres=hasty))
    assert session.value("SHOW synchronous_commit") == "on"
    session.close()


def test_a_wrong_password_is_not_quoted(services, tmp_path):
    replicas = Replicas(tmp_path)
    wrong = make_conninfo(replicas.shared.postgres, password="hunter2")
    with pytest.raises(Unavailable, match="authentication failed") as refusal:
        Runtime(replicas.folders[0], shared=replace(replicas.shared, postgres=wrong))
    assert "hunter2" not in str(refusal.value)


def test_a_database_that_is_not_the_nodes_own_is_refused(world, tmp_path):
    own, storage = world.disks["node1"].shared, world.disks["node1"].storage
    NODE.save(FolderDisk(tmp_path))
    with pytest.raises(Invalid, match="belongs to another node"):
        Runtime(tmp_path, shared=own)
    world.nodes["node1"].core.identity.save(FolderDisk(tmp_path))
    empty, keys = provide(world.disks["node2"]), storage.keyring.names()
    with pytest.raises(Invalid, match="database is empty, but the bucket"):
        Runtime(tmp_path, shared=empty)
    with pytest.raises(Invalid, match="but the bucket"), inspected(tmp_path, empty):
        pass
    assert storage.keyring.names() == keys
