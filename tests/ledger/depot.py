"""Cards, logs and rosters for tests of what is stored. All is real but the networks: dark frames are shut eyes."""

import json
import zlib
from datetime import datetime, timedelta
from unittest.mock import patch

import numpy as np
import polars as pl
from click.testing import CliRunner

from samples.portrait import write_video
from tests.rules.stories import ATTENTIVE, SHUT
from vidaudit.cli import main
from vidaudit.results.decisions import Verdict
from vidaudit.results.folder import Results
from vidaudit.results.verdicts import Verdicts, anchors_of, event_span
from vidaudit.video.reader import read_frames
from vidaudit.workers import InProcess

MONDAY = datetime(2026, 6, 1, 8)
CLIP_S = 6
_FACE = {name: value for name, value in ATTENTIVE.items() if name not in ("present", "decoded", "people")}
_FACE |= {"person": 0, "face_found": 1, "box_x": _FACE.pop("face_x"), "box_y": _FACE.pop("face_y")}
_FACE |= {"picture_change": 0.3, "face_change": 0.3}


def read_brightness(task, _networks):
    cell_of = {number: first for first, numbers in task.cells.items() for number in numbers}
    cell_of |= {first: first for first in task.sparse if first not in task.known}
    seen = {
        number: picture.grey(picture.whole, 4).mean() for number, picture in read_frames(task.path, task.index, cell_of)
    }
    rows = {number: _FACE | (SHUT if luma < 110 else {}) for number, luma in seen.items()}
    return [rows.get(number, {"undecoded": 1}) | {"frame": number, "cell": cell} for number, cell in cell_of.items()]


def clip(path, seed, closure=True, seconds=CLIP_S):
    """The eyes are shut from 1 to 4 s. Noise makes each seed's file its own."""
    rng = np.random.default_rng(zlib.crc32(str(seed).encode()))
    levels = [60 if closure and 10 <= n < 40 else 160 for n in range(10 * seconds)]
    return write_video(path, (np.uint8(level + rng.integers(-25, 25, (36, 64, 3))) for level in levels))


def stamped(folder, start, **options):
    """As a dashcam names it."""
    return clip(folder / f"{start:%Y_%m%d_%H%M%S}_I.MP4", (folder.name, start), **options)


def track(path, start, seconds, brakings_s=(), lat_deg=51.2):
    """A GPX at 72 km/h with hard stops. A longer one is the same file, grown."""
    t_s = np.arange(seconds)
    speed_ms = 20 - sum((np.interp(t_s - at_s, [0, 3, 23], [0, 15, 0]) for at_s in brakings_s), np.zeros(seconds))
    points = [
        f'<trkpt lat="{lat:.7f}" lon="-1.9"><time>{start + timedelta(0, int(t)):%Y-%m-%dT%H:%M:%S}Z</time></trkpt>\n'
        for t, lat in zip(t_s, lat_deg + np.cumsum(speed_ms) / 111_195, strict=True)
    ]
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f'<gpx version="1.1"><trk><trkseg>\n{"".join(points)}</trkseg></trk></gpx>\n')
    return path


class Depot:
    def __init__(self, folder):
        self.folder, self.cards, self.audit = folder, folder / "cards", folder / "week.audit"
        self.cards.mkdir()
        (folder / "trip.toml").write_text('time_zone = "UTC"\n')

    def run(self, *arguments, status=(0,)):
        with (
            patch("vidaudit.api.Workers", lambda jobs=None: InProcess()),
            patch("vidaudit.workers.Workers", lambda jobs=None: InProcess()),
        ):
            done = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
        assert done.exit_code in status, done.output
        return done.output

    def scan(self, *options, path=None, out="week.csv", status=(0,)):
        places = ("--out", self.folder / out, "--results", self.audit)
        return self.run("scan", path or self.cards, *places, "--device", "cpu", "--jobs", 1, *options, status=status)

    def report(self, *options, out="all.csv", status=(0,)):
        return self.run("report", self.audit, "--out", self.folder / out, *options, status=status)

    def purge(self, *options, status=(0,)):
        return self.run("purge", self.audit, "--yes", *options, status=status)

    def roster(self, *lines):
        """Each line is a vehicle, from, to and a person."""
        rows = "".join(",".join(map(str, line)) + "\n" for line in lines)
        (path := self.folder / "roster.csv").write_text(f"vehicle,from,to,person\n{rows}")
        return "--roster", path

    @property
    def records(self):
        return Results(self.audit).records()

    @property
    def events(self):
        """As the manual says to read them, with each one's person."""
        people = {record.trip: record.people.get("driver") for record in self.records}
        events = pl.read_parquet(self.audit / "trips/*/events.parquet") if people else Results(self.audit).events([])
        person = pl.col("trip").replace_strict(people, default=None, return_dtype=pl.String)
        return events.with_columns(person=person).sort("start_utc", "source", "behaviour")

    @property
    def summary(self):
        return json.loads((self.audit / "summary.json").read_bytes())

    def decide(self, event, decision):
        results = Results(self.audit)
        anchors = anchors_of(results.record(event["trip"]), event["origin"], event["seat"], *event_span(event))
        about = {"seat": event["seat"], "origin": event["origin"], "behaviour": event["judged_behaviour"]}
        comment = f"Spoke to {event['person']}"
        Verdicts(results).add(
            Verdict(reviewer="Auditor 1", decision=decision, anchors=anchors, comment=comment, **about)
        )
        self.report()

    def holding(self, *traces):
        """The files in the results folder that hold any of these, in their name or their bytes."""
        paths = [path for path in self.audit.rglob("*") if path.is_file()]
        return [
            p for p in paths if any(t in str(p.relative_to(self.audit)) or t.encode() in p.read_bytes() for t in traces)
        ]
