"""Runs inside PyTorch, with or without the generated code, and writes down what autograd and the tracer do."""
