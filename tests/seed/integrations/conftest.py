from tests.seed.memory.conftest import clock, enrolled, host, keeper, memory  # noqa: F401
