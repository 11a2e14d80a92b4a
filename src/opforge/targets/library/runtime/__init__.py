"""The Python that each package gets for the transforms of PyTorch. It imports nothing of opforge."""
