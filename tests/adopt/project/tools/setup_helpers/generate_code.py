"""Stands in for PyTorch's script."""

from pathlib import Path

header = Path("torch/csrc/autograd/generated/variable_factories.h")
header.parent.mkdir(parents=True, exist_ok=True)
header.write_text(f"// {'@'}generated from templates/variable_factories.h\n")
