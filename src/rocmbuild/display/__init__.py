"""Events and results on the screen; the only place that knows rich."""
