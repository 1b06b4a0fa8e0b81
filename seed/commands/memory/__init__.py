"""`deepseed memory`: the participant's commands for live memory."""
