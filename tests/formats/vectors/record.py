"""Write vectors: `python -m tests.formats.vectors.record [FORMAT...]`.

With no name, only the missing ones. Those of `cases/later.py` must be named, and by themselves.

Each outcome is stated here, and the product must agree with it. Released vectors are never rewritten.
"""

import json
import logging
import sys
import tempfile
import warnings
from pathlib import Path

from governance.client import network_file
from seedwire import documents
from tests.formats.vectors import suite
from tests.formats.vectors.cases import (
    assurance,
    binary,
    files,
    interchange,
    later,
    reports,
    signed,
    stores,
    typed,
)
from tests.formats.vectors.readers import outcome_of
from tests.fuzz.scene import staged


def record(scene, wanted):
    common, world = suite.DATA / "common", scene.world
    common.mkdir(parents=True, exist_ok=True)
    if "network" in wanted or not (common / "network.json").exists():
        document = network_file.pack(world.network, world.admission)
        documents.write(common / "network.json", document, replace=True)
    assert suite.network().head == world.network.head, "record `network`, and then every format"
    for module in (signed, binary, files, typed, stores, reports, interchange, assurance):
        for sheet in module.sheets(scene):
            if sheet.name in wanted or sheet.name not in suite.names():
                _write(sheet)
    keys = common / "keys.json"
    seeds = {key._private.reveal()[:32].hex() for key in scene.keys.values()}
    seeds.update(json.loads(keys.read_text()) if keys.exists() else ())
    keys.write_text(json.dumps(sorted(seeds), indent=0) + "\n")


def _write(sheet):
    cases = []
    for name, data, outcome, given in sheet.cases:
        found, result = outcome_of(
            sheet.name, data, suite.Given(suite.as_json(sheet.given | given))
        )
        assert found == outcome, f"{sheet.name}, {name}: {found}, not {outcome}"
        case = {"name": name, "outcome": outcome, "result": result, "given": given or None}
        cases.append({k: v for k, v in case.items() if v is not None} | {"input": data})
    suite.save(sheet.name, sheet.about, sheet.given, cases)
    print(f"{sheet.name}: {len(cases)} vectors")


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    logging.disable()
    newer = {sheet.name: sheet for sheet in later.sheets()}
    if sys.argv[1:] and newer.keys() >= set(sys.argv[1:]):
        for each in sys.argv[1:]:
            _write(newer[each])
    else:
        with tempfile.TemporaryDirectory() as folder, staged(Path(folder)) as staged_scene:
            record(staged_scene, sys.argv[1:])
