"""Share repair: moving a seed to a new generation of holders without rebuilding its key."""
