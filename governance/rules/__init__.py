"""The rules, as pure functions: time is an argument and nothing here does I/O."""
