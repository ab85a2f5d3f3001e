"""From recipes, settings and facts about the host to a graph."""
