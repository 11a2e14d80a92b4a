"""Typed C++: each schema in each of ATen's calling conventions."""
