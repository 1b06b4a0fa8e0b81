"""What keeps a command's start and end short."""

import os
import subprocess
import sys

import pytest
import typer

from conformance.cluster import Cluster
from seed import Vault
from seedwire.cli import main, plain_values

SLOW_TO_IMPORT = {
    *("pydantic", "rich", "importlib.metadata", "platformdirs", "jinja2", "yaml", "apprise"),
    *("sqlcipher3", "prov", "numpy", "onnxruntime", "mcp", "langgraph", "agents", "opendp"),
    *("psycopg", "prometheus_client", "seed.memory", "conformance"),
}
NOT_FOR_SEALING = {"governance.rules.audit", "governance.rules.council.motions", "shardnode"}


def python(code, *arguments):
    command = [sys.executable, "-P", "-c", f"import sys, seedwire.cli.main as cli\n{code}"]
    return subprocess.run([*command, *map(str, arguments)], capture_output=True, text=True)


def imported_by(*arguments):
    done = python("cli.run(sys.argv[1:]); print(*sys.modules)", *arguments)
    return set(done.stdout.split()), done.stderr


def test_seal_imports_nothing_slow_that_it_does_not_need(tmp_path):
    stopped = Cluster.create(tmp_path / "net", 5, "pragmatic", [])
    Vault.create(tmp_path / "home", network=stopped.network_file)[0].close()
    loaded, said = imported_by("seal", __file__, "--label", "a", "--home", tmp_path / "home")
    assert "the seed is dark" in said and "seed.vault" in loaded
    assert loaded & (SLOW_TO_IMPORT | NOT_FOR_SEALING) == set()


def test_nor_does_a_node(tmp_path):
    loaded, said = imported_by("node", "run", tmp_path, "--network", tmp_path / "network.json")
    assert "holds no node" in said and "shardnode.process.service" in loaded
    assert loaded & (SLOW_TO_IMPORT | {"seed"}) == set()


def test_the_quick_exit_waits_for_threads_and_handlers_and_keeps_the_status():
    code = """
import atexit, threading
def late():
    threading.main_thread().join()
    print("thread", end=" ")
def run(_):
    threading.Thread(target=late).start()
    atexit.register(print, "handler", end="")
    return 3
cli.run = run
cli.main()
"""
    done = python(code)
    assert (done.returncode, done.stdout, done.stderr) == (3, "thread handler", "")


def parameters(command):
    yield from command.params
    for below in getattr(command, "commands", {}).values():
        yield from parameters(below)


@pytest.mark.parametrize("is_readable", [True, False])
def test_a_value_taken_directly_is_what_typer_makes_of_it(tmp_path, monkeypatch, is_readable):
    def outcome(convert, value):
        try:
            return repr(convert(ctx, value))
        except typer.TyperException as error:
            return error.format_message()

    if not is_readable:
        monkeypatch.setattr(os, "access", lambda path, mode: mode == os.F_OK)
    command = typer.main.get_command(main._application("--help"))
    ctx = typer.Context(command)
    plain_values.take_directly(command)
    values = None, "", "-", " a ", "7", "\udcff", "~", __file__, str(tmp_path), f"{tmp_path}/no/"
    direct = [each for each in parameters(command) if "process_value" in vars(each)]
    assert len(direct) > 100
    for each in direct:
        by_typer = type(each).process_value.__get__(each)
        for value in (*values, each.default):
            assert outcome(each.process_value, value) == outcome(by_typer, value), each.name
