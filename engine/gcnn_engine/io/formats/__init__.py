"""One reader for each way to write a graph down."""
