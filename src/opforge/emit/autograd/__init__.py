"""The C++ of autograd: kernels, nodes, forward formulas and views."""
