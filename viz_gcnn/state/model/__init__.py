"""The state of ModelView."""
