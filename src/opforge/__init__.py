"""opforge: an operator compiler for PyTorch."""

__version__ = "0.1.0"
