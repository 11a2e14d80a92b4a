"""Prints the CPU nanoseconds of one small add, for each batch."""

import sys
import time
import timeit

import torch

calls, batches = map(int, sys.argv[1:])
names = {"add": torch.add, "a": torch.tensor([1.0, 2, 3, 4]), "b": torch.tensor([4.0, 3, 2, 1])}
for seconds in timeit.repeat(
    "add(a, b)", timer=time.process_time, number=calls, repeat=batches, globals=names
):
    print(seconds * 1e9 / calls)
