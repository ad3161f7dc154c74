"""The Coarsening tab without a screen."""
