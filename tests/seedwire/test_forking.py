"""Each case forks a fresh interpreter, since the hooks and their state belong to a whole process."""

import subprocess
import sys
import textwrap

PRELUDE = """
import gc, os, sys, threading, time
from seedwire import forking
from seedwire.errors import Invalid

def say(*words):
    os.write(1, " ".join(map(str, words)).encode() + b"\\n")

class Resource:
    is_open = True
    def __init__(self):
        forking.close_before_fork(self, Resource.close)
    def close(self):
        with forking.guarded():
            self.is_open = False

def try_work():
    try:
        with forking.guarded():
            say("works")
    except Invalid as error:
        say(error)

def fork(child=try_work):
    if not (pid := os.fork()):
        child()
        sys.exit()
    assert os.waitpid(pid, 0)[1] == 0

def start(target):
    thread = threading.Thread(target=target, daemon=True)
    thread.start()
    return thread

def await_fork():
    while forking._stopper is None:
        time.sleep(0.001)

inside = threading.Event()
"""


def run(program):
    command = [sys.executable, "-c", PRELUDE + textwrap.dedent(program)]
    done = subprocess.run(command, capture_output=True, text=True, timeout=120, check=False)
    assert done.returncode == 0, done.stderr
    return done.stdout.splitlines()


def test_a_fork_closes_resources_and_both_sides_go_on():
    assert run("""
        resource = Resource()
        fork(lambda: (say(resource.is_open), start(try_work).join(), fork()))
        start(try_work).join()
    """) == ["False", "works", "works", "works"]


def test_a_fork_waits_for_work_under_way_which_may_nest():
    assert run("""
        resource = Resource()
        def work():
            with forking.guarded():
                inside.set()
                await_fork()
                with forking.guarded():
                    say("open:", resource.is_open)
        start(work), inside.wait(), fork()
    """) == ["open: True", "works"]


def test_no_work_is_under_way_in_any_child_of_a_busy_parent():
    assert run("""
        busy = set()
        def work():
            while True:
                with forking.guarded():
                    busy.add(threading.get_ident())
                    time.sleep(0.002)
                    busy.remove(threading.get_ident())
        for _ in range(4):
            start(work)
        for _ in range(10):
            fork(lambda: say(len(busy), forking.is_spoiled()))
    """) == ["0 False"] * 10  # fmt: skip


def test_work_that_waits_for_a_stopped_thread_does_not_spoil_the_child():
    assert run("""
        def work():
            with forking.guarded():
                inside.set()
                await_fork()
                start(try_work).join()
        start(work), inside.wait(), fork()
    """) == ["works", "works"]


def test_a_fork_from_inside_spoils_the_child_and_its_children_only():
    child, grandchild, *parent = run("""
        resource = Resource()
        with forking.guarded():
            fork(lambda: (try_work(), fork()))
        say(resource.is_open), fork()
    """)
    assert "forked from inside" in child
    assert "`spawn`" in child
    assert grandchild == child
    assert parent == ["True", "works"]


def test_work_that_never_ends_spoils_the_child_only():
    child, *parent = run("""
        forking._TRIES = (0.01,)
        resource = Resource()
        def work():
            with forking.guarded():
                inside.set()
                threading.Event().wait()
        start(work), inside.wait(), fork()
        say(resource.is_open), start(try_work).join()
    """)
    assert "another thread" in child
    assert parent == ["True", "works"]


def test_a_failure_to_close_spoils_the_child_only():
    child, parent = run("""
        resource = Resource()
        forking.close_before_fork(resource, lambda _: 1 / 0)
        fork(), start(try_work).join()
    """)
    assert "could close" in child
    assert parent == "works"


def test_a_spoiled_child_never_finalises_what_it_inherited():
    assert run("""
        class Connection:
            def __del__(self, parent=os.getpid(), getpid=os.getpid, write=os.write):
                write(1, b"parent\\n" if getpid() == parent else b"child\\n")
        resource = Resource()
        resource.connection = Connection()
        def drop():
            resource.connection = None
            gc.collect()
        with forking.guarded():
            fork(drop)
        drop()
    """) == ["parent"]


def test_registering_keeps_nothing_alive():
    assert run("Resource(); say(len(forking._closers))") == ["0"]
