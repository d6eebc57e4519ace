"""Compiled kernels. Their sources are in src_c/."""
