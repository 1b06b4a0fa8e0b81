"""`deepseed node`: the operator's commands."""
