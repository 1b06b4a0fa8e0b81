"""Benchmarks. `python -m conformance.bench` runs those of custody."""
