"""Where custody and live memory meet. Neither imports the other."""
