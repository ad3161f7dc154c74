"""Eigenvalues and eigenvectors: the Fourier basis, and densities where it is too large."""
