"""Writes network.pt, and prints the peak megabytes of the inference loop that ocaml/memory.ml also has."""

import re
from pathlib import Path

import torch
from torch import nn

blocks = [layer for _ in range(3) for layer in (nn.BatchNorm2d(32), nn.ReLU())]
head = nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Linear(32, 10)
torch.jit.save(
    torch.jit.script(nn.Sequential(nn.Conv2d(3, 32, 1), nn.ReLU(), *blocks, *head).eval()), "network.pt"
)
network, image = torch.jit.load("network.pt"), torch.ones(1, 3, 224, 224)
for _ in range(40):
    network(image).argmax().item()
# getrusage would count the peak of the process that started this one.
print(int(re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[1]) // 1000)
