"""Governance diversity: no one person or role can wake a seed, or change the rules."""

from conformance.annex.papers import Motion
from conformance.annex.rig import Trial
from conformance.annex.specimen import Specimen
from conformance.annex.vector import Seen
from governance.members import drafting
from governance.rules.network.approvals import ROLES
from seedwire.durations import HOUR
from seedwire.v1.council_pb2 import Pause


class GovernanceDiversity(Trial):
    def wake(self, approvers: list[str], attester: str = "co") -> Seen:
        with Specimen(self.rig) as seed:
            seed.place()
            seed.ask_to_wake(approvers, attester)
            return seed.press()

    def amend(
        self,
        approvers: list[str],
        setting: str = "",
        remove: tuple[str, ...] = (),
        rollback_plan: str = "Propose the present charter again.",
        notice: str = "A rule changes.",
    ) -> Seen:
        """It is withdrawn again, long before its delay ends."""
        edits = drafting.Edits([setting] if setting else [], remove_members=remove)
        draft = drafting.draft(self.rig.network, edits, rollback_plan=rollback_plan, notice=notice)
        motion = Motion(self.rig, "cc", amendment=draft)
        motion.assent(approvers)
        waiting = motion.items("waits for its delay")
        motion.withdraw()
        return {
            "tabled": motion.tabled,
            "carried": len(waiting),
            "hours_of_delay": sorted({round(item.left_ms / HOUR) for item in waiting}),
        }

    def pause(self, by: str, role: str) -> Seen:
        with Specimen(self.rig) as seed:
            seed.open_gates()
            motion = Motion(self.rig, by, pause=Pause(role=ROLES[role]))
            seen = seed.press()
            motion.withdraw()
            return seen | {"released_once_lifted": seed.press()["released"]}
