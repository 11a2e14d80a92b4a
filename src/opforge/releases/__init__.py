"""What differs between PyTorch releases, as data, and finding a release's files."""
