"""The participant's commands."""
