"""The peers: other ways to run an encoder on a CPU. Each is converted once, and given batches of token ids."""

import os
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from threading import local

import ctranslate2
import nncf
import onnxruntime
import openvino
import torch
import transformers as tf
from common import WORK
from onnxruntime.quantization import quantize_dynamic
from onnxruntime.transformers.optimizer import optimize_model

CORES = len(os.sched_getaffinity(0))
# Without these instructions the peers' bf16 is f32, or many times slower.
HAS_BF16 = torch.cpu._is_avx512_bf16_supported()
INPUTS = ["input_ids", "attention_mask"]

Batch = list[list[int]]
Run = Callable[[Batch], object]


class States(torch.nn.Module):
    """An encoder with the plain arguments and result that the exporter needs."""

    def __init__(self, name: str) -> None:
        super().__init__()
        self.encoder = tf.AutoModel.from_pretrained(name, attn_implementation="eager")

    def forward(self, input_ids: torch.Tensor, attention_mask: torch.Tensor) -> torch.Tensor:
        return self.encoder(input_ids=input_ids, attention_mask=attention_mask).last_hidden_state


class Encoder:
    """A hub model. Each peer's method takes a precision, and the number of streams that share the cores."""

    def __init__(self, name: str, calibration: list[str]) -> None:
        self.name, self.calibration = name, calibration
        self.tokenizer = tf.AutoTokenizer.from_pretrained(name)
        self.folder = WORK / name.replace("/", "--")
        self.folder.mkdir(parents=True, exist_ok=True)

    def batches(self, texts: list[str], size: int) -> list[Batch]:
        ids = sorted(self.tokenizer(texts)["input_ids"], key=len)
        return [ids[at : at + size] for at in range(0, len(ids), size)]

    def padded(self, batch: Batch, kind: str = "np") -> dict[str, object]:
        return dict(self.tokenizer.pad({"input_ids": batch}, return_tensors=kind))

    def made(self, file: str, make: Callable[[str], object]) -> Path:
        if not (self.folder / file).exists():
            make(str(self.folder / file))
        return self.folder / file

    def exported(self) -> Path:
        def export(path: str) -> None:
            network = States(self.name).eval()
            sample = self.padded(self.batches(["a b", "a b c"], 2)[0], "pt")
            axes = {name: {0: "posts", 1: "tokens"} for name in INPUTS}
            torch.onnx.export(network, (), path, kwargs=sample, input_names=INPUTS, dynamic_axes=axes, dynamo=False)

        return self.made("plain.onnx", export)

    def onnx_runtime(self, precision: str, streams: int) -> Run:
        def fuse(path: str) -> None:
            config = tf.AutoConfig.from_pretrained(self.name)
            fused = optimize_model(str(self.exported()), "bert", config.num_attention_heads, config.hidden_size)
            print("ONNX fusions:", {name: n for name, n in fused.get_fused_operator_statistics().items() if n})
            fused.save_model_to_file(path)

        def quantise(path: str) -> None:
            quantize_dynamic(self.made("f32.onnx", fuse), path, extra_options={"DefaultTensorType": 1})

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = CORES // streams
        path = self.made(f"{precision}.onnx", quantise if precision == "int8" else fuse)
        session = onnxruntime.InferenceSession(path, options)
        return lambda batch: session.run(None, self.padded(batch))

    def open_vino(self, precision: str, streams: int) -> Run:
        def quantise(path: str) -> None:
            posts = nncf.Dataset([self.padded(batch) for batch in self.batches(self.calibration, 1)])
            model = openvino.Core().read_model(self.exported())
            openvino.save_model(nncf.quantize(model, posts, model_type=nncf.ModelType.TRANSFORMER), path, False)

        path = self.made("int8.xml", quantise) if precision == "int8" else self.exported()
        hint = "bf16" if HAS_BF16 and precision != "f32" else "f32"
        settings = {"NUM_STREAMS": streams, "INFERENCE_NUM_THREADS": CORES, "INFERENCE_PRECISION_HINT": hint}
        model, own = openvino.Core().compile_model(path, "CPU", settings), local()

        def run(batch: Batch) -> None:
            if not hasattr(own, "request"):
                own.request = model.create_infer_request()
            own.request.start_async(self.padded(batch))
            own.request.wait()

        return run

    def c_translate(self, precision: str, streams: int) -> Run:
        path = self.made(
            "ctranslate2", lambda path: ctranslate2.converters.TransformersConverter(self.name).convert(path)
        )
        kind = {"f32": "float32", "int8": "int8"}[precision]
        model = ctranslate2.Encoder(str(path), compute_type=kind, inter_threads=streams, intra_threads=CORES // streams)
        return lambda batch: model.forward_batch(batch)

    def py_torch(self, precision: str, streams: int) -> Run:
        kind = {"f32": torch.float32, "bf16": torch.bfloat16}[precision]
        network = tf.AutoModel.from_pretrained(self.name, dtype=kind).eval()

        def run(batch: Batch) -> object:
            torch.set_num_threads(CORES // streams)
            with torch.inference_mode():
                return network(**self.padded(batch, "pt"))

        return run

    def peers(self, precision: str) -> dict[str, Callable[[str, int], Run]]:
        every = {
            "ONNX Runtime": (self.onnx_runtime, "int8 f32"),
            "OpenVINO": (self.open_vino, "int8 bf16 f32"),
            "CTranslate2": (self.c_translate, "int8 f32"),
            "PyTorch": (self.py_torch, "bf16 f32"),
        }
        return {name: load for name, (load, own) in every.items() if precision in own.split()}


def in_streams(run: Run, streams: int) -> Callable[[Iterable[Batch]], object]:
    """Gives `run` the batches from that many threads."""
    threads = ThreadPoolExecutor(streams)
    return lambda batches: list(threads.map(run, batches))
