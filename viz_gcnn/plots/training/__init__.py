"""The pictures of the Training tab."""
