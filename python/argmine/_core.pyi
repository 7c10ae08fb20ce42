from collections.abc import Sequence
from os import PathLike
from typing import final

__all__ = ["ANSWERS_COLUMN", "VERSION", "Answerer", "ArgmineError", "Model", "Running", "command", "mine", "train"]

ANSWERS_COLUMN: str
VERSION: str

class ArgmineError(Exception): ...

@final
class Running:
    def __new__(cls, precision: str | None, normalise: bool, threads: int | None) -> Running: ...

@final
class Model:
    def __new__(cls, name: str, running: Running) -> Model: ...
    @property
    def labels(self) -> list[str]: ...
    def scores(self, texts: Sequence[str], claim: str | None) -> bytearray: ...
    def explain(self, texts: Sequence[str], claim: str | None, samples: int) -> list[str]: ...
    def embed(self, texts: Sequence[str]) -> tuple[bytearray, int]: ...

@final
class Answerer:
    def __new__(cls, settings: str, running: Running) -> Answerer: ...
    def answer(self, texts: Sequence[str]) -> list[str]: ...

def mine(
    paths: Sequence[str | PathLike[str]],
    reading: dict[str, str],
    folder: str | PathLike[str],
    settings: str,
    running: Running,
) -> list[str]: ...
def train(
    posts: Sequence[tuple[str, str]],
    claim: str | None,
    recipe: str,
    settings: str,
    folder: str | PathLike[str],
    running: Running,
) -> None: ...
def command(arguments: Sequence[str]) -> int: ...
