"""Real processes on one store, and `kill -9` at every step that touches the disk."""

import os
import subprocess
import sys
from functools import partial

import pytest

from seedwire import files
from seedwire.errors import Dormant
from tests.seed.memory import killing
from tests.support.evidence import ROOT, readable, texts
from tests.support.keeper import PHRASE, open_memory

crashes = partial(killing.crashes, open_folder=open_memory)

SERVE = """
import sys, pathlib
from tests.seed.memory import killing
from tests.support.keeper import open_memory
memory = open_memory(pathlib.Path(sys.argv[1]))
for line in sys.stdin:
    try:
        print(eval(line), flush=True)
    except Exception as error:
        print(type(error).__name__, flush=True)
"""


@pytest.fixture
def worker(tmp_path):
    started = []

    def start():
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        started.append(subprocess.Popen([sys.executable, "-c", SERVE, tmp_path], cwd=ROOT, **pipes))
        return started[-1]

    yield start
    for process in started:
        process.kill()
        process.communicate()


def ask(process, expression):
    print(expression, file=process.stdin, flush=True)
    return process.stdout.readline().strip()


def test_a_forget_or_a_spike_holds_at_once_in_another_process(memory, worker):
    other, recall = worker(), "[hit.text for hit in memory.recall('likes')]"
    item = memory.remember("Likes tea")
    assert ask(other, recall) == "['Likes tea']"
    memory.forget(item.id)
    assert ask(other, recall) == "[]"
    ask(other, "memory.remember('Likes cake')")
    seed = memory.seal().id
    assert ask(other, recall) == ask(other, "memory.remember('x')") == "Dormant"
    memory.wake(seed, PHRASE)
    assert ask(other, recall) == "['Likes cake']"


def test_with_parallel_writers_and_one_killed_every_acknowledged_write_survives(memory, worker):
    writers = [worker() for _ in range(3)]
    for name, writer in enumerate(writers):
        writer.stdin.writelines(f"memory.remember('note {name} {n}').id\n" for n in range(100))
        writer.stdin.flush()
    acknowledged = [writers[0].stdout.readline().strip() for _ in range(10)]
    writers[0].kill()
    acknowledged += [id for writer in writers for id in writer.communicate()[0].split()]
    assert len(acknowledged) >= 210
    assert set(acknowledged) <= {item.id for item in memory.items(limit=1000)}


def test_a_forked_worker_opens_the_store_afresh(memory):
    memory.remember("Likes tea")
    assert not killing.killed_at(-1, lambda: memory.remember("Likes cake"))
    memory.remember("Likes jam")
    memory.close()
    assert len(memory.recall("likes")) == 3


def test_a_worker_forked_during_a_call_does_not_keep_the_lock(memory, host):
    wait, release = os.pipe()
    with memory.batch():
        if not (child := os.fork()):
            os.read(wait, 1)
            os._exit(0)
    try:
        with files.locked(host, wait=False) as is_free:
            assert is_free
    finally:
        os.write(release, b"x")
        os.waitpid(child, 0)


@pytest.fixture
def template(tmp_path):
    memory = open_memory(tmp_path / "template")
    memory.remember("Met Quoxal")
    memory.close()
    return tmp_path / "template"


def test_a_kill_at_any_step_of_going_dark_loses_nothing(template):
    def write_and_seal(memory):
        memory.remember("Quoxal again")  # so that part of the store is still in the log
        memory.go_dark()

    for root, memory in crashes(template, write_and_seal):
        with pytest.raises(Dormant):
            memory.items()
        assert b"Quoxal" not in readable(root / "host") and not list(root.glob("host/*.key"))
        assert len(list(root.glob("nodes/*.store"))) == 1
        memory.wake(memory.seal().id, PHRASE)
        assert texts(memory.items()) == ["Quoxal again", "Met Quoxal"]


@pytest.mark.parametrize("fresh", [[], ["Likes tea"]])
def test_a_kill_at_any_step_of_waking_loses_nothing(template, fresh):
    before = open_memory(template)
    seed = before.seal().id
    for text in fresh:
        before.start()
        before.remember(text)
    before.close()
    for root, memory in crashes(template, lambda memory: memory.wake(seed, PHRASE)):
        if memory.status().state == "dormant":
            assert b"Quoxal" not in readable(root / "host")
        memory.wake(seed, PHRASE)
        assert texts(memory.items()) == ["Met Quoxal", *fresh]
        assert len(list(root.glob("host/**/*.db"))) == len(list(root.glob("host/*.key"))) == 1


def test_a_kill_at_any_step_of_forgetting_keeps_the_rest_and_maintenance_finishes_it(template):
    before = open_memory(template)
    (doomed,) = before.items()
    before.remember("Likes tea")
    before.close()
    for root, memory in crashes(template, lambda memory: memory.forget(doomed.id)):
        assert texts(memory.items()) == ["Likes tea"]
        memory.maintain()
        memory.close()
        assert b"Quoxal" not in readable(root / "host")


def test_a_kill_at_any_step_of_the_first_write_leaves_a_usable_store(tmp_path):
    (tmp_path / "empty" / "nodes").mkdir(parents=True)
    for _, memory in crashes(tmp_path / "empty", lambda memory: memory.remember("Likes tea")):
        memory.remember("Likes tea")
        assert texts(memory.items()) == ["Likes tea"]
