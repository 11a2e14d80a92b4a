"""Putting opforge into the build of a PyTorch checkout, and taking it out again."""
