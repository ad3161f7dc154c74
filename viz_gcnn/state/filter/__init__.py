"""The state of the Filter tab."""
