"""The modes of a network, and what each allows. What this table does not list is refused."""

from enum import StrEnum, auto


class Mode(StrEnum):
    NORMAL = "normal"
    DECELERATION = "deceleration"
    SAFE_LIMITED = "safe-limited"


class Act(StrEnum):
    GO_DARK = auto()
    DELIVER = auto()
    HOLD = auto()
    REVOKE = auto()
    ERASE = auto()
    RENEW = auto()
    REST = auto()
    STATUS = auto()
    REPAIR = auto()  # a move that does not worsen the spread
    RELEASE = auto()
    MOVE = auto()  # any other
    AMEND = auto()
    MEND = auto()  # an amendment that only adds or removes nodes, which a repair may need
    PUBLISH_RESIDUE = auto()
    PROMOTE = auto()


PROTECTIVE = frozenset(
    {
        Act.GO_DARK,
        Act.DELIVER,
        Act.HOLD,
        Act.REVOKE,
        Act.ERASE,
        Act.RENEW,
        Act.REST,
        Act.STATUS,
        Act.REPAIR,
    }
)

ALLOWED = {
    Mode.NORMAL: frozenset(Act),
    Mode.DECELERATION: PROTECTIVE | {Act.RELEASE, Act.MOVE, Act.AMEND, Act.MEND},
    Mode.SAFE_LIMITED: PROTECTIVE | {Act.MEND},
}


def allows(mode: Mode, act: Act) -> bool:
    return act in ALLOWED[mode]
