"""Many runs side by side, in this process or on a cluster."""
