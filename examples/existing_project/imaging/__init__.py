from pathlib import Path

import torch

torch.ops.load_library(Path(__file__).with_name("_C.so"))

invert = torch.ops.imaging.invert
difference = torch.ops.imaging.difference
store = torch.ops.imaging_cache.store
