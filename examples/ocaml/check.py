"""Reads what the OCaml programs wrote, and checks it with PyTorch."""

from collections import OrderedDict

import torch
from safetensors.torch import load_file
from torch import nn

data = load_file("digits.safetensors")
images, labels = data["test_images"], data["test_labels"]

network = nn.Sequential(
    OrderedDict(
        conv=nn.Conv2d(1, 16, 3, padding=1),
        relu=nn.ReLU(),
        pool=nn.MaxPool2d(2),
        flatten=nn.Flatten(),
        head=nn.Linear(256, 10),
    )
)
network.load_state_dict(load_file("weights.safetensors"))
accuracy = (network(images).argmax(1) == labels).double().mean().item()
print(f"held-out accuracy in Python: {accuracy:.4f}")
assert accuracy >= 0.95

with torch.no_grad():
    expected = torch.jit.load("model.pt")(images)
difference = (load_file("logits.safetensors")["tensor"] - expected).abs().max().item()
print(f"TorchScript outputs differ by at most {difference}")
assert difference <= 1e-6
