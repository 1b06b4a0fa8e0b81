from tests.seedwire.test_forking import run


def test_after_a_fork_it_runs_in_the_parent_and_the_child_is_told():
    told, parent = run("""
        import signal
        from seed import BackgroundSync
        class Outbox:
            def sync(self):
                inside.set()
                return 0
        def child():
            signal.alarm(60)
            say(background.error)
            background.close()
        with BackgroundSync(Outbox(), every="10ms") as background:
            inside.wait(), fork(child)
            inside.clear()
            say(inside.wait(60), background.error)
    """)
    assert "forked from" in told
    assert parent == "True None"
