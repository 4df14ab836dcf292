"""The review page in headless Chromium."""

import re
import shutil
from pathlib import Path

import pytest

from vidaudit.results.verdicts import Verdicts

playwright = pytest.importorskip("playwright.sync_api", reason="Playwright is not installed")
expect = playwright.expect
expect.set_options(timeout=60_000)


@pytest.fixture(scope="module")
def browser():
    with playwright.sync_playwright() as driver:
        on_path = [shutil.which(name) for name in ("chromium", "chromium-browser", "google-chrome")]
        path = next(filter(None, on_path), driver.chromium.executable_path)
        if not Path(path).exists():
            pytest.skip("no Chromium on PATH; install one, or run `playwright install chromium`")
        yield driver.chromium.launch(executable_path=path)


@pytest.fixture
def page(browser):
    errors = []
    page = browser.new_page()
    page.set_default_timeout(60_000)
    page.on("pageerror", lambda error: errors.append(error))
    yield page
    page.close()
    assert not errors


def shows(page, title):
    expect(page.locator("#item[data-id] #title")).to_have_text(title)


def plays(page):
    for _ in range(600):
        if page.locator("#clip").evaluate("clip => clip.currentTime") > 0.3:
            return
        page.wait_for_timeout(100)
    pytest.fail("the clip did not play")


def decisions(audit):
    return [(v.decision, v.seen, v.comment) for v, _, _ in Verdicts(audit).latest(audit.record("van"))]


def test_the_clip_plays_and_one_key_decides(page, server, audit):
    page.goto(server.url)
    shows(page, "Phone call")
    plays(page)
    assert page.locator("#clip").evaluate("clip => [clip.videoWidth, clip.loop]") == [640, True]
    expect(page.locator("#facts")).to_contain_text("<b>Driver 17</b> 李")

    page.keyboard.press("n")
    page.keyboard.type("cd <i>an ear</i>\n")
    page.keyboard.press("d")
    shows(page, "Yawn")
    page.keyboard.press("8")
    shows(page, "Spot check")
    assert decisions(audit) == [("dismissed", None, "cd <i>an ear</i>"), ("relabelled", "smoking", "")]

    page.keyboard.press("u")
    shows(page, "Yawn")
    page.keyboard.press("c")
    shows(page, "Spot check")
    plays(page)
    page.keyboard.press("i")
    page.keyboard.press("5")
    expect(page.locator("#finished")).to_be_visible()
    expect(page.locator("#scores")).to_contain_text(re.compile(r"Precision50% .*\(MR\)\d+%"))
    assert decisions(audit)[1:] == [("confirmed", None, ""), ("missed", "phone_call", "")]
    assert Verdicts(audit).latest(audit.record("van"))[2][0].seen_s[0] > 0.3

    page.reload()
    page.locator("nav li").first.click()
    expect(page.locator("#verdict")).to_contain_text("Dismissed · Auditor 1")
    expect(page.locator("#comment")).to_have_value("cd <i>an ear</i>")


def test_missing_footage_is_explained_and_a_lost_verdict_is_not_hidden(page, server, audit, card):
    shutil.rmtree(card)
    page.goto(server.url)
    expect(page.locator("#waiting")).to_contain_text("no longer where it was scanned")
    audit.remove("van")
    page.keyboard.press("c")
    expect(page.locator("#error")).to_contain_text("Not saved")
    shows(page, "Phone call")
