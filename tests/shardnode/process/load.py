"""A participant who seals and revokes until stdin closes, and prints what the nodes acknowledged."""

import json
import os
import random
import sys
import threading
from collections import deque
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from seed import Vault

_PAUSE = 1  # seconds


def main(home, network):
    vault, _ = Vault.create(home, network=network, no_contact_note=True)
    sealed, done, sizes = deque(), threading.Event(), random.Random(home)

    def phase():
        return Path("phase").read_text()

    def note(began, **fields):
        os.write(1, json.dumps({"began": began, "ended": phase(), **fields}).encode() + b"\n")

    def seal():
        while not done.wait(_PAUSE):
            began, result = phase(), vault.seal(os.urandom(sizes.randrange(100_000)))
            note(began, kind="seal", id=result.id, acknowledged=result.state != "dark")
            sealed.append(result.id)

    def revoke():
        while not done.wait(_PAUSE):
            # Two are kept back, for a side on which no seal can end while the network is split.
            if len(sealed) > 2 * ((began := phase()) == "whole"):
                outcome = vault.revoke(sealed.popleft())
                nodes = [receipt.node for receipt in outcome.receipts]
                note(began, kind="revoke", id=outcome.id, effective=outcome.effective, nodes=nodes)

    with vault, ThreadPoolExecutor() as pool:
        loops = [pool.submit(seal), pool.submit(revoke)]
        for loop in loops:
            loop.add_done_callback(lambda ended: ended.exception() and _die(ended.exception()))
        sys.stdin.read()
        done.set()


def _die(error):
    sys.excepthook(type(error), error, error.__traceback__)
    os._exit(1)


if __name__ == "__main__":
    main(*sys.argv[1:])
