"""The web app in a real browser."""

import json
import re
import shutil

import pytest
from conftest import CLAIM
from playwright.sync_api import expect, sync_playwright


@pytest.fixture
def page():
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        errors = []
        page.on("pageerror", lambda error: errors.append(error))
        yield page
        assert errors == []


@pytest.fixture
def folder(argmine, quick_models, tmp_path):
    argmine("mine", "examples/posts.csv", "--claim", CLAIM, *quick_models[:4], "-o", tmp_path / "out")
    return tmp_path / "out"


def press(page, key):
    with page.expect_response(re.compile("project/(label|undo)")) as response:
        page.keyboard.press(key)
    post = response.value.json()["post"]
    assert set(post) == {"post", "text", "time", "author", "is_reply", "parent"}
    expect(page.locator(".card p.text")).to_have_text(post["text"])


def label(page, queue, count):
    page.get_by_role("button", name=queue, exact=True).click()
    expect(page.get_by_role("button", name=queue, exact=True)).to_have_attribute("aria-pressed", "true")
    for _ in range(count):
        press(page, "123"[len(page.inner_text(".card")) % 3])


def test_label_reload_retrain_and_read_the_corrected_share(argmine, serve, page, tmp_path):
    folder = tmp_path / "out"
    argmine("mine", "examples/posts.csv", "--claim", CLAIM, "-o", folder)
    server = serve(folder)
    page.goto(f"{server.url}/#label")
    page.get_by_label("Your name").fill("first")
    page.keyboard.press("Enter")
    label(page, "Audit", 35)
    seen, tally = page.inner_text(".card"), page.inner_text("#tally")
    press(page, "a")
    press(page, "u")
    page.reload()
    expect(page.locator(".card")).to_have_text(seen)
    expect(page.locator("#tally")).to_have_text(tally)
    label(page, "Teach", 24)

    server.kill()
    assert len(argmine("label", folder, "--export")) == 35 + 24
    page.goto(f"{serve(folder).url}/#shares")
    page.get_by_role("button", name="Retrain").click()
    expect(page.locator("#job progress")).to_be_visible()
    expect(page.get_by_role("row", name="Model 1")).to_contain_text("audit posts", timeout=600_000)
    expect(page.get_by_role("button", name="Use", exact=True)).to_be_enabled()
    expect(page.get_by_text("In use")).to_have_count(1)
    share = json.loads((folder / "summary.json").read_text())["claims"][0]["corrected"]["for"]
    assert share["low"] < share["share"] < share["high"]
    expect(page.locator("#corrected-for")).to_have_text(f"{share['share']:.0%}")
    with page.expect_popup() as report:
        page.get_by_role("button", name="Open the report").click()
    expect(report.value.locator(".lead")).to_contain_text(f"{share['share']:.0%} are for ({100 * share['low']:.0f} to")


def test_edits_reach_the_report_and_outlive_mining_again(argmine, quick_models, serve, page, folder):
    def reasons():
        return json.loads((folder / "summary.json").read_text())["claims"][0]["for"]["reasons"]

    def change(act):
        with page.expect_response(re.compile("project/edit")) as response:
            act()
        assert response.value.ok
        expect(side.locator(".reason")).to_have_count(len(reasons()))

    before, server = reasons(), serve(folder)
    page.goto(f"{server.url}/#reasons")
    side = page.locator("section").first
    change(lambda: side.locator("select").nth(1).select_option(index=1))
    side.locator("textarea").first.fill("<b>Clean</b> air")
    change(lambda: page.keyboard.press("Enter"))
    change(side.get_by_role("button", name="Remove").last.click)
    assert (reasons()[0]["reason"], reasons()[0]["posts"]) == (
        "<b>Clean</b> air",
        before[0]["posts"] + before[1]["posts"],
    )
    assert len(reasons()) == len(before) - 2 and "&lt;b&gt;Clean" in (folder / "report.html").read_text()
    side.locator("input").fill(before[-1]["examples"][0]["text"])
    change(lambda: page.keyboard.press("Enter"))
    assert sum(reason["own_words"] for reason in reasons()) == 2
    page.get_by_role("button", name="Undo the last edit").click()
    expect(side.locator(".reason")).to_have_count(len(before) - 2)
    edited = reasons()
    server.kill()
    argmine("mine", "examples/posts.csv", "--claim", CLAIM, *quick_models[:4], "-o", folder)
    assert reasons() == edited


def test_a_post_opens_with_its_parent_and_stays_text(argmine, quick_models, serve, page, tmp_path):
    posts = [
        {"id": "1", "text": "Should the council ban cars?", "time": "2024-01-01"},
        {"id": "2", "text": "<img src=x onerror=alert(1)> yes @secret_handle", "reply_to": "1", "time": "2024-01-02"},
    ]
    argmine("mine", "-", "--claim", CLAIM, *quick_models, "-o", tmp_path / "out", posts=posts)
    page.set_viewport_size({"width": 340, "height": 700})
    page.goto(f"{serve(tmp_path / 'out', ARGMINE_TOKEN='a-token-of-some-length').url}/#token=a-token-of-some-length")
    expect(page.locator("details")).to_have_count(2)
    page.get_by_label("From", exact=True).fill("2024-01-02")
    expect(page.locator("details")).to_have_count(1)
    page.click("summary")
    expect(page.locator("blockquote")).to_contain_text(posts[0]["text"])
    expect(page.locator(".more p.text")).to_have_text("<img src=x onerror=alert(1)> yes @user")
    assert page.locator("img").count() == 0 and "secret" not in page.content() + page.url
    assert page.evaluate("document.documentElement.scrollWidth") <= 340
    page.get_by_label("Words").fill("secret")
    expect(page.locator("details")).to_have_count(0)
