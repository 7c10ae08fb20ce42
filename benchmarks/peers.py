"""Times argmine beside its peers, on the same tweets and cores, in one run.

usage: python benchmarks/peers.py POSTS [int8] [bf16] [f32] [train] [cold]

Tokenising is timed. Loading is not, except in `cold`: argmine's time is that of its command less that of the
same command on a few posts. Each peer gets the best of the settings tried. The contestants take turns, and the best
turn counts.
"""

import json
import random
import subprocess
import sys
import time
from collections.abc import Callable
from functools import partial

import torch
import transformers as tf
from common import ARGMINE, WORK, argmine
from runtimes import CORES, HAS_BF16, Encoder, Run, in_streams

BASE, SMALL = "FacebookAI/roberta-base", "sentence-transformers/all-MiniLM-L6-v2"
BATCH = 32

Timer = Callable[[], float]


def seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def process(*line: object) -> float:
    run = partial(
        subprocess.run, list(map(str, line)), stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, check=True
    )
    return seconds(run)


def command(texts: list[str], *arguments: object) -> float:
    posts = WORK / "posts.jsonl"
    posts.write_text("".join(json.dumps({"text": text, "label": at % 2}) + "\n" for at, text in enumerate(texts)))
    return process(ARGMINE, *arguments, posts)


def beyond(few: list[str], texts: list[str], *arguments: object) -> float:
    """The seconds that `texts` add to the quickest of three runs of a command on a `few`."""
    least = min(command(few, *arguments, "--no-normalise") for _ in range(3))
    return command(few + texts, *arguments, "--no-normalise") - least


def race(title: str, contestants: dict[str, Timer], posts: int, turns: int) -> None:
    print(title)
    times = [{name: run() for name, run in contestants.items()} for _ in range(turns)]
    for name in contestants:
        rates = [posts / turn[name] for turn in times]
        each = ", ".join(f"{rate:.2f}" for rate in rates)
        print(f"  {name:44} {max(rates):7.2f} posts a second   (turns: {each})", flush=True)


def tuned(encoder: Encoder, name: str, load: Callable[[int], Run], texts: list[str]) -> dict[str, Timer]:
    """A peer's timer on `texts`, with the batch size and the streams that are fastest on a part of them."""
    part, trials = sample(encoder, texts, max(1, len(texts) // (3 * BATCH))), []
    for streams in sorted({1, CORES}):
        run = in_streams(load(streams), streams)
        for size in (size for size in (1, 4, 16, 64) if size * CORES <= len(part)):
            trial = partial(run, encoder.batches(part, size))
            trials.append((min(seconds(trial), seconds(trial)), streams, size, run))
    _, streams, size, best = min(trials, key=lambda trial: trial[0])
    return {f"{name}, batch {size}, streams {streams}": lambda: seconds(lambda: best(encoder.batches(texts, size)))}


def predict(encoder: Encoder, pooling: str, precision: str, texts: list[str]) -> None:
    embed = partial(beyond, texts[:1], texts, "embed", "--model", encoder.name, "--pooling", pooling, "--precision")
    contestants: dict[str, Timer] = {"argmine": partial(embed, precision)}
    if precision == "f32" and not HAS_BF16:
        contestants["argmine in 16 bits"] = partial(embed, "bf16")
    for name, load in encoder.peers(precision).items():
        contestants |= tuned(encoder, name, partial(load, precision), texts)
    race(f"{encoder.name}, {pooling} pooling, {precision}", contestants, len(texts), 3 if precision == "int8" else 2)


def train(encoder: Encoder, texts: list[str]) -> None:
    network = tf.AutoModelForSequenceClassification.from_pretrained(encoder.name).train()
    optimiser = torch.optim.AdamW(network.parameters(), 3e-5, fused=True)
    torch.set_num_threads(CORES)

    def epoch(texts: list[str]) -> None:
        for batch in encoder.batches(texts, BATCH):
            with torch.autocast("cpu", torch.bfloat16, HAS_BF16):
                loss = network(**encoder.padded(batch, "pt"), labels=torch.arange(BATCH) % 2).loss
            loss.backward()
            torch.nn.utils.clip_grad_norm_(network.parameters(), 1.0)
            optimiser.step()
            optimiser.zero_grad()

    epoch(texts[:BATCH])
    recipe = ("--recipe", f"fine-tune+epochs=1+batch_size={BATCH}+hold_out=0.0", "--base", encoder.name)
    contestants: dict[str, Timer] = {
        "argmine in 16 bits": partial(beyond, texts[:BATCH], texts, "train", *recipe, "-o", WORK / "trained"),
        f"PyTorch {'bf16' if HAS_BF16 else 'f32'}": partial(seconds, partial(epoch, texts)),
    }
    race(f"{encoder.name}, fine-tuning", contestants, len(texts), 2)


def cold(encoder: Encoder, text: str) -> None:
    script = (
        "import sys, torch, transformers as tf; name, text = sys.argv[1:]; torch.set_grad_enabled(False);"
        "tokens = tf.AutoTokenizer.from_pretrained(name, local_files_only=True)(text, return_tensors='pt');"
        "print(tf.AutoModel.from_pretrained(name, local_files_only=True)(**tokens).last_hidden_state.mean(1))"
    )
    contestants: dict[str, Timer] = {
        "argmine": partial(command, [text], "embed", "--model", encoder.name),
        "transformers": partial(process, sys.executable, "-c", script, encoder.name, text),
    }
    race(f"{encoder.name}, one post from a new process", contestants, 1, 3)


def sample(encoder: Encoder, texts: list[str], count: int) -> list[str]:
    """Whole batches from evenly spaced places in the order of length, so that they pad as little as the full set's."""
    lengths = dict(zip(texts, map(len, encoder.tokenizer(texts)["input_ids"]), strict=True))
    ordered = sorted(texts, key=lambda text: lengths[text])
    starts = [(2 * batch + 1) * len(texts) // (2 * count) - BATCH // 2 for batch in range(count)]
    chosen = [text for start in starts for text in ordered[start : start + BATCH]]
    random.Random(0).shuffle(chosen)
    return chosen


if __name__ == "__main__":
    posts, jobs = [post["text"] for post in argmine("read", sys.argv[1])], sys.argv[2:]
    base, small = (Encoder(name, posts[:16]) for name in (BASE, SMALL))
    print(
        f"{len(posts)} posts of {sum(map(len, base.tokenizer(posts)['input_ids'])) / len(posts):.0f} tokens on average"
    )
    for job in jobs:
        if job == "train":
            train(base, sample(base, posts, 3))
        elif job == "bf16" and not HAS_BF16:
            print("This CPU has no bf16. The job f32 times argmine's 16-bit integers too.")
        elif job == "cold":
            cold(base, posts[0])
            cold(small, posts[0])
        else:
            predict(base, "cls", job, sample(base, posts, 6 if job == "int8" else 3))
            predict(small, "mean", job, sample(small, posts, 24 if job == "int8" else 12))
