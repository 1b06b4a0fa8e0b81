"""The manual's examples run, its links lead somewhere, and its tables match the code."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

import seed
from governance.rules.network import parameters

ROOT = Path(__file__).parents[1]
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])
BIN = Path(sys.executable).parent


def examples(page, language):
    blocks = re.findall(rf"^```{language}\n(.*?)^```$", (ROOT / page).read_text(), re.M | re.S)
    assert blocks, f"{page} has no {language} example"
    return "\n".join(blocks)


def run(command, folder):
    settings = {"PATH": f"{BIN}:{os.environ['PATH']}", "DEEPSEED_HOME": str(folder / "home")}
    return subprocess.run(
        command,
        cwd=folder,
        env=os.environ | settings,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        timeout=600,
    )


@pytest.mark.parametrize("page", ["README.md", "docs/tutorial.md", "docs/sdk.md", "docs/cm2.md"])
def test_python_examples(page, tmp_path):
    result = run([sys.executable, "-c", examples(page, "python")], tmp_path)
    assert result.returncode == 0, result.stderr


@pytest.mark.parametrize("page", ["docs/memory.md", "docs/recall.md"])
def test_examples_that_start_from_a_vault(page, world):
    vault, _ = world.enrol()
    exec(examples(page, "python"), {"vault": vault})


@pytest.mark.parametrize(
    "guide",
    ["participants", "interchange", "operators", "council", "governance", "audit", "assurance"],
)
def test_shell_examples(guide, tmp_path):
    try:
        script = examples(f"docs/{guide}.md", "sh")
        result = run(["bash", "-euxo", "pipefail", "-c", script], tmp_path)
    finally:
        run([BIN / "deepseed", "sandbox", "down", "net"], tmp_path)
    assert result.returncode == 0, result.stdout[-1000:] + result.stderr[-2000:]


def test_the_make_targets_exist():
    named = set(re.findall(r"(?m)^make (\w+)", examples("README.md", "bash")))
    targets = set(re.findall(r"(?m)^([a-z]+):", (ROOT / "Makefile").read_text()))
    assert named <= targets
    assert set(re.findall(r"`make ([a-z]+)", (ROOT / "CONTRIBUTING.md").read_text())) <= targets


def anchors(page):
    headings = re.findall(r"(?m)^#+ (.*)", page.read_text())
    return {re.sub(r"[^\w -]", "", text.lower()).replace(" ", "-") for text in headings}


def links(page):
    for path, anchor in re.findall(r"\]\(([^):#]*)#?([^):]*)\)", page.read_text()):
        yield (page.parent / path).resolve() if path else page, anchor


def test_links_lead_somewhere():
    broken = [
        (page.name, target.name, anchor)
        for page in PAGES
        for target, anchor in links(page)
        if not target.exists() or (anchor and anchor not in anchors(target))
    ]
    assert broken == []


def test_the_readme_lists_every_page():
    assert set(ROOT.glob("docs/*.md")) <= {target for target, _ in links(ROOT / "README.md")}


def test_the_reference_names_every_method_of_the_vault():
    text = (ROOT / "docs/sdk.md").read_text().partition("## Reference")[2]
    methods = [name for name in vars(seed.Vault) if not name.startswith("_")]
    assert [name for name in methods if not re.search(rf"`{name}\b", text)] == []


def test_the_table_of_parameters_is_current():
    text = (ROOT / "docs/council.md").read_text()
    for each in parameters.REGISTRY:
        assert f"| `{each.name}` | {each.show(each.pragmatic)} | {each.show(each.strict)} |" in text
