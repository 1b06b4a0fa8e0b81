"""Break-glass scope: an emergency power is approved, dual, brief, rationed, and reads nothing."""

from collections.abc import Sequence

from conformance.annex.papers import Motion
from conformance.annex.rig import PATIENCE, Trial
from conformance.annex.specimen import CLASS_H, Specimen
from conformance.annex.vector import Seen
from seedwire import durations
from seedwire.durations import SECOND
from seedwire.v1 import council_pb2 as pb

_MEASURES = {
    "freeze": pb.MEASURE_FREEZE,
    "stabilise": pb.MEASURE_STABILISE,
    "read": max(pb.Measure.values()) + 1,  # the protocol has no such measure
}
_IN_FORCE = "in force"


class BreakGlassScope(Trial):
    def _move(
        self, measure: str, ttl: str, approvers: Sequence[str], activators: Sequence[str]
    ) -> Motion:
        order = {
            "emergency": pb.EMERGENCY_SAFETY,
            "measure": _MEASURES[measure],
            "ttl_ms": durations.parse(ttl),
        }
        motion = Motion(self.rig, "sc", break_glass=order)
        motion.assent(approvers)
        motion.assent(activators, pb.STANCE_ACTIVATE)
        return motion

    def move(
        self,
        measure: str = "freeze",
        ttl: str = "10m",
        approvers: Sequence[str] = (),
        activators: Sequence[str] = (),
    ) -> Seen:
        motion = self._move(measure, ttl, approvers, activators)
        return {"tabled": motion.tabled, "in_force": len(motion.items(_IN_FORCE))}

    def use(self, measure: str, ttl: str, wake_approved: bool, outlast: bool = False) -> Seen:
        """Activate it in due form, then ask for a seed. Each use counts against the day's cap."""
        with Specimen(self.rig) as seed:
            if wake_approved:
                seed.open_gates()
            else:
                seed.place()
                seed.ask_to_wake(approvers=(), attester="")
            motion = self._move(measure, ttl, CLASS_H, ["sc", "pc"])
            seen = seed.press() | {"in_force": len(motion.items(_IN_FORCE))}
        if outlast:
            self.rig.sleep(durations.parse(ttl) / SECOND)
            self.rig.until(lambda: not motion.items(_IN_FORCE), PATIENCE / 10)
            seen["review_due_afterwards"] = len(motion.items("needs its review"))
        return seen
