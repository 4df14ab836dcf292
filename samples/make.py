"""Rebuild the demo fleet and flight: python -m samples.make. All of it is synthetic, and proves no accuracy."""

import shutil
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from pathlib import Path

import numpy as np
import polars as pl

from samples.portrait import acting, cab, write_video
from vidaudit.vision.store import ensure_networks

HERE = Path(__file__).parent
FPS = 10
FILE_S = 20
METRES_A_DEGREE = 111_195

# Vehicle, start, files, closures, yawns, and when the lens is covered.
TRIPS = [
    ("van-07", datetime(2026, 6, 1, 8, 15), 3, [(18.0, 22.0)], [(31.0, 34.5), (48.0, 51.0)], None),
    ("van-07", datetime(2026, 6, 9, 17, 40), 2, [(9.0, 11.8), (26.0, 33.0)], [(16.0, 19.0)], None),
    ("van-12", datetime(2026, 6, 2, 9, 5), 2, [], [], None),
    ("van-12", datetime(2026, 6, 16, 13, 30), 2, [(27.0, 29.7)], [], None),
    ("truck-03", datetime(2026, 6, 10, 5, 50), 2, [], [], (0.0, 40.0)),
]


def moments(start_s: float, duration_s: float) -> np.ndarray:
    return start_s + np.arange(round(duration_s * FPS)) / FPS


def drive(start_s: float, closures: list, yawns: list, covered: tuple | None) -> Iterator[np.ndarray]:
    for t_s in moments(start_s, FILE_S):
        frame = cab((acting(t_s, closures, yawns), 440 + round(3 * np.sin(t_s / 2))))
        yield np.full_like(frame, 12) if covered and covered[0] <= t_s < covered[1] else frame


def write_gpx(path: Path, start: datetime) -> None:
    """A minute's drive round a bend, with one hard stop."""
    t_s = np.arange(61)
    speed = np.interp(t_s, [0, 10, 23, 26, 40, 60], [9, 19, 19, 5, 16, 14])
    heading = np.interp(t_s, [0, 27, 37, 60], [0.3, 0.5, 1.9, 1.6])
    north, east = (np.cumsum(speed * along(heading)) / METRES_A_DEGREE for along in (np.cos, np.sin))
    points = [
        f'<trkpt lat="{51.2 + y:.7f}" lon="{-1.9 + x / 0.627:.7f}">'
        f"<time>{start + timedelta(seconds=int(t)):%Y-%m-%dT%H:%M:%SZ}</time></trkpt>"
        for t, y, x in zip(t_s, north, east, strict=True)
    ]
    head = '<gpx version="1.1" creator="vidaudit" xmlns="http://www.topografix.com/GPX/1/1"><trk><trkseg>'
    path.write_text("\n".join([head, *points, "</trkseg></trk></gpx>\n"]), encoding="utf-8")


def write_wrist(path: Path, start: datetime) -> None:
    """A hand on the wheel."""
    rng, t_s = np.random.default_rng(0), np.arange(0, 60, 0.04)
    turn = 0.25 * np.sin(t_s / 1.7) + 0.5 * np.exp(-(((t_s - 32) / 4) ** 2))
    accel = 9.81 * np.column_stack([np.full_like(t_s, 0.35), -0.94 * np.cos(turn), 0.94 * np.sin(turn)])
    gyro = np.column_stack([np.gradient(turn, t_s), 0 * t_s, 0 * t_s])
    values = np.hstack([accel + rng.normal(0, 0.25, accel.shape), gyro + rng.normal(0, 0.03, gyro.shape)])
    names = [f"a{axis} (m/s^2)" for axis in "xyz"] + [f"g{axis} (rad/s)" for axis in "xyz"]
    epoch_ms = pl.Series("epoch (ms)", ((start.timestamp() + t_s) * 1000).round().astype(int))
    pl.DataFrame(values, schema=names).insert_column(0, epoch_ms).write_csv(path, float_precision=3)


def make_fleet(folder: Path) -> None:
    labels = []
    for vehicle, start, files, closures, yawns, covered in TRIPS:
        for start_s in range(0, files * FILE_S, FILE_S):
            name = f"{vehicle}/DCIM/Movie/{start + timedelta(seconds=start_s):%Y_%m%d_%H%M%S}_I.MP4"
            write_video(folder / name, drive(start_s, closures, yawns, covered), crf=30)
            own = [
                (name, behaviour, from_s - start_s, to_s - start_s)
                for behaviour, times in (("eyes_closed", closures), ("yawn", yawns))
                for from_s, to_s in times
                if start_s <= from_s < start_s + FILE_S
            ]
            labels += own or [(name, "none", 0.0, FILE_S)]
    schema = {"file": str, "behaviour": str, "start_s": float, "end_s": float}
    pl.DataFrame(labels, schema, orient="row").write_csv(folder / "labels.csv", float_precision=1)
    start = TRIPS[0][1].replace(tzinfo=UTC) - timedelta(hours=1)
    write_gpx(folder / "van-07" / "track.gpx", start)
    write_wrist(folder / "van-07" / "wrist.csv", start)
    (folder / "trip.toml").write_text('time_zone = "Europe/London"\n', encoding="utf-8")
    for vehicle, person in (("van-07", "Driver 17"), ("van-12", "Driver 4"), ("truck-03", "Driver 22")):
        (folder / vehicle / "trip.toml").write_text(f'person = "{person}"\n', encoding="utf-8")


def flight_deck(t_s: float) -> np.ndarray:
    """The right seat rests in cruise, as declared, and for a moment the left seat sleeps too."""
    left = acting(t_s + 1.7, closures=[(171.7, 177.7)], yawns=[(76.7, 80.2)])
    return cab((acting(t_s, closures=[(150, 190)]), 170), (left, 470))[:280]


def make_flight(folder: Path) -> None:
    """One short hop, with the track as any table of time, altitude and speed."""
    write_video(folder / "deck.mp4", map(flight_deck, moments(0, 400)), crf=36)
    t_s = np.arange(401)
    track = {
        "time (s)": t_s,
        "altitude (ft)": np.interp(t_s, [0, 40, 100, 290, 365, 400], [600, 600, 4400, 4400, 600, 600]).round(),
        "speed (kt)": np.interp(t_s, [0, 20, 40, 100, 290, 365, 387], [12, 12, 90, 160, 160, 85, 12]).round(),
    }
    pl.DataFrame(track).write_csv(folder / "track.csv")
    settings = 'flight = true\n\n[[rest]]\nseat = "right"\nstart = 145\nend = 200\n'
    (folder / "trip.toml").write_text(settings, encoding="utf-8")


if __name__ == "__main__":
    ensure_networks()
    for name in ("fleet", "flights"):
        shutil.rmtree(HERE / name, ignore_errors=True)
    make_fleet(HERE / "fleet")
    make_flight(HERE / "flights" / "hop")
