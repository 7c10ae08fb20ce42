"""Writes a tiny random model of each family with transformers, and what PyTorch computes with it.

Run from this folder: python make.py
"""

import json
import shutil
import sys
import tempfile
from pathlib import Path
from typing import Any

import tokenizers as tk
import torch
import transformers as tf
from safetensors.torch import save_file

CORPUS = [
    "Cars should be banned from the high street, because the air is making our children ill.",
    "Shops will close if nobody can park! Keep our streets open @USER HTTPURL",
    "The council meets on Tuesday at 7 p.m. to vote on the plan #BanCars",
    "I can't believe it's raining again :crying_face: so boring, lol",
    "Buses would be faster and crossing the road would be safer for everyone",
]
CASES: list[tuple[str, str | None]] = [
    *((text, None) for text in CORPUS[:3]),
    ("Naïve café owners 😢 say 中文 <s> [SEP] things", None),
    ("", None),
    ("rain " * 300, None),
    (CORPUS[3], "Cars should be banned."),
    ("shops " * 90, "Buses would be faster."),
    ("shops " * 70, "the road " * 60),
]
LABELS = ["against", "for", "neither"]
SIZES: dict[str, Any] = {
    "hidden_size": 16,
    "num_hidden_layers": 2,
    "num_attention_heads": 2,
    "intermediate_size": 24,
    "hidden_dropout_prob": 0.0,
    "attention_probs_dropout_prob": 0.0,
}
ROBERTA_SPECIALS = ["<s>", "<pad>", "</s>", "<unk>", "<mask>"]
MAX_TOKENS = 64


def wordpiece(folder: Path) -> Any:
    trained = tk.BertWordPieceTokenizer()
    trained.train_from_iterator(CORPUS, vocab_size=200, min_frequency=1, show_progress=False)
    trained.save_model(str(folder))
    return tf.BertTokenizer.from_pretrained(folder)


def byte_level(folder: Path) -> Any:
    trained = tk.ByteLevelBPETokenizer()
    trained.train_from_iterator(CORPUS, 340, 1, False, ROBERTA_SPECIALS)
    trained.save_model(str(folder))
    return tf.RobertaTokenizer.from_pretrained(folder)


def unigram(folder: Path) -> Any:
    trained = tk.SentencePieceUnigramTokenizer()
    trained.train_from_iterator(CORPUS, 120, False, ROBERTA_SPECIALS, unk_token="<unk>")
    pieces = [tuple(piece) for piece in json.loads(trained.to_str())["model"]["vocab"]]
    tf.XLMRobertaTokenizer(vocab=pieces).save_pretrained(folder)
    return tf.XLMRobertaTokenizer.from_pretrained(folder)


def fast_bpe(folder: Path) -> Any:
    trained = tk.Tokenizer(tk.models.BPE(end_of_word_suffix="</w>"))
    trained.pre_tokenizer = tk.pre_tokenizers.WhitespaceSplit()
    trainer = tk.trainers.BpeTrainer(vocab_size=190, end_of_word_suffix="</w>", show_progress=False)
    trained.train_from_iterator(CORPUS, trainer)
    model = json.loads(trained.to_str())["model"]
    (folder / "bpe.codes").write_text("".join(f"{left} {right} 1\n" for left, right in model["merges"]))
    # As in BERTweet, some of the pieces that merging passes through are not in the vocabulary.
    kept = [piece for index, piece in enumerate(model["vocab"]) if index % 9]
    spelled = [piece.removesuffix("</w>") if piece.endswith("</w>") else f"{piece}@@" for piece in kept]
    (folder / "vocab.txt").write_text("".join(f"{piece} 1\n" for piece in spelled))
    return tf.BertweetTokenizer(str(folder / "vocab.txt"), str(folder / "bpe.codes"))


def configure(family: str, vocabulary: int) -> Any:
    shared: dict[str, Any] = {"vocab_size": vocabulary, "id2label": dict(enumerate(LABELS))}
    if family == "bert":
        return tf.BertConfig(max_position_embeddings=MAX_TOKENS, **SIZES, **shared)
    if family == "distilbert":
        quiet: dict[str, Any] = {"dropout": 0.0, "attention_dropout": 0.0, "seq_classif_dropout": 0.0}
        sizes: dict[str, Any] = {"dim": 16, "n_layers": 2, "n_heads": 2, "hidden_dim": 24}
        return tf.DistilBertConfig(max_position_embeddings=MAX_TOKENS, **sizes, **quiet, **shared)
    kind = tf.XLMRobertaConfig if family == "xlm-roberta" else tf.RobertaConfig
    return kind(max_position_embeddings=MAX_TOKENS + 2, type_vocab_size=1, **SIZES, **shared)


def save_weights(family: str, model: Any, folder: Path) -> None:
    """The families share out the layouts of a checkpoint between them."""
    model.config.save_pretrained(folder)
    weights = model.state_dict()
    if family in ("distilbert", "bertweet"):
        name = next(name for name in weights if name.endswith(("lin1.weight", "intermediate.dense.weight")))
        weights[name] = weights[name].t().contiguous().t()
        weights["position_ids"] = torch.arange(5)
        zipped = family == "distilbert"
        torch.save(weights, folder / "pytorch_model.bin", _use_new_zipfile_serialization=zipped)
    else:
        with tempfile.TemporaryDirectory() as scratch:
            model.save_pretrained(scratch)
            shutil.copy(Path(scratch) / "model.safetensors", folder)


def make(family: str) -> None:
    folder = Path(family)
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    makers = {"roberta": byte_level, "xlm-roberta": unigram, "bertweet": fast_bpe}
    tokenizer = makers.get(family, wordpiece)(folder)
    torch.manual_seed(0)
    model = tf.AutoModelForSequenceClassification.from_config(configure(family, len(tokenizer)))
    for weight in model.parameters():
        weight.data += 0.2 * torch.randn_like(weight)
    save_weights(family, model, folder)

    encoded = [tokenizer(text, second, truncation=True, max_length=MAX_TOKENS) for text, second in CASES]
    batch = tokenizer.pad(encoded, return_tensors="pt")
    if family != "bert":
        batch.pop("token_type_ids", None)
    targets = torch.arange(len(CASES)) % len(LABELS)
    output = model(**batch, labels=targets, output_hidden_states=True)
    output.loss.backward()
    save_file({name: weight.grad for name, weight in model.named_parameters()}, folder / "gradients.safetensors")
    mask = batch["attention_mask"].unsqueeze(-1)
    means = (output.hidden_states[-1] * mask).sum(1) / mask.sum(1)

    decays = {name: weight.ndim == 2 and "embeddings" not in name for name, weight in model.named_parameters()}
    groups = [
        {"params": [weight for name, weight in model.named_parameters() if decays[name] == on], "weight_decay": decay}
        for on, decay in ((True, 0.1), (False, 0.0))
    ]
    optimiser = torch.optim.AdamW(groups, lr=3e-3)
    losses = []
    for _ in range(10):
        optimiser.zero_grad()
        loss = model(**batch, labels=targets).loss
        loss.backward()
        torch.nn.utils.clip_grad_norm_(model.parameters(), 0.5)
        optimiser.step()
        losses.append(loss.item())

    cases = [
        {"text": text, "second": second, "ids": tokens["input_ids"], "logits": logits, "mean": mean}
        for (text, second), tokens, logits, mean in zip(
            CASES, encoded, output.logits.tolist(), means.tolist(), strict=True
        )
    ]
    (folder / "expected.json").write_text(json.dumps({"cases": cases, "losses": losses}) + "\n")


if __name__ == "__main__":
    for name in sys.argv[1:] or ["bert", "distilbert", "roberta", "xlm-roberta", "bertweet"]:
        make(name)
