"""Compiling a library with Ninja, directly or through PyTorch's `cpp_extension`, and saying why that failed."""
