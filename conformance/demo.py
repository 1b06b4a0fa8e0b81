"""The whole life of a seed, on a throw-away sandbox. Every line reports a real call's result."""

import tempfile
import time
import warnings
from collections.abc import Callable
from pathlib import Path

from conformance.sandbox import Sandbox
from governance import network_file
from governance.rules import evidence
from governance.rules.receipts import Tally
from seed import Erased, Refused, Vault
from seedwire import documents
from seedwire.errors import Corrupt
from seedwire.v1.files_pb2 import EvidenceFile

_NOTES = {
    "journal.md": "Slept badly. Told no one where I am staying.\n",
    "people/助けてくれる人.txt": "Call the shelter first.\n",
}
_PATIENCE = 20  # seconds, for a timer of a few


def _contents(folder: Path) -> dict[Path, bytes]:
    return {p.relative_to(folder): p.read_bytes() for p in folder.rglob("*") if p.is_file()}


def _require(holds: bool, claim: str) -> None:
    if not holds:
        raise Corrupt(f"the demo failed: it is not true that {claim}")


class Demo:
    def __init__(self, tell: Callable[[str, str], None]) -> None:
        self._tell = tell

    def run(self) -> None:
        with (
            tempfile.TemporaryDirectory(prefix="deepseed-") as scratch,
            Sandbox(time_lock="4s", harm_hold="7s") as self._net,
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
        self._tell("seal", f"a folder of notes becomes seed {sealed.id[:12]}, {sealed.state}")
        spikes = [self._vault.signal("coercion").spike for _ in range(3)]
        _require(spikes == [False, False, True], "the third signal is a spike")
        self._tell("spike", "three signals of coercion in 15 minutes: every seed is held")
        on_host = b"".join(_contents(self._folder).values())
        _require(not any(text in on_host for text in original.values()), "the host is dark")
        self._tell("dark", "the notes are gone from the host, and so is their key")
        return original

    def _refused(self, event: str) -> None:
        try:
            self._vault.wake(self._id, self._phrase, into=self._folder / "woken")
        except Refused as refusal:
            self._tell("refused", f"{event:<34} shut: {', '.join(refusal.gates)}")
        else:
            _require(False, "the seed stayed shut")

    def _wait_for(self, gate: str) -> None:
        deadline = time.monotonic() + _PATIENCE
        while not self._vault.status(self._id).gates[gate]:
            _require(time.monotonic() < deadline, f"the {gate} gate opened")
            time.sleep(0.1)

    def _pass_gates(self) -> None:
        self._refused("with the owner's own phrase")
        request = self._vault.request_wake(self._id, self._phrase)
        self._refused("the owner requests a wake")
        self._net.approve(request.id, attest=False)
        self._refused("three council members approve")
        self._net.attest(request.id)
        self._refused("an Ombud attests: no coercion")
        self._wait_for("time_lock")
        if not self._vault.status(self._id).gates["harm"]:  # on a slow machine it may have ended
            self._refused("the time-lock ends")
        self._wait_for("harm")
        self._tell("open", "the harm hold ends: every gate is open")

    def _wake(self, original: dict[Path, bytes]) -> None:
        self._lost = sorted(self._vault.status(self._id).holders[:2])
        self._net.stop(*self._lost)
        self._tell("outage", f"{' and '.join(self._lost)} are lost")
        woken = self._vault.wake(self._id, self._phrase, into=self._folder / "woken")
        _require(_contents(woken.path) == original, "the same bytes came back")
        self._tell("wake", f"{len(original)} files come back from the other three, byte for byte")

    def _erase(self) -> None:
        certificate = self._vault.erase(self._id, self._phrase)
        document = documents.loads(certificate.document, EvidenceFile, "the certificate")
        checked = evidence.verify(document, network_file.read(self._net.network))
        _require(isinstance(checked, Tally) and checked.count().effective, "the erasure is final")
        receipts, pending = len(certificate.receipts), " and ".join(certificate.pending)
        self._tell("erase", f"final with {receipts} receipts, verified offline; {pending} pending")
        self._net.start(*self._lost)
        _require(self._vault.erase(self._id, self._phrase).complete, "the erasure is complete")
        try:
            self._vault.request_wake(self._id, self._phrase)
        except Erased:
            self._tell("gone", "the lost nodes return and erase too; no one can wake the seed")
        else:
            _require(False, "the seed is gone")
