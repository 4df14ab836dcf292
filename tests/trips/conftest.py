from datetime import datetime, timedelta

import pytest

from vidaudit.errors import InputError
from vidaudit.sensors import embedded
from vidaudit.trips.survey import survey
from vidaudit.video.probe import VideoInfo


class Disk:
    """A folder of stand-ins for videos, whose headers are whatever the test says, and of real logs."""

    def __init__(self, root):
        self.root, self.headers, self.probed = root, {}, []

    def write(self, name, text=""):
        path = self.root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, encoding="utf-8")
        return path

    def video(self, *names, seconds=60, tracks=1, created=None, broken=False):
        for name in names:
            info = VideoInfo(((1920, 1080),) * tracks, seconds, created and datetime.fromisoformat(created))
            self.headers[self.write(name)] = InputError("no index") if broken else info

    def imu(self, name, seconds=60, start=None):
        """Ten samples a second, timed from zero or from an ISO `start`."""
        rows = [f"{_time(start, i / 10)},0.1,0.2,9.8,0.01,0,0\n" for i in range(seconds * 10 + 1)]
        self.write(name, "time,ax,ay,az,gx,gy,gz\n" + "".join(rows))

    def track(self, name, seconds=60, start=None, speed_ms=15, climb_ms=0):
        rows = [f"{_time(start, i)},{speed_ms},{100 + i * climb_ms}\n" for i in range(seconds + 1)]
        self.write(name, "time,speed_ms,altitude_m\n" + "".join(rows))

    def survey(self, *names, roster=None, rests=None):
        def probe_all(paths):
            self.probed += [path.name for path in paths]
            return {path: self.headers[path.resolve()] for path in paths}

        return survey([self.root / name for name in names] or [self.root], probe_all, roster, rests)

    def trip(self, *names):
        found = self.survey(*names)
        assert found.problems == []
        (trip,) = found.trips
        return trip

    def layout(self):
        """The file names of each trip's first camera."""
        return [[s.path.name for s in trip.cameras[0].segments] for trip in self.survey().trips]


def _time(start, seconds):
    return (datetime.fromisoformat(start) + timedelta(seconds=seconds)).isoformat() if start else seconds


@pytest.fixture
def disk(tmp_path, monkeypatch):
    monkeypatch.setattr(embedded, "extract", lambda paths: {})
    (tmp_path / "fleet").mkdir()
    return Disk((tmp_path / "fleet").resolve())
