"""What every layer uses: errors, limits, progress, array types and compiled loops."""
