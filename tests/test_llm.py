"""Labels from a language model: a real llama.cpp server with a tiny random model, and a local mock for faults."""

import json
import os
import shutil
import socket
import subprocess
import threading
import time
from http.server import BaseHTTPRequestHandler, HTTPServer

import gguf
import numpy as np
import pytest
from conftest import ARGMINE, CLAIM, ROOT

KEY = "sk-a-secret-key"


@pytest.fixture
def folder(argmine, quick_models, tmp_path):
    posts = [{"text": f"@secret_handle car {post} is at https://secret.example.org/{post}"} for post in range(90)]
    argmine("mine", "-", "--claim", CLAIM, *quick_models, "-o", tmp_path / "out", posts=posts)
    return tmp_path / "out"


@pytest.fixture
def mock():
    """Gives the answers in `faults` first, each a status, headers and a body, and then a stance."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.reply(200, {}, {"data": [{"id": "/models/mock"}]})

        def do_POST(self):
            body = json.loads(self.rfile.read(int(self.headers["content-length"])))
            server.requests.append((time.monotonic(), self.path, self.headers["authorization"], body))
            post = json.loads(body["messages"][-1]["content"])["post"]
            stance = "for" if " the " in post else "against" if " a" in post else "neither"
            if answer := server.faults.pop(0) if server.faults else saying(json.dumps({"stance": stance})):
                self.reply(*answer)

        def reply(self, status, headers, body):
            self.send_response(status)
            for header in headers.items():
                self.send_header(*header)
            self.end_headers()
            self.wfile.write(json.dumps(body).encode())

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.requests, server.faults, server.url = [], [], f"http://127.0.0.1:{server.server_port}/v1"
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()


def saying(content):
    return 200, {}, {"choices": [{"message": {"content": content}}]}


def run(*arguments, **variables):
    variables = {**os.environ, "ARGMINE_LLM_KEY": KEY, **variables}
    return subprocess.run([ARGMINE, *map(str, arguments)], capture_output=True, text=True, env=variables, cwd=ROOT)


def test_passing_faults_are_outlasted_and_nothing_private_leaves(argmine, folder, mock):
    unsupported = {"error": {"message": "Unsupported", "param": "temperature"}}
    mock.faults = [(429, {"Retry-After": "1"}, {}), (503, {}, {}), None, (400, {}, unsupported), saying("Yes!")]
    done = run("label", folder, "--llm", mock.url, "--count", 5)
    labels, (times, paths, keys, bodies) = argmine("label", folder, "--export"), zip(*mock.requests, strict=True)
    assert [(row["source"], row["queue"], row["annotator"]) for row in labels] == [
        ("model", "teach", "mock (model)")
    ] * 5
    assert "no stance: 1" in done.stderr and times[1] - times[0] >= 1 and "temperature" not in bodies[-1]
    assert (
        set(paths) == {"/v1/chat/completions"} and set(keys) == {f"Bearer {KEY}"} and "secret" not in json.dumps(bodies)
    )
    assert not any(KEY.encode() in path.read_bytes() for path in folder.rglob("*") if path.is_file())


def test_the_cap_stops_a_run_and_the_next_goes_on(argmine, folder, mock):
    command = ["label", folder, "--llm", mock.url, "--llm-model", "mock", "--count", 7]
    assert "Stopped at --max-requests 4" in run(*command, "--max-requests", 4).stderr and len(mock.requests) == 4
    run(*command, ARGMINE_LLM_KEY="", OPENAI_API_KEY=KEY)
    assert len({row["id"] for row in argmine("label", folder, "--export")}) == len(mock.requests) == 7
    assert mock.requests[-1][2] is None


@pytest.mark.parametrize(
    ("faults", "message"),
    [
        ([(401, {}, {"error": {"message": f"Incorrect key {KEY}"}})], "check the key"),
        ([(429, {}, {"error": {"code": "insufficient_quota", "message": "No credit"}})], "No credit"),
        ([(307, {"Location": "/elsewhere"}, {})], "no redirect"),
        ([(500, {"retry-after-ms": "1"}, {})] * 6, "labels so far are kept"),
        ([saying("I cannot help")] * 10, "no stance"),
    ],
)
def test_lasting_faults_end_the_run(folder, mock, faults, message):
    mock.faults = list(faults)
    done = run("label", folder, "--llm", mock.url)
    assert done.returncode == 1 and message in done.stderr and KEY not in done.stderr
    assert len(mock.requests) == len(faults)


def test_mine_labels_adapts_and_reports(quick_models, mock, tmp_path):
    done = run(
        "mine", "examples/posts.csv", "--claim", CLAIM, *quick_models, "--llm", mock.url, "--count", 40, "-o", tmp_path
    )
    summary = json.loads((tmp_path / "summary.json").read_text())
    assert "Model 1 was taught 32 posts" in done.stderr and summary["claims"][0]["corrected"] is None
    assert "32 of them model-labelled" in (tmp_path / "report.html").read_text()


def test_a_refused_post_is_passed_over_once(folder, mock):
    mock.faults = [(400, {}, {"error": {"code": "content_filter"}})]
    for count in (2, 4):
        assert run("label", folder, "--llm", mock.url, "--count", count).returncode == 0
    assert len({json.dumps(request[3]) for request in mock.requests}) == len(mock.requests) == 5


def write_tiny_llama(path):
    tokens, width = ["<unk>", "<s>", "</s>", *(f"<0x{byte:02X}>" for byte in range(256))], 32
    writer = gguf.GGUFWriter(path, "llama")
    sizes = {"context_length": 4096, "embedding_length": width, "block_count": 1, "feed_forward_length": width}
    for name, value in {**sizes, "head_count": 1, "layer_norm_rms_eps": 1e-5, "tokenizer_model": "llama"}.items():
        getattr(writer, f"add_{name}")(value)
    writer.add_add_space_prefix(False)
    writer.add_token_list(tokens)
    writer.add_token_scores([0.0] * len(tokens))
    writer.add_token_types([2, 3, 3] + [6] * 256)
    shapes = {"token_embd": (len(tokens), width), "output": (len(tokens), width), "output_norm": (width,)}
    shapes |= {f"blk.0.{name}_norm": (width,) for name in ("attn", "ffn")}
    linear = ("attn_q", "attn_k", "attn_v", "attn_output", "ffn_gate", "ffn_up", "ffn_down")
    random = np.random.default_rng(0)
    for name, shape in (shapes | {f"blk.0.{name}": (width, width) for name in linear}).items():
        writer.add_tensor(f"{name}.weight", random.normal(size=shape).astype(np.float32))
    for step in (writer.write_header_to_file, writer.write_kv_data_to_file, writer.write_tensors_to_file, writer.close):
        step()


@pytest.mark.skipif(not shutil.which("llama-server"), reason="llama.cpp is not installed")
def test_llama_cpp_makes_even_a_random_model_answer_with_a_stance(argmine, folder, tmp_path):
    write_tiny_llama(tmp_path / "tiny.gguf")
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = str(free.getsockname()[1])
    flags = ["--host", "127.0.0.1", "--port", port, "--api-key", KEY, "--threads", "1", "--chat-template", "chatml"]
    with subprocess.Popen(
        ["llama-server", "-m", tmp_path / "tiny.gguf", *flags], stderr=subprocess.PIPE, text=True
    ) as server:
        try:
            next(line for line in server.stderr if "listening" in line)
            threading.Thread(target=server.stderr.read, daemon=True).start()
            done = run("label", folder, "--llm", f"http://127.0.0.1:{port}", "--count", 6)
            assert "Model-labelled now: 6. Passed over for an answer that was no stance: 0" in done.stderr
        finally:
            server.kill()
    assert {row["annotator"] for row in argmine("label", folder, "--export")} == {"tiny.gguf (model)"}
