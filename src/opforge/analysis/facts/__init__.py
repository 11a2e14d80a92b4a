"""Passes that add what entries imply."""
