"""`opforge import NAMESPACE`: from what PyTorch has registered to an operator file."""
