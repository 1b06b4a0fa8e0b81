"""The long mode: ten years of ordinary operations, in the short mode's world and under its oracle."""
