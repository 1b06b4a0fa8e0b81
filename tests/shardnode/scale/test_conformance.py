"""Annex C, with every node on PostgreSQL and S3."""

import os
import shlex
from contextlib import closing

import psycopg
from psycopg.conninfo import make_conninfo

from conformance import scaled
from conformance.annex import vector
from governance.rules.assurance.suite_report import TESTS
from tests.support.harness import text


def test_all_ten_pass(services, monkeypatch):
    """In one mode, to save time: the modes differ in their charters, and not in what is stored."""
    with closing(psycopg.connect(os.environ["SCALE_POSTGRES"], autocommit=True)) as server:
        server.execute(f"CREATE DATABASE annex{os.getpid()}")
    own = make_conninfo(os.environ["SCALE_POSTGRES"], dbname=f"annex{os.getpid()}")
    monkeypatch.setenv("SCALE_POSTGRES", own)

    result = text("conformance", "--mode", "strict", "--node-command", shlex.join(scaled.COMMAND))

    assert result.status == 0, result.out
    count = sum(len(vector.load(test, "strict")) for test in TESTS)
    assert f"PASSED IN PART: {count} vectors" in result.out
    with closing(psycopg.connect(own)) as database:
        query = "SELECT count(*) FROM pg_tables WHERE tablename = 'slots'"
        assert database.execute(query).fetchone()[0] >= 5  # the nodes really were there
