"""How each agent judges an item: confidence, importance, reinforcement, decay and tier."""

from collections.abc import Iterable

from seed.memory import limits
from seed.memory.model import Evaluation, Tier
from seed.memory.store.database import Row, Transaction, many
from seedwire import durations
from seedwire.durations import DAY, Duration
from seedwire.errors import Invalid

_HALF_LIFE = 30 * DAY
_HOT = 1 / 30  # of the half-life, so a day by default


def begin(tx: Transaction, n: int) -> None:
    tx.run("INSERT INTO evaluations VALUES (?, '', 0.5, 0.5, ?, ?, 0)", n, _HALF_LIFE, tx.now)


def _adopt(tx: Transaction, numbers: str, agent: str) -> None:
    """An agent's own evaluation starts as a copy of the default."""
    if agent:
        tx.run(
            "INSERT OR IGNORE INTO evaluations SELECT item, ?, confidence, importance, half_life, "
            "used, uses FROM evaluations "
            "WHERE agent = '' AND item IN (SELECT value FROM json_each(?))",
            agent,
            numbers,
        )


def judge(
    tx: Transaction,
    n: int,
    agent: str,
    confidence: float | None,
    importance: float | None,
    half_life: Duration | None,
) -> None:
    if (confidence, importance, half_life) == (None, None, None):
        return
    for what, value in (("confidence", confidence), ("importance", importance)):
        if value is not None:
            limits.within(value, what, 0, 1)
    millis = None if half_life is None else durations.parse(half_life)
    if millis == 0:
        raise Invalid("the half-life must be longer than zero")
    _adopt(tx, many([n]), limits.text(agent, "agent", limits.NAME))
    tx.run(
        "UPDATE evaluations SET confidence = coalesce(?, confidence), "
        "importance = coalesce(?, importance), half_life = coalesce(?, half_life) "
        "WHERE item = ? AND agent = ?",
        *(confidence, importance, millis, n, agent),
    )


def reinforce(tx: Transaction, numbers: Iterable[int], agent: str) -> None:
    """Use warms an item. It adds no confidence, and never moves the expiry."""
    listed = many(numbers)
    _adopt(tx, listed, agent)
    tx.run(
        "UPDATE evaluations SET used = ?, uses = uses + 1 "
        "WHERE agent = ? AND item IN (SELECT value FROM json_each(?))",
        *(tx.now, agent, listed),
    )


def cool(tx: Transaction, numbers: Iterable[int], agent: str) -> None:
    """Take back what use has added."""
    tx.run(
        "UPDATE evaluations SET uses = 0, used = (SELECT created FROM items WHERE n = item) "
        "WHERE agent = ? AND item IN (SELECT value FROM json_each(?))",
        *(agent, many(numbers)),
    )


def tier(row: Row, now: int) -> Tier:
    unused = (now - row["used"]) / row["half_life"]
    return "hot" if unused < _HOT else "warm" if unused < 1 else "cold"


def weight(row: Row, now: int) -> float:
    """A factor on relevance: 1 for a new item, and bounded, so that use cannot run away."""
    recency: float = 0.5 ** (max(now - row["used"], 0) / row["half_life"])
    habit: float = row["uses"] / (row["uses"] + 10)
    judged: float = (0.75 + 0.5 * row["importance"]) * (0.75 + 0.5 * row["confidence"])
    return judged * (0.8 + 0.2 * recency) * (1 + 0.05 * habit * recency)


def of(tx: Transaction, n: int) -> tuple[Evaluation, ...]:
    rows = tx.rows(
        "SELECT agent, confidence, importance, half_life, used, uses FROM evaluations "
        "WHERE item = ? ORDER BY agent",
        n,
    )
    return tuple(Evaluation(**row, tier=tier(row, tx.now)) for row in rows)
