"""Sends the API one post a request from 64 clients for a minute, checks every answer, and watches memory. Linux only.

usage: python benchmarks/serving.py POSTS
"""

import http.client
import json
import random
import re
import subprocess
import sys
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from common import ARGMINE, argmine

CLIENTS, SECONDS = 64, 60

posts = [post for post in argmine("read", sys.argv[1]) if post["text"]][:500]
known = [
    (post["text"], record["scores"]) for post, record in zip(posts, argmine("classify", "-", posts=posts), strict=True)
]


def client(address: str, end: float) -> Counter[str]:
    connection, outcomes = http.client.HTTPConnection(address), Counter[str]()
    while time.monotonic() < end:
        text, scores = random.choice(known)
        connection.request("POST", "/v1/classify", json.dumps({"texts": [text]}))
        response = connection.getresponse()
        answer = json.load(response)
        outcomes["right" if response.status == 200 and answer["results"][0]["scores"] == scores else "lost"] += 1
    return outcomes


with subprocess.Popen([ARGMINE, "serve", "--port", "0"], stderr=subprocess.PIPE, text=True) as server:
    assert server.stderr
    address = re.findall(r"http://([\d.:]+)", server.stderr.readline())[0]
    with ThreadPoolExecutor(CLIENTS) as pool:
        clients = [pool.submit(client, address, time.monotonic() + SECONDS) for _ in range(CLIENTS)]
        memory = []
        for _ in range(6):
            time.sleep(SECONDS / 6)
            memory.append(int(re.findall(r"VmRSS:\s*(\d+)", Path(f"/proc/{server.pid}/status").read_text())[0]) // 1024)
    server.kill()
print(
    dict(sum((done.result() for done in clients), Counter[str]())), "in", SECONDS, "s; MiB every ten seconds:", memory
)
