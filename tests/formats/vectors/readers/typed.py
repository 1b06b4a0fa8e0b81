"""What people type or edit, and the conformance report."""

from governance.members import programme_file, report_file
from seed.keys import phrase, recovery_card
from seed.keys.keyring import Root
from shardnode.process import config
from tests.formats.vectors.readers.registry import as_file, reads


@reads("phrase")
def _(data, given):
    text = data.decode(errors="replace")
    finder = Root(text, given.network.id).keyring(0).document.finder_key
    return {"entropy": phrase.entropy(text).reveal(), "finder_key": finder}


@reads("recovery-card")
def _(data, given):
    class Answering:
        def probe(self, address):
            return given.network.directory

    text = data.decode("utf-8-sig", errors="replace")
    entropy = phrase.entropy(recovery_card.words(text)).reveal()
    return {"entropy": entropy, "network": recovery_card.locate(text, Answering()).id}


@reads("programme")
def _(data, given):
    with as_file(data) as path:
        (path.parent / "sponsor.json").write_bytes(given.sponsor_file)
        return {"topics": [topic.name for topic in programme_file.read(path).topics]}


@reads("node-config")
def _(data, _):
    with as_file(data) as path:
        found = config.load(path.parent, path, {})
    return {"listen": found.listen, "fragment_bytes": found.quota.fragment_bytes}


@reads("conformance-report", "json")
def _(data, _):
    with as_file(data) as path:
        found = report_file.read(path)
    return {"passed": found.passed, "complete": found.complete}
