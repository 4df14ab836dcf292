"""The command as users run it."""

import json
import os
import signal
import subprocess
import sys
import time

import polars as pl
import psutil
import pytest
from pypdf import PdfReader

from tests.scan.scenes import film
from vidaudit.results.folder import Results

pytestmark = pytest.mark.usefixtures("networks")


def command(*arguments):
    return [sys.executable, "-m", "vidaudit", *map(str, arguments)]


def run(*arguments, **environment):
    return subprocess.run(command(*arguments), capture_output=True, encoding="utf-8", env=os.environ | environment)


def events(results):
    return pl.read_parquet(results / "trips" / "*" / "events.parquet").sort("event_id")


def test_the_demo_fleet_scans_to_a_pdf_with_its_labelled_events(samples, tmp_path):
    done = run("scan", samples / "fleet", "--out", tmp_path / "report.pdf")
    assert done.returncode == 0, done.stderr
    assert "Driver 17" in "".join(page.extract_text() for page in PdfReader(tmp_path / "report.pdf").pages)
    summary = json.loads((tmp_path / "report.audit" / "summary.json").read_bytes())
    assert sorted(trip["outcome"] for trip in summary["trips"]) == ["clear", *["findings"] * 3, "unobserved"]

    found = events(tmp_path / "report.audit")
    labels = pl.read_csv(samples / "fleet" / "labels.csv").filter(pl.col("behaviour") != "none")
    pairs = labels.join(found, left_on=["file", "behaviour"], right_on=["source", "behaviour"])
    assert pairs.height == labels.height == found.height - 2  # and the covered lens and the hard stop
    assert (pairs["start_s"] - pairs["start_s_right"]).abs().max() < 0.4
    assert (pairs["end_s"] - pairs["end_s_right"]).abs().max() < 0.4  # one ends in the next file
    if os.name == "posix":
        assert all(not path.stat().st_mode & 0o077 for path in (tmp_path / "report.audit").rglob("*"))


def test_exit_statuses(tmp_path):
    trips, out = tmp_path / "trips", tmp_path / "report.html"
    trips.mkdir()
    (trips / "broken.mp4").write_bytes(b"nothing of use")
    assert run("scan", trips, "--out", out).returncode == 1
    assert run("scan", trips, "--out", out, "--policy", "flet").returncode == 2
    film(trips / "good.mp4")
    done = run("scan", trips, "--out", out)
    assert (done.returncode, events(tmp_path / "report.audit").height) == (3, 1)
    assert "broken.mp4" in done.stderr
    assert "broken.mp4" in out.read_text(encoding="utf-8")


def test_a_folder_that_is_not_ours_is_left_alone(tmp_path):
    film(tmp_path / "trips" / "cab.mp4", seconds=1)
    done = run("scan", tmp_path / "trips", "--out", tmp_path / "r.html", "--results", tmp_path / "trips")
    assert done.returncode == 2
    assert [path.name for path in (tmp_path / "trips").iterdir()] == ["cab.mp4"]


@pytest.mark.skipif(sys.platform != "linux", reason="XDG_CACHE_HOME empties the cache only on Linux")
def test_offline_with_an_empty_cache_the_error_says_what_to_run(tmp_path):
    film(tmp_path / "cab.mp4", seconds=1)
    offline = {"XDG_CACHE_HOME": str(tmp_path / "cache"), "PIP_NO_INDEX": "1", "HF_HUB_OFFLINE": "1"}
    done = run("scan", tmp_path / "cab.mp4", "--out", tmp_path / "r.csv", **offline)
    assert done.returncode == 1
    assert "vidaudit models" in done.stderr

    assert run("models", "--models", tmp_path / "models").returncode == 0
    done = run("scan", tmp_path / "cab.mp4", "--out", tmp_path / "r.csv", "--models", tmp_path / "models", **offline)
    assert done.returncode == 0, done.stderr


def test_cuda_without_a_gpu_is_an_error_and_auto_is_not(tmp_path):
    film(tmp_path / "cab.mp4", seconds=1)
    scan = ("scan", tmp_path / "cab.mp4", "--out", tmp_path / "r.csv")
    done = run(*scan, "--device", "cuda", CUDA_VISIBLE_DEVICES="")
    assert done.returncode == 1
    assert "no working GPU" in done.stderr
    assert run(*scan, CUDA_VISIBLE_DEVICES="").returncode == 0
    assert Results(tmp_path / "r.audit").records()[0].provenance.device == "cpu"


@pytest.mark.skipif(os.name != "posix", reason="these are POSIX signals")
@pytest.mark.parametrize("name", ["SIGINT", "SIGKILL"])
def test_a_scan_that_is_killed_leaves_no_worker_and_resumes(tmp_path, name):
    for number in range(8):
        film(tmp_path / "trips" / f"cab-{number}" / "cab.mp4", start_s=number / 10)
    arguments, results = (
        ("scan", tmp_path / "trips", "--out", tmp_path / "r.csv", "--jobs", 1),
        tmp_path / "r.audit",
    )
    scanning = psutil.Popen(command(*arguments), stderr=subprocess.DEVNULL)
    while not list(results.glob("trips/*/trip.json")) and scanning.poll() is None:
        time.sleep(0.02)
    workers = scanning.children(recursive=True)
    scanning.send_signal(getattr(signal, name))
    assert scanning.wait(60) != 0
    assert workers
    assert all(each.status() == psutil.STATUS_ZOMBIE for each in psutil.wait_procs(workers, timeout=5)[1])

    assert run(*arguments).returncode == 0
    assert events(results)["behaviour"].to_list() == ["eyes_closed"] * 8
    assert not list(results.rglob(".partial-*"))


def test_a_second_scan_on_the_same_results_is_turned_away(tmp_path):
    film(tmp_path / "cab.mp4", seconds=1)
    with Results.create(tmp_path / "r.audit").locked():
        done = run("scan", tmp_path / "cab.mp4", "--out", tmp_path / "r.csv")
    assert done.returncode == 1
    assert "another vidaudit" in done.stderr


def test_help_imports_nothing_heavy():
    done = run("--help", PYTHONPROFILEIMPORTTIME="1")
    assert "scan" in done.stdout
    assert not any(name in done.stderr for name in ("numpy", "polars", "pydantic"))
