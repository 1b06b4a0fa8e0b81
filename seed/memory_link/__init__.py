"""Where custody and live memory meet. Neither package imports the other."""
