"""Each camera's counting, state, models and frames to label."""
