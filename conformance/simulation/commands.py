"""`simulate`."""

import hashlib
from collections import Counter
from typing import Annotated

import typer

from conformance.simulation import batch
from seedwire.cli.output import Report, say, table

_PROGRESS_EVERY = 500
_LONG_PROGRESS_EVERY = 25


def simulate(
    histories: Annotated[int, typer.Option(min=1, help="How many histories to run.")] = 100,
    first: Annotated[int, typer.Option(min=0, help="The number of the first one.")] = 0,
    jobs: Annotated[int, typer.Option(min=1, help="How many processes to use.")] = 1,
    long: Annotated[bool, typer.Option("--long", help="Ten years of operations each.")] = False,
) -> Report:
    """Run the real nodes and client through seeded faults, and check every promise."""
    exercised: Counter[str] = Counter()
    failures: dict[int, str] = {}
    transcript = hashlib.sha256()
    results = batch.run_many(range(first, first + histories), jobs, long=long)
    for done, result in enumerate(results, 1):
        exercised += result.counts
        transcript.update(result.transcript.encode())
        if histories == 1:
            for line in result.trace:
                say(line)
        if result.failure:
            failures[result.number] = result.failure
            say(f"history {result.number} failed: {result.failure}")
        if done % (_LONG_PROGRESS_EVERY if long else _PROGRESS_EVERY) == 0:
            say(f"{done} of {histories} histories run, {len(failures)} failed")
    digest = transcript.hexdigest()[:16]
    lines = table([[what, f"{count:,}"] for what, count in sorted(exercised.items())])
    lines += [f"FAILED {number}: {failure}" for number, failure in failures.items()]
    lines.append(f"{histories:,} run from {first}, {len(failures)} failed; transcript {digest}")
    command = "deepseed simulate --long" if long else "deepseed simulate"
    return Report(
        {
            "long": long,
            "first": first,
            "histories": histories,
            "exercised": dict(sorted(exercised.items())),
            "failures": [{"history": number, "what": what} for number, what in failures.items()],
            "transcript": digest,
        },
        lines,
        f"replay one with `{command} --first {min(failures)} --histories 1`" if failures else "",
        exit_status=1 if failures else 0,
    )
