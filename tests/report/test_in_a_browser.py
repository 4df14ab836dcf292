from click.testing import CliRunner

from tests.review.test_page import browser, page  # noqa: F401
from vidaudit.cli import main


def test_the_page_shows_stills_and_plays_a_clip_from_disk_alone(page, samples, tmp_path):  # noqa: F811
    video, out = samples / "fleet/van-12/DCIM/Movie/2026_0616_133020_I.MP4", tmp_path / "report.html"
    scan = ["scan", str(video), "--out", str(out), "--jobs", "1"]
    assert CliRunner().invoke(main, scan, catch_exceptions=False).exit_code == 0

    fetched = []
    page.on("request", lambda request: fetched.append(request.url))
    page.goto(out.as_uri())
    widths = page.locator("#event-1 img").evaluate_all("stills => stills.map(still => still.naturalWidth)")
    assert len(widths) == 3 and all(widths)
    play = "clip => new Promise(moved => { clip.ontimeupdate = () => moved(true); clip.play().catch(moved) })"
    assert page.locator("#event-1 video").evaluate(play) is True
    page.set_viewport_size({"width": 390, "height": 800})
    assert page.evaluate("document.documentElement.scrollWidth") == 390
    assert page.locator("#event-1 video").bounding_box()["width"] > 300
    assert [url for url in fetched if not url.startswith("data:")] == [out.as_uri()]
