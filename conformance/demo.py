"""The whole life of a seed, on a throw-away sandbox. Every line reports a real call's result.

No step depends on the machine's speed. What must be refused is refused for want of the Ombud's
attestation, which comes last and which no timer gives. What must succeed is asked for until it does.
"""

import tempfile
import time
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

from conformance.sandbox import Sandbox
from governance.client import network_file
from governance.rules.seeds import evidence
from governance.rules.seeds.receipts import Tally
from seed import Certificate, Erased, Refused, Vault, Woken
from seedwire import documents
from seedwire.errors import Corrupt, Unavailable
from seedwire.v1.files_pb2 import EvidenceFile

T = TypeVar("T")

_NOTES = {
    "journal.md": "Slept badly. Told no one where I am staying.\n",
    "people/助けてくれる人.txt": "Call the shelter first.\n",
}
_TIME_LOCK, _HARM_HOLD = 4, 7  # seconds
_CLOCK_SLACK = 1  # seconds by which the nodes' count of a delay may differ from ours
_PATIENCE = 1200  # tries, a tenth of a second apart


def _contents(folder: Path) -> dict[Path, bytes]:
    return {p.relative_to(folder): p.read_bytes() for p in folder.rglob("*") if p.is_file()}


def _failure(claim: str) -> Corrupt:
    return Corrupt(f"the demo failed: it is not true that {claim}")


def _require(holds: bool, claim: str) -> None:
    if not holds:
        raise _failure(claim)


def _until(step: Callable[[], T | None], what: str) -> T:
    """The first true result. A node that lags may refuse what the others already allow."""
    cause = ""
    for _ in range(_PATIENCE):
        try:
            if result := step():
                return result
        except (Refused, Unavailable) as error:
            cause = f" ({error})"
        time.sleep(0.1)
    raise Unavailable(f"the demo gave up waiting for {what}{cause}. Run it again")


class Demo:
    def __init__(self, tell: Callable[[str, str], None]) -> None:
        self._tell = tell

    def run(self) -> None:
        with (
            tempfile.TemporaryDirectory(prefix="deepseed-") as scratch,
            Sandbox(time_lock=_TIME_LOCK, harm_hold=_HARM_HOLD) as self._net,
            warnings.catch_warnings(action="ignore"),  # the story says the same
        ):
            self._folder = Path(scratch)
            self._vault, self._phrase = Vault.create(
                self._folder / "home", network=self._net.network
            )
            with self._vault:
                self._tell("network", "5 node processes in 5 legal regimes; 3 shares open a seed")
                original = self._go_dark()
                self._pass_gates()
                self._wake(original)
                self._erase()

    def _go_dark(self) -> dict[Path, bytes]:
        notes = self._folder / "notes"
        for name, text in _NOTES.items():
            (notes / name).parent.mkdir(parents=True, exist_ok=True)
            (notes / name).write_text(text, encoding="utf-8")
        original = _contents(notes)
        sealed = self._vault.seal(notes, label="notes", remove=True)
        self._id = sealed.id
        _require(not notes.exists(), "the source was removed")
        _until(lambda: self._vault.sync() == 0, "every holder to take the seed")
        state = _until(lambda: self._vault.status(self._id), "the seed's status").state
        self._tell("seal", f"a folder of notes becomes seed {sealed.id[:12]}, {state}")
        self._spiked_at = time.time()
        spikes = [self._vault.signal("coercion").spike for _ in range(3)]
        _require(spikes == [False, False, True], "the third signal is a spike")
        _until(lambda: self._vault.sync() == 0, "the hold to arrive")
        self._tell("spike", "three signals of coercion in 15 minutes: every seed is held")
        on_host = b"".join(_contents(self._folder).values())
        _require(not any(text in on_host for text in original.values()), "the host is dark")
        self._tell("dark", "the notes are gone from the host, and so is their key")
        return original

    def _open(self) -> Woken:
        return self._vault.wake(self._id, self._phrase, into=self._folder / "woken")

    def _refused(self, event: str) -> None:
        def shut_gates() -> list[str]:
            try:
                self._open()
            except Refused as refusal:
                return refusal.gates
            raise _failure("the seed stayed shut")

        self._tell("refused", f"{event:<34} shut: {', '.join(_until(shut_gates, 'a refusal'))}")

    def _await_gate(self, gate: str) -> None:
        _until(lambda: self._vault.status(self._id).gates[gate], f"the {gate} gate to open")

    def _await_delay(self, gate: str, since: float, delay: int) -> None:
        """A slow machine can make a delay look longer, but never shorter."""
        self._await_gate(gate)
        waited = time.time() - since
        _require(waited >= delay - _CLOCK_SLACK, f"the {gate} gate stayed shut for {delay} s")

    def _pass_gates(self) -> None:
        self._refused("with the owner's own phrase")
        asked_at = time.time()
        request = _until(lambda: self._vault.request_wake(self._id, self._phrase), "a request")
        self._refused("the owner requests a wake")
        self._vote(lambda: self._net.approve(request.id, attest=False), "quorum")
        self._refused("three council members approve")
        self._await_delay("time_lock", asked_at, _TIME_LOCK)
        self._refused("the time-lock ends")
        self._await_delay("harm", self._spiked_at, _HARM_HOLD)
        self._refused("the harm hold ends")
        self._vote(lambda: self._net.attest(request.id), "attestation")
        _until(lambda: all(self._vault.status(self._id).gates.values()), "every gate to open")
        self._tell("open", "an Ombud attests that there is no coercion: every gate is open")

    def _vote(self, cast: Callable[[], None], gate: str) -> None:
        def taken() -> bool:
            cast()
            return True

        _until(taken, "the nodes to take the votes")
        self._await_gate(gate)

    def _wake(self, original: dict[Path, bytes]) -> None:
        holders = _until(lambda: self._vault.status(self._id).holders, "the seed's status")
        self._lost = sorted(holders[:2])
        self._net.stop(*self._lost)
        self._tell("outage", f"{' and '.join(self._lost)} are lost")
        woken = _until(self._open, "the other three to release the seed")
        _require(_contents(woken.path) == original, "the same bytes came back")
        self._tell("wake", f"{len(original)} files come back from the other three, byte for byte")

    def _erase(self) -> None:
        def erased() -> Certificate | None:
            certificate = self._vault.erase(self._id, self._phrase)
            return certificate if certificate.final else None

        certificate = _until(erased, "three receipts")
        document = documents.loads(certificate.document, EvidenceFile, "the certificate")
        checked = evidence.verify(document, network_file.read(self._net.network))
        _require(isinstance(checked, Tally) and checked.count().effective, "the erasure is final")
        receipts, pending = len(certificate.receipts), " and ".join(certificate.pending)
        self._tell("erase", f"final with {receipts} receipts, verified offline; {pending} pending")
        self._net.start(*self._lost)
        _until(lambda: self._vault.erase(self._id, self._phrase).complete, "the last two receipts")
        try:
            self._vault.request_wake(self._id, self._phrase)
        except Erased:
            self._tell("gone", "the lost nodes return and erase too; no one can wake the seed")
        else:
            _require(False, "the seed is gone")
