"""Times roberta-base in argmine, ONNX Runtime and PyTorch, on the same tweets and cores, in one run.

usage: python benchmarks/peers.py POSTS [predict] [train]

Tokenising is timed, and loading is not: argmine's time is that of its command less that of the same command
on a few posts. Each peer gets the best of the settings tried. The contestants take turns, and the best turn counts.
"""

import json
import os
import random
import subprocess
import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import onnxruntime
import torch
import transformers as tf
from common import ARGMINE, WORK
from onnxruntime.quantization import quantize_dynamic
from onnxruntime.transformers.optimizer import optimize_model

BASE, MODEL = "FacebookAI/roberta-base", WORK / "classifier"
BATCH = 32
# Without these instructions PyTorch's bf16 is many times slower than its f32.
HAS_BF16 = torch.cpu._is_avx512_bf16_supported()
tokenizer = tf.AutoTokenizer.from_pretrained(BASE)


def seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def batches(texts: list[str], size: int) -> list[dict[str, torch.Tensor]]:
    ids = sorted(tokenizer(texts)["input_ids"], key=len)
    return [
        dict(tokenizer.pad({"input_ids": ids[at : at + size]}, return_tensors="pt")) for at in range(0, len(ids), size)
    ]


def command(texts: list[str], *arguments: str | Path) -> float:
    """The seconds that a command takes. Prints its peak memory if it trains."""
    posts = WORK / "posts.jsonl"
    posts.write_text("".join(json.dumps({"text": text, "label": at % 2}) + "\n" for at, text in enumerate(texts)))
    line = ["time", "-f", "%e %M", ARGMINE, *arguments, posts, "--no-normalise"]
    elapsed, kilobytes = subprocess.run(line, capture_output=True, text=True, check=True).stderr.split()[-2:]
    if arguments[0] == "train":
        print(f"argmine's peak memory on {len(texts)} posts: {int(kilobytes) * 1024 / 1e9:.2f} GB")
    return float(elapsed)


def race(contestants: dict[str, Callable[[], float]], posts: int, turns: int) -> None:
    times = [{name: run() for name, run in contestants.items()} for _ in range(turns)]
    for name in contestants:
        rates = [posts / turn[name] for turn in times]
        print(f"{name:34} {max(rates):6.2f} posts a second   (turns: {', '.join(f'{rate:.2f}' for rate in rates)})")


def export(network: torch.nn.Module) -> None:
    sample, names = batches(["a b", "a b c"], 2)[0], ["input_ids", "attention_mask"]
    axes = {name: {0: "posts", 1: "tokens"} for name in names}
    plain = str(WORK / "plain.onnx")
    torch.onnx.export(
        network, tuple(sample[name] for name in names), plain, input_names=names, dynamic_axes=axes, dynamo=False
    )
    fused = optimize_model(plain, "bert", num_heads=12, hidden_size=768)
    print("ONNX fusions:", {name: count for name, count in fused.get_fused_operator_statistics().items() if count})
    fused.save_model_to_file(str(WORK / "f32.onnx"))
    quantize_dynamic(WORK / "f32.onnx", WORK / "int8.onnx", extra_options={"DefaultTensorType": 1})


def predict(texts: list[str]) -> None:
    network = tf.AutoModelForSequenceClassification.from_pretrained(BASE, attn_implementation="eager").eval()
    if not (WORK / "int8.onnx").exists():
        network.save_pretrained(MODEL)
        tokenizer.save_pretrained(MODEL)
        export(network)
    network.set_attn_implementation("sdpa")
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = len(os.sched_getaffinity(0))
    sessions = {name: onnxruntime.InferenceSession(WORK / f"{name}.onnx", options) for name in ("int8", "f32")}

    def ours(precision: str) -> float:
        arguments = ("classify", "--model", str(MODEL), "--precision", precision)
        return command([texts[0], *texts], *arguments) - command(texts[:1], *arguments)

    def onnx(precision: str, size: int) -> float:
        def run(batch: dict[str, torch.Tensor]) -> object:
            return sessions[precision].run(None, {name: ids.numpy() for name, ids in batch.items()})

        return seconds(lambda: [run(batch) for batch in batches(texts, size)])

    def pytorch() -> float:
        with torch.inference_mode(), torch.autocast("cpu", torch.bfloat16, HAS_BF16):
            return seconds(lambda: [network(**batch) for batch in batches(texts, 16)])

    int8: dict[str, Callable[[], float]] = {
        f"ONNX Runtime int8, batch {size}": partial(onnx, "int8", size) for size in (1, 4, 16)
    }
    race({"argmine int8": partial(ours, "int8"), **int8}, len(texts), 3)
    peers: dict[str, Callable[[], float]] = {
        "ONNX Runtime f32, batch 8": partial(onnx, "f32", 8),
        f"PyTorch {'bf16' if HAS_BF16 else 'f32'}": pytorch,
    }
    race({"argmine f32": partial(ours, "f32"), **peers}, len(texts), 1)


def train(texts: list[str]) -> None:
    (WORK / "recipe.toml").write_text(f'base = "{BASE}"\nepochs = 1\nbatch_size = {BATCH}\nhold_out = 0.0\n')
    network = tf.AutoModelForSequenceClassification.from_pretrained(BASE).train()
    optimiser = torch.optim.AdamW(network.parameters(), 3e-5, fused=True)

    def ours() -> float:
        arguments = ("train", "--recipe", str(WORK / "recipe.toml"), "-o", str(WORK / "trained"))
        return command(texts + texts[:BATCH], *arguments) - command(texts[:BATCH], *arguments)

    def epoch(texts: list[str]) -> None:
        for batch in batches(texts, BATCH):
            with torch.autocast("cpu", torch.bfloat16, HAS_BF16):
                loss = network(**batch, labels=torch.arange(BATCH) % 2).loss
            loss.backward()
            torch.nn.utils.clip_grad_norm_(network.parameters(), 1.0)
            optimiser.step()
            optimiser.zero_grad()

    epoch(texts[:BATCH])
    pytorch = partial(seconds, partial(epoch, texts))
    race({"argmine, training": ours, f"PyTorch {'bf16' if HAS_BF16 else 'f32'}, training": pytorch}, len(texts), 2)


def sample(texts: list[str], count: int) -> list[str]:
    """Whole batches from evenly spaced places in the order of length, so that they pad as little as the full set's."""
    ordered = sorted(texts, key=lambda text: len(tokenizer(text)["input_ids"]))
    starts = [(2 * batch + 1) * len(texts) // (2 * count) for batch in range(count)]
    chosen = [text for start in starts for text in ordered[start : start + BATCH]]
    random.Random(0).shuffle(chosen)
    print(f"{len(chosen)} posts of {sum(map(len, tokenizer(chosen)['input_ids'])) / len(chosen):.0f} tokens on average")
    return chosen


if __name__ == "__main__":
    WORK.mkdir(parents=True, exist_ok=True)
    lines = subprocess.check_output([ARGMINE, "read", sys.argv[1]]).splitlines()
    all_texts = [json.loads(line)["text"] for line in lines]
    if "predict" in sys.argv[2:]:
        predict(sample(all_texts, 6))
    if "train" in sys.argv[2:]:
        train(sample(all_texts, 4))
