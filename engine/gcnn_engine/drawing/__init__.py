"""Where to draw a graph's nodes."""
