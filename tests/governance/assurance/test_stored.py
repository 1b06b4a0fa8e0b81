"""The council's files, as the first release wrote them, still open."""

from pathlib import Path

from governance.client import network_file
from governance.rules.assurance import sign_off
from governance.rules.assurance.calibration import Week
from seedwire import documents
from seedwire.v1.assurance_pb2 import CalibrationFile, IncidentFile, SignOffFile

STORED = Path(__file__).parents[2] / "formats/fixtures/assurance-1"
NETWORK = network_file.read(STORED / "network.json")


def test_a_stored_sign_off_verifies():
    file = documents.read(STORED / "sign-off.json", SignOffFile)
    approval = sign_off.verify(file.approval, NETWORK)
    assert [m.name for m in sign_off.signers([approval], approval.body.matrix, NETWORK)] == ["sc"]


def test_a_stored_journal_still_demands_its_rollback():
    journal = documents.read(STORED / "calibration.json", CalibrationFile)
    week = Week(journal, NETWORK, journal.readings[-1].at_ms)
    assert (week.step, week.baseline.drift, week.rollback.triggers) == ("tune", 2, ["sla_misses"])
    assert list(week.rollback.values.values()) == [120_000]


def test_a_stored_incident_keeps_its_findings():
    incident = documents.read(STORED / "incident.json", IncidentFile)
    assert (incident.network, incident.findings) == (NETWORK.id, ["revocation_sla", "sla_misses"])
