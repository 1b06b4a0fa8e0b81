"""`vault.memory.knowtext`: the document, and the flow that keeps it up to date."""

from collections.abc import Iterable

from seed.memory import limits
from seed.memory.files.intake import Intake
from seed.memory.files.outputs import spelled_out
from seed.memory.knowtext import revisions, schema
from seed.memory.model import Imported
from seed.memory.store.life_cycle import Store


class Knowtext:
    """Give `agent` on an agent's behalf: it then sees and changes only what it could recall."""

    def __init__(self, store: Store) -> None:
        self._store = store

    def _values(self, agent: str | None) -> dict[str, str]:
        with self._store.transaction(durable=False) as tx:
            return revisions.values(tx, agent)

    def document(self, *, agent: str | None = None) -> str:
        """The current fields, ready to paste into any assistant."""
        return spelled_out(schema.render(self._values(agent)))

    def prompt(self, modes: Iterable[str] = (), *, agent: str | None = None) -> str:
        """What to ask an assistant as a session ends. `modes` adds to those already in use."""
        wanted = [mode.lower() for mode in limits.names(modes, "mode")]
        for mode in wanted:
            limits.choice(mode, "mode", schema.Mode)
        return spelled_out(schema.prompt(self._values(agent), wanted))

    def update(
        self, answer: str, *, source: str = "knowtext", agent: str | None = None
    ) -> Imported:
        """Store the assistant's answer to `prompt`. Each changed field becomes a revision."""
        limits.text(answer, "answer", limits.TEXT, required=True)
        limits.text(source, "source", limits.LINE, required=True)
        if agent is not None:
            limits.text(agent, "agent", limits.NAME, required=True)
        with self._store.transaction() as tx:
            intake = Intake(tx, source, agent or "")
            revisions.take(intake, answer, replay=True)
            return intake.result("knowtext")
