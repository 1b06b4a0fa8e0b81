"""A session with a PostgreSQL primary that has a standby. `test_failover.py` promotes one."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import replace

import pytest
from psycopg.conninfo import make_conninfo

from seedwire.errors import Unavailable
from seedwire.net import tls
from shardnode.scale.session import Session, SessionLost
from shardnode.scale.settings import Shared
from tests.support.harness import until

NO_BUCKET = Shared("host=127.0.0.1", "http://127.0.0.1:1", "fragments", "ours", "hunter2")


def connect(url, **changes):
    shared = replace(NO_BUCKET, postgres=make_conninfo(url, **changes))
    return closing(Session(shared, expires=False))


def test_only_the_primary_is_used_and_only_with_the_right_certificate(pair, tmp_path):
    for changes in {}, {"target_session_attrs": "prefer-standby"}:
        with connect(pair.url, **changes) as session:
            assert session.value("SELECT pg_is_in_recovery()") is False
    with pytest.raises(Unavailable, match="read-only"):
        connect(pair.url_of(pair.standby))
    (tmp_path / "other.crt").write_text(tls.new_certificate("other")[1])
    with pytest.raises(Unavailable, match="certificate verify failed"):
        connect(pair.url, sslrootcert=str(tmp_path / "other.crt"))
    pair.primary.control("stop", "-m", "immediate")
    with pytest.raises(Unavailable, match=r"read-only.*refused") as refusal:
        connect(pair.url)
    assert pair.password not in str(refusal.value)


def test_a_commit_that_stopped_waiting_for_the_standby_does_not_count(pair):
    with (
        connect(pair.url, options="-cclient_min_messages=error") as session,
        ThreadPoolExecutor(1) as pool,
    ):
        pair.standby.control("stop", "-m", "immediate")
        session.execute("BEGIN; CREATE TABLE kept ()")
        commit = pool.submit(session.execute, "COMMIT")
        pair.primary.value(f"SELECT pg_cancel_backend({until(pair.primary.waiting_commit)})")
        with pytest.raises(SessionLost, match="did not confirm"):
            commit.result()
        assert session.is_lost
