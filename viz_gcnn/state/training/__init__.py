"""The Training tab's state. Each module adds to the class of the one before: settings, data,
run, kept, comparison."""
