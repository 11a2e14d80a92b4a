"""The modules that are copied into each stable package. They import PyTorch, and nothing of opforge."""
