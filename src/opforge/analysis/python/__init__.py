"""Decides what Python sees of the operators."""
