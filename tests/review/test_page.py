"""The review page in headless Chromium."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

import polars as pl
import pytest

from vidaudit.results.folder import Results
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


def test_a_verdict_survives_a_rescan_that_moves_its_edges_and_the_report_shows_it(page, samples, tmp_path):
    def vidaudit(*args):
        return [sys.executable, "-m", "vidaudit", *map(str, args), "--jobs", "1"]

    def scan(*options):
        subprocess.run(vidaudit("scan", card, "--out", report, *options), check=True, capture_output=True)
        results = Results(report.with_suffix(".audit"))
        events = results.events(record.trip for record in results.records())
        return events.filter(behaviour="eyes_closed").row(0, named=True)

    card, report = tmp_path / "card", tmp_path / "report.html"
    card.mkdir()
    shutil.copy(samples / "fleet/van-12/DCIM/Movie/2026_0616_133020_I.MP4", card / "cab.mp4")
    before = scan()
    # As an older version might have found it. The drawn closure is too crisp for a threshold to move it.
    results = Results(report.with_suffix(".audit"))
    edges = pl.col("start_s", "end_s", "trip_start_s") - 0.7
    results.save(results.record(before["trip"]), results.events([before["trip"]]).with_columns(edges))

    command = vidaudit("review", report.with_suffix(".audit"), "--no-browser", "--reviewer", "Auditor 9")
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as review:
        try:
            page.goto(review.stdout.readline().split()[-1])
            shows(page, "Eyes closed")
            expect(page.locator("#plot svg")).to_be_visible()
            plays(page)
            page.fill("#comment", "Sun in the eyes")
            page.click("#dismiss")
            expect(page.locator("#saved")).to_contain_text("Dismissed")
        finally:
            review.kill()

    (card / "cab.mp4").rename(card / "renamed.mp4")
    policy = tmp_path / "strict.toml"
    policy.write_text('extends = "fleet"\n[eyes_closed]\nmax_ratio = 0.45\n', encoding="utf-8")
    after = scan("--policy", policy)
    assert after["start_s"] == pytest.approx(before["start_s"], abs=0.3)
    assert (after["source"], after["status"]) == ("renamed.mp4", "dismissed")
    page.goto(report.as_uri())
    expect(page.locator("body")).to_contain_text(re.compile("dismissed by Auditor 9 on .*Sun in the eyes"))
