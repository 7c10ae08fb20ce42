"""Mining, from files or from posts in memory."""

import html
import json
import os
import tempfile
import warnings
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from argmine import _core
from argmine._model import Precision, strings

Name = str | os.PathLike[str]


class Debate:
    """What `mine` found. In a notebook it shows as the report."""

    def __init__(self, folder: Path) -> None:
        self.report: str = (folder / "report.html").read_text(encoding="utf-8")
        self.summary: dict[str, Any] = json.loads((folder / "summary.json").read_bytes())
        self.posts: list[dict[str, Any]] = [*map(json.loads, (folder / "posts.jsonl").read_bytes().splitlines())]

    def _repr_html_(self) -> str:
        style = "width: 100%; height: 48rem; border: 0; background: #fff"
        return f'<iframe sandbox title="The debate" style="{style}" srcdoc="{html.escape(self.report)}"></iframe>'


def settings(claim: str | Iterable[str] | None, **others: Name | bool | None) -> str:
    """The library's settings as JSON. Those that are None keep their defaults."""
    claims = [claim] if isinstance(claim, str) else list(claim or [])
    return json.dumps({"claims": claims, **others}, default=os.fspath)


def files(posts: Any, scratch: Path) -> list[Name]:
    """Posts in memory go through a file too, so that the one reader finds their columns."""
    path = scratch / "the posts.jsonl"
    if isinstance(posts, str | os.PathLike):
        return [posts]
    if hasattr(posts, "write_ndjson"):
        posts.write_ndjson(path)
    elif hasattr(posts, "to_json") and hasattr(posts, "columns"):
        posts.to_json(path, orient="records", lines=True, date_format="iso", double_precision=15)
    else:
        rows = list(posts)
        if rows and all(isinstance(row, os.PathLike) for row in rows):
            return rows
        records = (row if isinstance(row, Mapping) else {"text": strings([row])[0]} for row in rows)
        path.write_text("".join(json.dumps(dict(record), default=str) + "\n" for record in records), encoding="utf-8")
    return [path]


def mine(
    posts: Any,
    claim: str | Iterable[str] | None = None,
    *,
    output: Name | None = None,
    text_column: str | None = None,
    id_column: str | None = None,
    author_column: str | None = None,
    time_column: str | None = None,
    encoding: str | None = None,
    by: str | None = None,
    model: Name | None = None,
    role_model: Name | None = None,
    reason_model: Name | None = None,
    all_languages: bool = False,
    screen: bool = True,
    show_people: bool = False,
    precision: Precision | None = None,
    normalise: bool = True,
    threads: int | None = None,
) -> Debate:
    """Does what `argmine mine` does.

    `posts` is a path, a list of `Path`s, of texts or of dicts, or a pandas or Polars frame. `claim` is a sentence or
    several. With an `output` folder, the files are kept there for `argmine serve`.
    """
    chosen = settings(
        claim,
        by=by,
        stance_model=model,
        role_model=role_model,
        reason_model=reason_model,
        all_languages=all_languages,
        screen=screen,
        show_people=show_people,
    )
    given = {"text": text_column, "id": id_column, "author": author_column, "time": time_column, "encoding": encoding}
    reading = {name: value for name, value in given.items() if value}
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        folder = Path(output or Path(scratch) / "debate")
        running = _core.Running(precision, normalise, threads)
        broken = _core.mine(files(posts, Path(scratch)), reading, folder, chosen, running)
        if broken:
            warnings.warn(f"Records skipped: {len(broken)}. The first: {broken[0]}", stacklevel=2)
        return Debate(folder)
