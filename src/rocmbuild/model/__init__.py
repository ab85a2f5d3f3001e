"""The data that the other packages share: recipes, nodes and the graph."""
