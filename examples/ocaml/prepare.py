"""Writes the inputs of the OCaml programs: digits.safetensors and a TorchScript model, model.pt.

The digits are scikit-learn's copy of the UCI set "Optical Recognition of Handwritten Digits",
by E. Alpaydin and C. Kaynak.
"""

import torch
from safetensors.torch import save_file
from sklearn.datasets import load_digits
from sklearn.model_selection import train_test_split
from torch import nn

digits = load_digits()
images = torch.tensor(digits.images / 16, dtype=torch.float32).unsqueeze(1)
labels = torch.tensor(digits.target)
train, test = train_test_split(range(len(labels)), test_size=0.25, random_state=0, stratify=digits.target)
save_file(
    {
        "train_images": images[train],
        "train_labels": labels[train],
        "test_images": images[test],
        "test_labels": labels[test],
    },
    "digits.safetensors",
)

torch.manual_seed(0)
model = nn.Sequential(nn.Conv2d(1, 4, 3), nn.BatchNorm2d(4), nn.GELU(), nn.Flatten(), nn.Linear(144, 10))
torch.jit.save(torch.jit.script(model.eval()), "model.pt")
