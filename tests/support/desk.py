"""A council member's command line, with a World behind it."""

import functools
import json
import shlex
from dataclasses import replace
from importlib import metadata

from conformance.annex import vector
from conformance.simulation.world import Wire
from governance.client import network_file
from governance.commands import calibrate, options, triage
from governance.rules.assurance.suite_report import MODES, TESTS, SuiteReport, VectorResult
from governance.rules.assurance.suite_report import TestResult as Outcome
from seedwire import documents, durations
from tests.support.harness import fails, text


@functools.cache
def outcome(name, mode, is_failing):
    *others, last = (
        VectorResult(each.name, each.judges, "", each.given, each.expected, each.expected)
        for each in vector.load(name, mode)
    )
    return Outcome(name, mode, (*others, replace(last, observed={}) if is_failing else last), 1.0)


class Desk:
    def __init__(self, world, folder, monkeypatch):
        self.world, self.folder, self._files = world, folder, 0
        monkeypatch.chdir(folder)
        monkeypatch.setenv("DEEPSEED_HOME", str(folder / "home"))
        monkeypatch.setattr(options, "Channels", lambda: Wire(world))
        for module in (options, calibrate, triage):
            monkeypatch.setattr(module, "SystemClock", lambda: world.clock)
        assert text("council", "use", "--network", world.network_file).status == 0

    def new_path(self):
        self._files += 1
        return self.folder / f"file{self._files}.json"

    def key(self, member):
        documents.write(path := self.new_path(), self.world.council[member].unprotected())
        return path

    def fresh_network_file(self):
        documents.write(path := self.new_path(), network_file.pack(self.world.network))
        return path

    def run(self, *arguments):
        """The JSON answer, with the exit status in it."""
        result = text(*arguments, "--json")
        return json.loads(result.out) | {"exit": result.status}

    def invalid(self, *arguments):
        return fails("invalid", *arguments)["message"]

    def follow(self, line, member):
        """Run a line that a command advised."""
        answer = self.run(*shlex.split(line, comments=True)[1:], "--key", self.key(member))
        assert answer["exit"] == 0, answer
        self.world.settle()
        return answer

    def report(self, failing=(), without=(), **fields):
        """As `deepseed conformance` would write it now. Tests are named with their mode."""
        tests = tuple(
            outcome(name, mode, (name, mode) in failing)
            for mode in MODES
            for name in TESTS
            if (name, mode) not in without
        )
        started = durations.instant(self.world.clock.wall())
        report = SuiteReport(metadata.version("deepseed"), ("a-node",), started, 20.0, tests)
        (path := self.new_path()).write_text(json.dumps(replace(report, **fields).as_json()))
        return path


def miss_the_sla(world):
    vault, _ = world.enrol()
    seed = vault.seal(b"x").id
    world.crash("node5")
    for _ in range(3):
        vault.revoke(seed)
    world.advance("3m")
    world.start("node5")
    world.advance("3m")
