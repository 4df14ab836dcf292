"""Synthetic footage with known events, and a short way to scan it."""

import json
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl
import pytest

from samples.portrait import acting, cab, write_video
from vidaudit.rules.policy import load_policy
from vidaudit.scanning import Options, scan
from vidaudit.workers import Workers


def driving(seconds, closures=(), yawns=(), fps=10, start_s=0.0):
    return [cab((acting(start_s + t_s, closures, yawns), 440)) for t_s in np.arange(seconds * fps) / fps]


def film(path, seconds=8, closures=((3, 6),), yawns=(), start_s=0.0, **encoding):
    return write_video(path, driving(seconds, closures, yawns, start_s=start_s), **encoding)


@dataclass
class Scan:
    events: pl.DataFrame
    summary: dict
    records: list

    def found(self, source=None):
        own = self.events.filter(source=source) if source else self.events
        return own.sort("source", "start_s").select("behaviour", "start_s", "end_s").rows()

    def problems(self):
        return {problem["file"]: problem["message"] for problem in self.summary["problems"]}

    def record(self, source):
        return next(r for r in self.records if any(file.source == source for file in r.files))


@dataclass
class Scanner:
    workers: Workers
    folder: Path

    def __call__(self, *paths, results="out.audit", policy=None, out="out.csv", **options):
        policy = policy and load_policy(str(policy))
        chosen = Options(self.folder / out, self.folder / results, policy, **{"device": "cpu"} | options)
        done = scan(paths, chosen, self.workers)
        summary = json.loads((done.results.path / "summary.json").read_bytes())
        return Scan(done.results.events(record.trip for record in done.records), summary, done.records)


def about(*events, within_s=0.15):
    return [(name, pytest.approx(a, abs=within_s), pytest.approx(b, abs=within_s)) for name, a, b in events]
