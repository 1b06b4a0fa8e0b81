"""Throw-away networks for tests, the demo, the simulator and the benchmarks."""
