"""A web service with one vault a participant, for gunicorn to load before it forks.

It does all that makes a fork hard. The parent opens every store, calls the nodes, keeps a thread
syncing, and closes its stores once the workers have them.
"""

import itertools
import json
import multiprocessing
import os

import seed

WORKERS = 4
FIRST = "said before the fork"


def make(root, participants):
    vaults, meeting = seed.Vaults(root), multiprocessing.Barrier(WORKERS)
    for participant in participants:
        vaults[participant].memory.remember(f"{participant} {FIRST}")
        vaults[participant].sync()
    seed.BackgroundSync(vaults, every="1s")
    forks = itertools.count(1)
    os.register_at_fork(after_in_parent=lambda: next(forks) == WORKERS and vaults.close())

    def application(environ, start_response):
        asked = json.loads(environ["wsgi.input"].read())
        if asked["together"]:  # a worker takes one request at a time, so these reach them all
            meeting.wait(180)
        try:
            answer = {"result": _VERBS[asked["verb"]](vaults[asked["who"]], *asked["arguments"])}
        except seed.DeepSeedError as error:
            answer = {"error": type(error).__name__, "message": str(error)}
        body = json.dumps({"worker": os.getpid(), **answer}).encode()
        start_response("200 OK", [("Content-Length", str(len(body)))])
        return [body]

    return application


_VERBS = {
    "nothing": lambda vault: None,
    "remember": lambda vault, text: vault.memory.remember(text).id,
    "read": lambda vault: [item.text for item in vault.memory.items()],
    "signal": lambda vault: vault.signal("coercion").spike,
    "wake": lambda vault, seed_id, phrase: vault.memory.wake(seed_id, phrase),
}
