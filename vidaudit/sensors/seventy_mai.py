"""70mai's `GPSData000001.txt`: one track for all that a card has filmed, each fix with the name of its clip."""

import re
from pathlib import Path

import numpy as np
import polars as pl

from vidaudit.dates import ZONE_STEP_S
from vidaudit.errors import InputError
from vidaudit.sensors import series, tracks, units
from vidaudit.sensors.log import Part
from vidaudit.text import read_bytes

_CLIP = r",(?:NO|EV|EM)?(?<clip>\d{8}-\d{6})-\d+[A-Z]?\.(?i:mp4)"
_PLACE = r" *(?<lat>[-\d.]+), *(?<lon>[-\d.]+)"
# The rows of the two firmwares, and the unit of their speed.
_ROWS = {
    rf"^(?<time>\d{{10}}),A,{_PLACE},[-\d.]*,(?<speed>[\d.]*)(?:,[-\d.]*)*{_CLIP}": "cm/s",
    rf"^(?<time>[-\d]{{10}} [:\d]{{8}}),\w,A,(?<speed>\d+)km/h,{_PLACE},\d{_CLIP}": "km/h",
}
SIGN = re.compile(r"(?im)^[\d: -]{10,19},(\w,)?[AV],.{10,100},[A-Z]{0,2}\d{8}-\d{6}-\d+[A-Z]?\.mp4|\A\$V0\d\s")
_LONGEST_CLIP_S, _EARLY_S = 310, 10


def read_track(path: Path) -> Part:
    lines = pl.read_lines(read_bytes(path, tracks.MAX_BYTES).decode("ascii", "ignore").encode()).to_series()
    found = [(lines.str.extract_groups(pattern).struct.unnest().drop_nulls(), unit) for pattern, unit in _ROWS.items()]
    rows, unit = max(found, key=lambda each: each[0].height)

    def reading_s(name: str, spelling: str) -> pl.Expr:
        return pl.col(name).str.to_datetime(spelling, strict=False).dt.epoch("s")

    # The fixes' clock is off by hours that depend on the firmware, so it tells only the time since the clip began.
    t_s = pl.coalesce(pl.col("time").cast(int, strict=False), reading_s("time", "%Y-%m-%d %H:%M:%S"))
    clip_s = reading_s("clip", "%Y%m%d-%H%M%S")
    since_s = (t_s - clip_s + _EARLY_S) % ZONE_STEP_S - _EARLY_S
    since_s = (
        pl.when(since_s.max().over("clip") < _LONGEST_CLIP_S).then(since_s).otherwise(t_s - t_s.min().over("clip"))
    )
    fixes = rows.select(clip_s + since_s, pl.col("lat", "lon", "speed").cast(float, strict=False), altitude=np.nan)
    if not len(gps := series.gps_stream(fixes.unique("clip").sort("clip").to_numpy())):
        raise InputError("no row holds a GPS fix from a drive")
    unit = units.checked_speed_unit(gps, unit)
    gps[:, 3] *= units.size("speed", unit)
    return Part("70mai", "local", {"gps": series.with_speed(gps)}, {"speed": f"speed in {unit}"}, of_card=True)
