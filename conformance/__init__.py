"""Throw-away networks for tests, the demo, the simulator and the benchmarks."""

from conformance.sandbox import Sandbox

__all__ = ["Sandbox"]
