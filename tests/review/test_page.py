"""The review page in headless Chromium."""

import re
import shutil
import subprocess
import sys
from datetime import date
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
    """And for long enough to take a verdict."""
    expect(page.locator("#item[data-id]:has(#confirm:enabled) #title")).to_have_text(title)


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
    assert page.locator("#clip").evaluate("clip => [clip.videoWidth, clip.loop, clip.controls]") == [640, True, True]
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
    page.click("[data-key=i]")
    page.keyboard.press("5")
    expect(page.locator("#finished")).to_be_visible()
    expect(page.locator("#scores")).to_contain_text(re.compile(r"Precision50% .*\(MR\)\d+%"))
    assert decisions(audit)[1:] == [("confirmed", None, ""), ("missed", "phone_call", "")]
    assert Verdicts(audit).latest(audit.record("van"))[2][0].seen_s[0] > 0.3

    page.reload()
    page.locator("nav li", has_text="dismissed").click()
    expect(page.locator("#history")).to_contain_text(re.compile("not what happened Auditor 1.*cd <i>an ear</i>"))


def test_a_second_click_or_enter_judges_nothing_unseen(page, server, audit):
    page.goto(server.url)
    shows(page, "Phone call")
    # Timed in the page, where a slow machine cannot stretch the gap.
    page.locator("#confirm").evaluate("button => { button.click(); setTimeout(() => button.click(), 300) }")
    shows(page, "Yawn")
    page.click("#dismiss")
    shows(page, "Spot check")
    page.keyboard.press("Enter")
    page.wait_for_timeout(700)
    assert [decision for decision, _, _ in decisions(audit)] == ["confirmed", "dismissed"]


def test_a_comment_typed_without_n_is_a_comment_and_outlives_a_skip_and_an_undo(page, server, audit):
    page.goto(server.url)
    shows(page, "Phone call")
    page.keyboard.type("Could be a radio 1\n")
    page.keyboard.press("ArrowRight")
    shows(page, "Yawn")
    assert not decisions(audit)
    page.fill("#comment", "Singing")
    page.click("#allowed")
    shows(page, "Spot check")
    page.reload()
    shows(page, "Phone call")
    expect(page.locator("#history")).to_contain_text("Could be a radio 1")
    page.keyboard.press("u")
    shows(page, "Yawn")
    expect(page.locator("#history li:not(.undone)")).to_contain_text("Singing")
    assert not decisions(audit)


def test_a_key_does_nothing_while_the_clip_is_being_cut(page, server, audit):
    page.route("**/clip/*", lambda route: None)
    page.goto(server.url)
    expect(page.locator("#waiting")).to_contain_text("Cutting")
    page.wait_for_timeout(1000)
    page.keyboard.press("c")
    expect(page.locator("#saved")).to_contain_text("watch the clip first")
    assert not decisions(audit)


def test_a_decided_event_takes_a_comment_and_a_coaching_and_keeps_its_relabel(page, server, audit):
    page.goto(server.url)
    shows(page, "Phone call")
    page.keyboard.press("8")
    shows(page, "Yawn")
    page.keyboard.press("ArrowLeft")
    shows(page, "Smoking")
    page.keyboard.type("A vape\n")
    expect(page.locator("#history")).to_contain_text("A vape")
    page.fill("#day", "2031-03-12")
    page.fill("#comment", "Agreed to stop")
    page.click("#coached")
    expect(page.locator("#history")).to_contain_text(re.compile("coached on 12 Mar 2031.*Agreed to stop"))
    page.keyboard.press("c")
    shows(page, "Yawn")
    assert audit.events(["van"]).filter(judged_behaviour="phone_call").select("behaviour", "coached_on").row(0) == (
        "smoking",
        date(2031, 3, 12),
    )


def test_marks_on_either_side_of_the_loop_are_ordered_and_shown_again(page, server, audit):
    page.goto(server.url)
    shows(page, "Phone call")
    page.select_option("#by-title", "Spot check")
    shows(page, "Spot check")
    for key, at_s in (("i", 2), ("o", 1)):
        page.locator("#clip").evaluate("(clip, at) => { clip.pause(); clip.currentTime = at }", at_s)
        page.click(f"[data-key={key}]")
    expect(page.locator("#marks")).to_have_text("Marked 1.0 to 2.0 s")
    page.keyboard.press(".")
    assert page.locator("#clip").evaluate("clip => clip.currentTime") == pytest.approx(1.07, abs=0.01)
    page.keyboard.press("5")
    expect(page.locator("#left")).to_be_visible()
    expect(page.locator("#left")).to_have_text("Nothing is left under this filter")
    page.locator("nav li", has_text="Spot check").click()
    expect(page.locator("#marks")).to_have_text("Shaded 1.0 to 2.0 s")
    added = audit.events(["van"]).filter(verdict="added")
    assert added.select("behaviour", "status", pl.col("end_s") - pl.col("start_s")).rows() == [
        ("phone_call", "finding", pytest.approx(1))
    ]


def test_a_finding_is_added_beside_an_event_and_a_black_check_is_not_called_clean(page, server, audit):
    page.goto(server.url)
    shows(page, "Phone call")
    page.click("[data-key=i]")
    page.click("[data-seen=smoking]")
    expect(page.locator("nav li", has_text="Smoking")).to_contain_text("added")
    shows(page, "Phone call")
    page.locator("nav li", has_text="Spot check").click()
    shows(page, "Spot check")
    page.keyboard.press("x")
    shows(page, "Phone call")
    assert "unseen" in [decision for decision, _, _ in decisions(audit)]
    assert audit.events(["van"]).filter(behaviour="smoking")["status"].to_list() == ["finding"]


def test_a_second_tab_is_shown_the_first_ones_verdict_before_it_may_decide(page, browser, server, audit):
    page.goto(server.url)
    shows(page, "Phone call")
    with browser.new_page() as other:
        other.goto(server.url)
        shows(other, "Phone call")
        other.fill("#comment", "Plainly a call")
        other.click("#confirm")
        shows(other, "Yawn")
    page.click("#dismiss")
    expect(page.locator("#error")).to_contain_text("someone has just written on this")
    expect(page.locator("#history")).to_contain_text("Plainly a call")
    assert decisions(audit) == [("confirmed", None, "Plainly a call")]
    page.click("#wrong-person")
    shows(page, "Yawn")
    assert decisions(audit) == [("dismissed", None, "")]


def test_on_a_phone_the_clip_fills_the_width_and_nothing_runs_off_it(page, server):
    page.set_viewport_size({"width": 390, "height": 800})
    page.goto(server.url)
    shows(page, "Phone call")
    assert page.locator("#clip").bounding_box()["width"] > 340
    assert page.evaluate("document.documentElement.scrollWidth") == 390


def test_missing_footage_is_explained_and_a_lost_verdict_is_not_hidden(page, server, audit, card):
    shutil.rmtree(card)
    page.goto(server.url)
    expect(page.locator("#waiting")).to_contain_text("no longer where it was scanned")
    shows(page, "Phone call")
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
            expect(page.locator("#saved")).to_contain_text("Saved")
        finally:
            review.kill()

    (card / "cab.mp4").rename(card / "renamed.mp4")
    policy = tmp_path / "strict.toml"
    policy.write_text('extends = "fleet"\n[eyes_closed]\nmax_ratio = 0.45\n', encoding="utf-8")
    after = scan("--policy", policy)
    assert after["start_s"] == pytest.approx(before["start_s"], abs=0.3)
    assert (after["source"], after["status"]) == ("renamed.mp4", "dismissed")
    page.goto(report.as_uri())
    expect(page.locator("body")).to_contain_text(
        re.compile("dismissed as not what happened by Auditor 9 on .*Sun in the eyes")
    )
