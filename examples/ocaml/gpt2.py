"""Continues a text with gpt2.ml, and checks its logits and tokens against those of `transformers`."""

import argparse
import subprocess
import sys
from pathlib import Path

import torch
from huggingface_hub import snapshot_download
from safetensors.torch import load_file
from transformers import AutoTokenizer, GPT2LMHeadModel

PROGRAM = Path(__file__).with_name("_build") / "default/gpt2.exe"
FILES = ["config.json", "model.safetensors", "tokenizer*.json", "vocab.json", "merges.txt"]
TOLERANCE = 1e-4


def compare(folder, prompt, count):
    """OCaml's new tokens, Python's, and the greatest difference between their logits for the prompt."""
    ours = subprocess.check_output([PROGRAM, folder, str(count), *map(str, prompt)]).split()
    model, tokens = GPT2LMHeadModel.from_pretrained(folder), torch.tensor([prompt])
    with torch.no_grad():
        difference = (load_file("logits.safetensors")["tensor"] - model(tokens).logits).abs().max().item()
    settings = {"do_sample": False, "max_new_tokens": count, "eos_token_id": None}
    theirs = model.generate(tokens, attention_mask=torch.ones_like(tokens), **settings)[0, len(prompt) :]
    return list(map(int, ours)), theirs.tolist(), difference


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("text", nargs="?", default="The best way to learn a new programming language is")
    parser.add_argument("--model", default="distilbert/distilgpt2", help="its name on the model hub")
    parser.add_argument("--count", type=int, default=40, help="how many tokens to add")
    options = parser.parse_args()

    folder = snapshot_download(options.model, allow_patterns=FILES)
    tokenizer = AutoTokenizer.from_pretrained(folder)
    ours, theirs, difference = compare(folder, tokenizer.encode(options.text), options.count)
    print(options.text + tokenizer.decode(ours))
    print(f"The logits differ from Python's by at most {difference:.1e}.")
    print(f"The {len(ours)} new tokens {'are' if ours == theirs else 'are not'} Python's.")
    return int(ours != theirs or not difference <= TOLERANCE)


if __name__ == "__main__":
    sys.exit(main())
