"""Runs generated C++ inside an installed PyTorch, and compares it with the code that it replaces."""
