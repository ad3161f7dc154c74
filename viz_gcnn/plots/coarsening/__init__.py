"""Pictures of a coarsening: the matching on the graph, the tree, and the tree's order."""
