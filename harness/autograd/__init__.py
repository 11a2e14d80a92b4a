"""Runs the output of `opforge autograd` inside PyTorch."""
