"""The council's motions, and the pauses, freezes and modes that follow from them."""
