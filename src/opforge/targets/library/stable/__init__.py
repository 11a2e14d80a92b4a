"""A library on PyTorch's stable ABI: its C++ registers kernels, and its Python does the rest."""
