"""Compiling a library with PyTorch's `cpp_extension`, and saying why that failed."""
