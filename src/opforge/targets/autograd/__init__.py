"""Autograd and the tracer: the files of `torch/csrc/autograd/generated` that libtorch is built from."""
