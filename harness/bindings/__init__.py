"""The generated Python bindings, loaded as a module of their own beside the installed PyTorch's."""
