"""The HTTP API, and who may use it."""

import http.client
import json
import subprocess
from concurrent.futures import ThreadPoolExecutor

import jsonschema
import openapi_spec_validator
import pytest
from conftest import ARGMINE, CLAIM


def ask(server, path, body=None, **headers):
    connection = http.client.HTTPConnection(server.url.removeprefix("http://"))
    connection.request("GET" if body is None else "POST", path, body and json.dumps(body), headers)
    response = connection.getresponse()
    return response.status, json.load(response)


def test_answers_are_the_commands_and_fit_the_description(argmine, serve):
    server, posts = serve(), argmine("read", "examples/posts.csv")[:2]
    description = ask(server, "/openapi.json")[1]
    openapi_spec_validator.validate(description)
    for command, claim in [("classify", None), ("classify", CLAIM), ("embed", None), ("explain", None)]:
        status, answer = ask(
            server, f"/v1/{command}", {"texts": [" ", *(post["text"] for post in posts)], "claim": claim}
        )
        content = description["paths"][f"/v1/{command}"]["post"]["responses"]["200"]["content"]
        jsonschema.validate(answer, content["application/json"]["schema"])
        assert status == 200 and answer["results"][0] is None
        records = argmine(command, "-", *(["--claim", claim] if claim else []), posts=posts)
        for result, record in zip(answer["results"][1:], records, strict=True):
            assert result == {name: record.get(name, False) for name in result}


@pytest.fixture
def server(serve, quick_models):
    return serve("--model", quick_models[3])


def test_many_clients_each_get_their_own_answers(argmine, server, quick_models):
    posts = [post for post in argmine("read", "examples/posts.csv") if post["text"]]
    expected = [record["scores"] for record in argmine("classify", "-", "--model", quick_models[3], posts=posts)]

    def scores(first):
        _, answer = ask(server, "/v1/classify", {"texts": [post["text"] for post in posts[first : first + first % 5]]})
        return [result["scores"] for result in answer["results"]]

    with ThreadPoolExecutor(64) as clients:
        assert list(clients.map(scores, range(230))) == [expected[first : first + first % 5] for first in range(230)]


def test_limits_and_bad_requests(server):
    bodies = [
        {"texts": ["a"] * 257},
        {"texts": ["a" * (1 << 20)]},
        {"text": "a"},
        {"texts": [1]},
        {"texts": ["a"], "claim": "b"},
    ]
    answers = [ask(server, "/v1/classify", body) for body in bodies]
    assert [status for status, _ in answers] == [413, 413, 400, 400, 400]
    assert "limit is 256" in answers[0][1]["error"] and ask(server, "/health")[0] == 200


def test_a_full_queue_answers_429_and_then_recovers(server):
    slow = {"texts": [" ".join(f"word{number}" for number in range(400))] * 8}
    with ThreadPoolExecutor(32) as clients:
        statuses = set(clients.map(lambda _: ask(server, "/v1/explain", slow)[0], range(32)))
    assert statuses == {200, 429} and ask(server, "/v1/explain", slow)[0] == 200


def test_a_foreign_host_or_origin_is_refused(server):
    def status(**headers):
        return ask(server, "/v1/classify", {"texts": ["a"]}, **headers)[0]

    assert [status(Host=host) for host in ("localhost:1", "[::1]", "a.example", "localhost.a.example")] == [
        200,
        200,
        403,
        403,
    ]
    assert [status(Origin=origin) for origin in (server.url, "http://a.example", "null", "http://127.0.0.1:1")] == [
        200,
        403,
        403,
        403,
    ]


def test_another_address_needs_a_token(serve, quick_models):
    refused = subprocess.run([ARGMINE, "serve", "--host", "0.0.0.0"], capture_output=True, text=True, timeout=60)
    assert refused.returncode == 1 and "ARGMINE_TOKEN" in refused.stderr
    server = serve("--model", quick_models[3], ARGMINE_TOKEN="a-token-of-some-length")
    tokens = [{}, {"Authorization": "Bearer a-token"}, {"Authorization": "Bearer a-token-of-some-length"}]
    assert [ask(server, "/v1/classify", {"texts": ["a"]}, **token)[0] for token in tokens] == [401, 401, 200]
    assert ask(server, "/project/labels.csv")[0] == 401 and ask(server, "/health")[0] == 200
