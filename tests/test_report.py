"""The README's example, and its report in a real browser."""

import json
import re
import shutil

import pytest
from conftest import CLAIM
from playwright.sync_api import sync_playwright


@pytest.fixture(scope="module")
def mined(argmine, tmp_path_factory):
    folder = tmp_path_factory.mktemp("mined")
    argmine("mine", "examples/posts.csv", "--claim", CLAIM, "--by", "area", "-o", folder)
    return folder


@pytest.fixture
def page(mined):
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        requests = []
        page.on("request", lambda request: requests.append(request.url))
        page.goto((mined / "report.html").as_uri())
        yield page
        assert requests == [page.url.split("#")[0]]


def test_the_answer_comes_first(page, mined):
    claim = json.loads((mined / "summary.json").read_text())["claims"][0]
    assert f"{claim['for']['share']:.0%} are for" in page.inner_text(".lead")
    assert page.locator(".caution").bounding_box()["y"] < page.viewport_size["height"]
    for side in ("for", "against"):
        assert len(claim[side]["reasons"]) >= 3
        assert all(reason["posts"] < 0.6 * claim[side]["posts"] for reason in claim[side]["reasons"])


def test_the_keyboard_opens_the_posts_behind_a_number(page):
    posts = page.locator(".reasons .posts").first
    assert not posts.is_visible()
    for key in ("Tab", "Tab", "Enter"):
        page.keyboard.press(key)
    assert posts.is_visible()


def test_it_fits_a_phone_and_names_nobody(page):
    page.set_viewport_size({"width": 340, "height": 700})
    page.evaluate("document.querySelectorAll('details').forEach(details => details.open = true)")
    assert page.evaluate("document.documentElement.scrollWidth") <= 340
    assert not re.search(r"user\d|https?:|@(?!user)", page.inner_text("body"))
