"""Add the vectors that are missing: `python -m tests.formats.vectors.record [FORMAT...]`.

Each outcome is stated in `cases/`, and the product must agree with it. No file is ever rewritten: a
format's new cases go into a further file, which names the network that they were made under.
"""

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
    profile,
    reports,
    signed,
    stores,
    tether,
    typed,
)
from tests.formats.vectors.readers import outcome_of
from tests.fuzz.scene import staged

MODULES = (signed, binary, files, typed, stores, reports, interchange, assurance, profile, tether)


def record(scene, wanted=()):
    """Returns the files of vectors that it wrote."""
    world = scene.world
    sheets = [sheet for module in MODULES for sheet in module.sheets(scene)]
    if unknown := set(wanted) - {sheet.name for sheet in sheets}:
        raise SystemExit(f"cases/ has no sheet for {', '.join(sorted(unknown))}")
    new = [
        (sheet, cases)
        for sheet in sheets
        if (not wanted or sheet.name in wanted) and (cases := _new_cases(sheet, world.network))
    ]
    if not new:
        return []
    suffix = suite.save_common(
        documents.dumps(network_file.pack(world.network, world.admission)),
        [key._private.reveal()[:32] for key in scene.keys.values()],
    )
    return [suite.save(sheet, suffix, cases) for sheet, cases in new]


def _new_cases(sheet, network):
    recorded, cases = {vector.name for vector in suite.load(sheet.name)}, []
    for name, data, outcome, given in sheet.cases:
        if name in recorded:
            continue
        known = suite.Given(suite.as_json(sheet.given | given), lambda: network)
        found, result = outcome_of(sheet.name, data, known)
        assert found == outcome, f"{sheet.name}, {name}: {found}, not {outcome}"
        case = {"name": name, "outcome": outcome, "result": result, "given": given or None}
        cases.append({k: v for k, v in case.items() if v is not None} | {"input": data})
    return cases


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    logging.disable()
    with tempfile.TemporaryDirectory() as folder, staged(Path(folder)) as staged_scene:
        print(*record(staged_scene, sys.argv[1:]) or ["Nothing is missing."], sep="\n")
