"""Time `vidaudit report` on a synthetic results folder: 1,000 half-hour trips with 20,000 events.

python -m benchmarks.report_scale [--trips N] [--footage VIDEO] [--keep FOLDER]

Without --footage the trips' files do not exist, so no still or clip is made. With it, that video, which must
last a minute, stands for every one-minute file, and the HTML and the review page are timed in Chromium too.
"""

import argparse
import contextlib
import hashlib
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from datetime import date, datetime, timedelta
from pathlib import Path

import numpy as np
import polars as pl
import psutil

from vidaudit import __version__
from vidaudit.files import sha256_of
from vidaudit.results.folder import Results
from vidaudit.results.judging import judged, with_verdicts
from vidaudit.results.records import Provenance, StoredFile, TripRecord
from vidaudit.results.summary import Summary
from vidaudit.results.verdicts import Verdicts
from vidaudit.rules.policy import load_policy
from vidaudit.signals import Signals

TRIP_S, FILE_S, EVENTS_A_TRIP, TRIPS_A_DRIVER = 1800, 60, 20, 25
ATTENTIVE = {
    **dict.fromkeys(("decoded", "present", "people"), 1.0),
    **dict.fromkeys(("yaw_deg", "pitch_deg", "roll_deg", "gaze_x", "eyes_hidden"), 0.0),
    **dict.fromkeys(("phone_call", "phone_use", "eating_drinking", "smoking", "mouth_ratio"), 0.05),
    **{"face_x": 0.5, "face_y": 0.4, "face_size": 0.2, "face_px": 200.0, "aspect": 9 / 16},
    **{"face_contrast": 30.0, "face_brightness": 110.0, "detail": 60.0, "eye_ratio": 0.28, "eyes_shut": -5.0},
}
WATCHING_S = 4
_PLAYING = "clip => clip.readyState > 2 || new Promise(done => clip.addEventListener('playing', done))"
ACTS = [
    {"eye_ratio": 0.06, "eyes_shut": 6.0},
    {"mouth_ratio": 0.9},
    {"yaw_deg": 45.0},
    {"phone_call": 0.9},
    {"eating_drinking": 0.8},
    {"smoking": 0.8},
]


def signals(rng: np.random.Generator) -> Signals:
    """A sparse sample a second, ten samples a second around each act, and a GPS fix a second."""
    starts = np.arange(EVENTS_A_TRIP) * (TRIP_S * 10 // EVENTS_A_TRIP) + rng.integers(100, 350, EVENTS_A_TRIP)
    starts_s, close = starts / 10, (starts[:, None] + np.arange(-20, 100)).ravel()
    tenths = np.union1d(np.arange(0, TRIP_S * 10, 10), close)
    t_s = tenths / 10
    columns = {name: np.full(len(t_s), value) for name, value in ATTENTIVE.items()}
    for start_s in starts_s:
        acting = (t_s >= start_s) & (t_s < start_s + rng.uniform(3.3, 6.2))
        for name, value in ACTS[rng.integers(len(ACTS))].items():
            columns[name][acting] = value
    for name, spread in {"eye_ratio": 0.01, "yaw_deg": 2, "pitch_deg": 2, "mouth_ratio": 0.01}.items():
        columns[name] += rng.normal(0, spread, len(t_s))
    timing = {"t_s": t_s, "until_s": np.append(t_s[1:], TRIP_S)}
    sampling = {"glance": (tenths % 10 == 0) * 1.0, "closely": np.isin(tenths, close) * 1.0}
    video = pl.DataFrame(timing | sampling | columns).with_columns(seat=pl.lit("driver"))

    fix_s = np.arange(float(TRIP_S))
    speed_ms = 16 + 9 * np.sin(fix_s / rng.uniform(60, 200))
    heading = rng.normal(0, 0.05, TRIP_S).cumsum()
    north, east = ((speed_ms * along(heading)).cumsum() / 111_000 for along in (np.cos, np.sin))
    track = pl.DataFrame({"t_s": fix_s, "lat_deg": north, "lon_deg": east, "speed_ms": speed_ms})
    return Signals(video=video, track=track)


def store_judged(results: Results, record: TripRecord, own: Signals, policy) -> None:
    results.save(*with_verdicts(*judged(record, own, policy), Verdicts(results), own), own)


def build(folder: Path, trips: int, footage: Path) -> int:
    results, rng, policy = Results.create(folder), np.random.default_rng(0), load_policy("fleet")
    sha256 = sha256_of(footage) if footage.exists() else None
    for number in range(trips):
        driver, name = number // TRIPS_A_DRIVER, f"trip-{number:04}"
        files = [
            StoredFile(
                source=f"truck-{driver}/{name}-{start_s:04}.mp4",
                path=str(footage.absolute()),
                sha256=sha256 or hashlib.sha256(f"{name} {start_s}".encode()).hexdigest(),
                kind="video",
                trip_start_s=start_s,
                duration_s=FILE_S,
            )
            for start_s in range(0, TRIP_S, FILE_S)
        ]
        record = TripRecord(
            trip=name,
            fingerprint=name,
            scanned_on=date(2026, 3, 2),
            files=files,
            duration_s=TRIP_S,
            start_local=datetime(2026, 1, 5, 7) + timedelta(days=number % 56),
            people={"driver": f"Driver {driver}"},
            vehicle=f"Truck {driver}",
            provenance=Provenance(version=__version__, models={}, device="cpu", sampling="adaptive"),
        )
        store_judged(results, record, signals(rng), policy)
    Summary(results).write()
    return results.events(record.trip for record in results.records()).height


def run(*arguments: object) -> str:
    """Wall time, CPU time, and the peak memory of the command alone and with its workers."""
    command = [sys.executable, "-m", "vidaudit", "report", *map(str, arguments)]
    started, own_peak, peak, cpu_s = time.perf_counter(), 0, 0, {}
    process = psutil.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True)
    while process.poll() is None:
        with contextlib.suppress(psutil.NoSuchProcess):
            family = [process, *process.children(recursive=True)]
            sizes = [each.memory_info().rss for each in family]
            own_peak, peak = max(own_peak, sizes[0]), max(peak, sum(sizes))
            cpu_s |= {each.pid: sum(each.cpu_times()[:2]) for each in family}
        time.sleep(0.1)
    if process.returncode:
        raise SystemExit(process.stderr.read())
    timing = f"{time.perf_counter() - started:5.1f} s, {sum(cpu_s.values()):5.1f} s of CPU"
    return f"{timing}, {own_peak / 1e6:4.0f} MB, {peak / 1e6:4.0f} MB with workers"


def in_a_browser(results: Path, report: Path) -> None:
    from playwright.sync_api import sync_playwright  # the tests build their results here, without it

    command = [sys.executable, "-m", "vidaudit", "review", str(results), "--no-browser"]
    with sync_playwright() as driver:
        page = driver.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        started = time.perf_counter()
        page.goto(report.as_uri())
        page.evaluate("new Promise(requestAnimationFrame)")
        print(f"{'The HTML opens':20} {time.perf_counter() - started:5.2f} s")
        started = time.perf_counter()
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as review:
            address, waits_s = review.stdout.readline().split()[-1], []
            print(f"{'Review starts':20} {time.perf_counter() - started:5.2f} s")
            started = time.perf_counter()
            page.goto(address, wait_until="commit")
            for _ in range(11):
                page.locator("#clip[src]").evaluate(_PLAYING)
                waits_s.append(time.perf_counter() - started)
                page.wait_for_timeout(WATCHING_S * 1000)
                clip, started = page.locator("#clip").get_attribute("src"), time.perf_counter()
                page.click("#confirm")
                page.locator(f"#clip[src]:not([src='{clip}'])").wait_for()
            review.send_signal(signal.SIGINT)
    first_s, *next_s = waits_s
    print(
        f"{'Its first clip plays':20} {first_s:5.2f} s; the next {np.median(next_s):.2f} s, at most {max(next_s):.2f}"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--trips", type=int, default=1000)
    parser.add_argument("--footage", type=Path, default=Path("absent.mp4"))
    parser.add_argument("--keep", type=Path, help="work in this new folder, and leave it")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = options.keep or Path(scratch)
        results, policy = folder / "scale.audit", folder / "strict.toml"
        print(f"{options.trips:,} trips, {build(results, options.trips, options.footage):,} events")
        policy.write_text("[eyes_closed]\nmin_duration_s = 2.5\n", encoding="utf-8")
        # The PDF goes before the HTML, so that it pays for any stills and clips.
        for title, name, extra in (
            ("Judge again, to CSV", "events.csv", ["--policy", policy]),
            ("PDF and HTML", "both.pdf", []),
            ("HTML alone", "alone.html", []),
        ):
            figures = run(results, "--out", folder / name, *extra)
            print(f"{title:20} {figures}; file of {(folder / name).stat().st_size / 1e6:.1f} MB")
        figures = run(results, "--each-driver", folder / "pages")
        print(f"{'Each driver':20} {figures}; {len(list((folder / 'pages').iterdir()))} files")
        if options.footage.exists():
            in_a_browser(results, folder / "alone.html")
            print("Again, with no clip that a report has cut:")
            (results / "verdicts.jsonl").unlink()
            for path in results.glob("evidence/*/*.mp4"):
                path.unlink()
            in_a_browser(results, folder / "alone.html")


if __name__ == "__main__":
    main()
