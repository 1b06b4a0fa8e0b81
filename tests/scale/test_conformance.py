"""Annex C, with every node on PostgreSQL and S3."""

import os
import shlex
from contextlib import closing

import psycopg
from psycopg.conninfo import make_conninfo

from conformance import scaled
from tests.system.harness import text


def test_all_ten_pass_in_both_modes(services, monkeypatch):
    with closing(psycopg.connect(os.environ["SCALE_POSTGRES"], autocommit=True)) as server:
        server.execute(f"CREATE DATABASE annex{os.getpid()}")
    own = make_conninfo(os.environ["SCALE_POSTGRES"], dbname=f"annex{os.getpid()}")
    monkeypatch.setenv("SCALE_POSTGRES", own)

    result = text("conformance", "--node-command", shlex.join(scaled.COMMAND))

    assert result.status == 0, result.out
    assert "PASSED: all ten tests in both modes" in result.out
    with closing(psycopg.connect(own)) as database:
        query = "SELECT count(*) FROM pg_tables WHERE tablename = 'slots'"
        assert database.execute(query).fetchone()[0] >= 2 * 5  # the nodes really were there
