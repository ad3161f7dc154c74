"""The pictures of ModelView."""
