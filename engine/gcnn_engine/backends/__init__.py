"""What differs from one device to another: one module a device, listed in `registry`."""
