"""The Python bindings of PyTorch's own build."""
