"""What a network is asked to learn, from embedded data or the user's own."""
