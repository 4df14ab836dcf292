"""Charts as inline SVG.

They carry their own colours and scale to their container, so they need no style sheet. Marks of one colour
share one path and data is thinned to the pixel, so a day-long trip costs no more than a short one.
"""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta

import cv2
import numpy as np
from markupsafe import Markup, escape

from vidaudit import spans
from vidaudit.report import words
from vidaudit.rules.result import Curve
from vidaudit.sensors import motion

FONTS = "Segoe UI, Helvetica Neue, Noto Sans, Liberation Sans, sans-serif"
INK, MUTED, RULE, PALE = "#16222f", "#5d6b7a", "#d9dfe6", "#f3f5f8"
LINE, FILL, SEEN, UNSEEN = "#1f5fa8", "#dce9f7", "#7fbfa6", "#49535e"
COLOURS = {
    "critical": "#8c1030",
    "high": "#dc4430",
    "medium": "#f09a2c",
    "low": "#e6cb54",
    "unscored": "#a3aebb",
    "fatigue": "#5a4fb0",
    "distraction": "#1f8fc4",
    "interference": "#58b8a0",
    "vehicle": "#8794a3",
}
_PHASE_COLOURS = {
    "cruise": "#e3f1ea",
    "parked": PALE,
    "unknown": PALE,
    "climb": "#e6edf9",
    "descent": "#e6edf9",
}
_NEAR_GROUND = "#fbeedb"
_TIME_STEPS_S = (1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 14400, 21600, 43200)
_KM_A_DEGREE = 111.2
_TOLERANCE_PX = 0.3


@dataclass(frozen=True)
class Lane:
    """One row of a timeline: events as (start_s, end_s, a key of `COLOURS`)."""

    label: str
    marks: list[tuple[float, float, str]]


@dataclass(frozen=True)
class Trace:
    """Speed or altitude over a trip."""

    label: str
    t_s: np.ndarray
    values: np.ndarray
    height: int


@dataclass(frozen=True)
class _Scale:
    low: float
    high: float
    start_px: float
    end_px: float

    def __call__(self, value: float) -> float:
        return float(self.all(np.asarray(value)))

    def all(self, values: np.ndarray) -> np.ndarray:
        share = (values - self.low) / ((self.high - self.low) or 1)
        return self.start_px + share.clip(0, 1) * (self.end_px - self.start_px)


def signal_plot(curve: Curve, start_s: float, end_s: float, before_s: float = 8, after_s: float = 4) -> Markup:
    """A rule's signal around one event, against its threshold. Times are on the curve's clock."""
    width, height = 300, 126
    shown = (curve.t_s >= start_s - before_s) & (curve.t_s <= end_s + after_s)
    if shown.sum() < 2:  # a count over the trip moves too seldom for a window to show it
        shown[:] = True
    t_s, values = curve.t_s[shown], curve.values[shown].astype(float)
    known = np.append(values[np.isfinite(values)], [0, np.nan_to_num(curve.threshold)])
    low, high = float(known.min()), float(known.max())
    x = _Scale(t_s.min(initial=start_s), t_s.max(initial=end_s), 30, width - 8)
    y = _Scale(low, high + 0.12 * (high - low), height - 15, 15)
    level = y(curve.threshold) if np.isfinite(curve.threshold) else -height  # out of sight
    parts = [
        _boxes([(x.start_px, x.end_px)], y.end_px, y.start_px - y.end_px, PALE),
        _boxes([(x(start_s), x(end_s))], y.end_px, y.start_px - y.end_px, "#fbdfd9"),
        _stroke(f"M{x.start_px} {level:.1f}H{x.end_px}", COLOURS["high"], 1, 'stroke-dasharray="4 3"'),
        _line(_runs(x.all(t_s), y.all(values)), LINE),
        _text(x.start_px, 10, curve.label, colour=INK),
        _text(x.start_px - 3, level + 3, _short(np.nan_to_num(curve.threshold)), "end", COLOURS["high"]),
    ]
    parts += [_text(x.start_px - 3, y(v) + 3, _short(v), "end") for v in (low, high) if abs(y(v) - level) > 10]
    for tick_s in _time_ticks(x.low - start_s, x.high - start_s, 5):
        label = f"{tick_s:g} s" if x.high - x.low < 240 else f"{tick_s / 60:g} min"
        parts.append(_text(min(x(start_s + tick_s), width - 14), height - 4, label, "middle"))
    return _svg(width, height, curve.label, parts)


def timeline(
    duration_s: float,
    lanes: Sequence[Lane],
    seen: dict[str, spans.Spans],
    *,
    trace: Trace | None = None,
    phases: Sequence[tuple[float, float, str]] = (),
    clock: datetime | None = None,
    width: int = 690,
) -> Markup:
    """A trip from start to end: its speed or altitude, its events, and what could be seen."""
    x = _Scale(0, duration_s, 112, width - 6)
    parts, top = [], 2.0
    if trace or phases:
        height = (trace.height if trace else 0) + (13 if phases else 0)
        for start_s, end_s, phase in phases:
            left, right = x(start_s), x(end_s)
            parts.append(_boxes([(left, right)], top, height, _PHASE_COLOURS.get(phase, _NEAR_GROUND)))
            parts.append(_stroke(f"M{left:.1f} {top}v{height}", "#fff", 0.7))
            if right - left > 4.8 * len(phase):
                parts.append(_text((left + right) / 2, top + 10, phase, "middle"))
        if trace:
            parts += _profile(trace, lanes, x, top + height)
        top += height + 4
    for lane in lanes:
        parts += [_text(x.start_px - 6, top + 8, lane.label, "end", INK)]
        parts += [_boxes([(x.start_px, x.end_px)], top, 10, PALE)]
        for key, marks in _by_colour(lane.marks):
            at = x.all(marks)
            at[:, 0] = at[:, 0].clip(max=x.end_px - 2)
            at[:, 1] = np.maximum(at[:, 1], at[:, 0] + 2)
            parts.append(_boxes(spans.merge(at), top, 10, COLOURS[key]))
        top += 12
    edges_s = np.linspace(0, duration_s, int(x.end_px - x.start_px) + 1)
    for label, observed in seen.items():
        mostly = spans.covered(observed, edges_s[:-1], edges_s[1:]) > np.diff(edges_s) / 2
        columns = x.all(np.column_stack([edges_s[:-1], edges_s[1:]]))
        parts += [_text(x.start_px - 6, top + 8, label, "end")]
        parts += [_boxes(spans.merge(columns[mostly]), top + 2, 6, SEEN)]
        parts += [_boxes(spans.merge(columns[~mostly]), top + 2, 6, UNSEEN)]
        top += 11
    parts += _time_axis(x, top + 1, clock)
    return _svg(width, top + 16, "Timeline", parts)


def route(
    lat_deg: np.ndarray, lon_deg: np.ndarray, marks: Sequence[tuple[int, str]], miles: bool = False
) -> Markup | None:
    """The shape of a journey, north up, with events as (index of a position, a key of `COLOURS`)."""
    size = 104
    north_km = lat_deg * _KM_A_DEGREE
    east_km = np.unwrap(lon_deg, period=360) * _KM_A_DEGREE * math.cos(math.radians(lat_deg.mean()))
    across_km = float(max(np.ptp(north_km), np.ptp(east_km)))
    if across_km < 0.05:
        return None
    px_a_km = (size - 26) / across_km
    x = size / 2 + (east_km - (east_km.min() + east_km.max()) / 2) * px_a_km
    y = size / 2 - 5 - (north_km - (north_km.min() + north_km.max()) / 2) * px_a_km
    kept = np.unique(np.linspace(0, len(x) - 1, 400).astype(int))
    unit, unit_km = ("mi", words.KM_PER_MILE) if miles else ("km", 1)
    bar_km = _round_step(across_km / unit_km / 5) * unit_km
    parts = [
        _boxes([(0, size)], 0, size, PALE),
        _line([_simplified(x[kept], y[kept])], LINE),
        f'<circle cx="{x[0]:.1f}" cy="{y[0]:.1f}" r="2.6" fill="#fff" stroke="{INK}"/>',
        _stroke(f"M5 {size - 9}v3h{bar_km * px_a_km:.1f}v-3", MUTED, 0.8),
        _text(9 + bar_km * px_a_km, size - 4, f"{bar_km / unit_km:g} {unit}"),
    ]
    for key, colour in reversed(COLOURS.items()):
        parts.append(_dots([(x[index], y[index]) for index, marked in marks if marked == key], colour))
    return _svg(size, size, "Route", parts)


def stacked_bars(bars: Sequence[tuple[str, dict[str, float] | None]], label: str) -> Markup:
    """Labelled stacks of values by a key of `COLOURS`. None is a bar that could not be measured."""
    width, height = 300, 122
    tallest = max((sum(parts.values()) for _, parts in bars if parts), default=0) or 1
    step = _round_step(tallest / 3)
    y = _Scale(0, step * math.ceil(tallest / step), height - 16, 12)
    pitch = (width - 30) / len(bars)
    half, parts = min(pitch * 0.34, 17), []
    for level in np.arange(0, y.high + step / 2, step):
        parts += [
            _stroke(f"M30 {y(level):.1f}H{width}", RULE, 0.6),
            _text(26, y(level) + 3, _short(level), "end"),
        ]
    for index, (name, values) in enumerate(bars):
        middle, reached = 30 + pitch * (index + 0.5), 0.0
        for key, value in (values or {}).items():
            top = y(reached + value)
            parts.append(_boxes([(middle - half, middle + half)], top, y(reached) - top, COLOURS[key]))
            reached += value
        if pitch > 22:
            parts.append(_text(middle, y(reached) - 3, words.rate(reached if values else None), "middle", INK))
        if (len(bars) - 1 - index) % math.ceil(36 / pitch) == 0:
            parts.append(_text(min(middle, width - 16), height - 4, name, "middle"))
    return _svg(width, height, label, parts)


def _profile(trace: Trace, lanes: Sequence[Lane], x: _Scale, bottom: float) -> list[str]:
    peak = float(np.nanmax(trace.values, initial=1))
    step = _round_step(peak / max(trace.height // 18, 1))
    y = _Scale(0, peak * 1.06, bottom, bottom - trace.height)
    runs = _runs(x.all(trace.t_s), y.all(trace.values))
    area = "".join(f"M{run[0, 0]:.1f} {bottom}L{_points(run)}V{bottom}z" for run in runs)
    parts = [f'<path d="{area}" fill="{FILL}" fill-opacity=".7"/>', _line(runs, LINE, 1)]
    parts.append(_text(x.start_px - 6, bottom - 1, trace.label, "end"))
    for level in np.arange(step, y.high, step) if step < y.high else [peak]:
        parts.append(_stroke(f"M{x.start_px} {y(level):.1f}H{x.end_px}", RULE, 0.5))
        parts.append(_text(x.start_px - 6, y(level) + 4, f"{level:,.0f}", "end"))
    for key, marks in _by_colour([mark for lane in lanes for mark in lane.marks]):
        heights = np.interp(marks[:, 0], trace.t_s, trace.values, left=np.nan, right=np.nan)
        at = np.column_stack([x.all(marks[:, 0]), y.all(heights)])[np.isfinite(heights)]
        parts.append(_dots(np.unique(at.round(), axis=0), COLOURS[key]))
    return parts


def _time_axis(x: _Scale, top: float, clock: datetime | None) -> list[str]:
    zero_s = clock.hour * 3600 + clock.minute * 60 + clock.second if clock else 0
    ticks_s = [tick - zero_s for tick in _time_ticks(zero_s, zero_s + x.high, 7)]
    pattern = "%H:%M" if all((tick + zero_s) % 60 == 0 for tick in ticks_s) else "%H:%M:%S"
    marks = "".join(f"M{x(tick):.1f} {top}v3" for tick in ticks_s)
    parts = [_stroke(f"M{x.start_px} {top}H{x.end_px}{marks}", MUTED, 0.5)]
    for tick in ticks_s:
        label = (clock + timedelta(seconds=tick)).strftime(pattern) if clock else words.offset(tick)
        parts.append(_text(min(x(tick), x.end_px - 13), top + 12, label, "middle"))
    return parts


def _by_colour(marks: list[tuple[float, float, str]]) -> list[tuple[str, np.ndarray]]:
    """The gravest last, so that it is drawn on top."""
    grouped = ((key, [mark[:2] for mark in marks if mark[2] == key]) for key in reversed(COLOURS))
    return [(key, np.array(times, dtype=float)) for key, times in grouped if times]


def _runs(x: np.ndarray, y: np.ndarray) -> list[np.ndarray]:
    """The unbroken stretches of a line. Where samples crowd a pixel, their extremes stand for them."""
    if len(x) and len(x) > 2 * (x[-1] - x[0] + 1):
        firsts = np.flatnonzero(np.diff(x // 2, prepend=-1))
        extremes = np.column_stack([np.fmin.reduceat(y, firsts), np.fmax.reduceat(y, firsts)])
        falling = np.diff(extremes[:, 0], append=np.inf) < 0
        y = np.where(falling[:, None], extremes[:, ::-1], extremes).ravel()
        x = np.column_stack([x[firsts], x[np.append(firsts[1:] - 1, -1)]]).ravel()
    return [_simplified(x[start:end], y[start:end]) for start, end in motion.runs(np.isfinite(y))]


def _simplified(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    """The fewest points that draw the same line."""
    return cv2.approxPolyDP(np.column_stack([x, y]).astype(np.float32), _TOLERANCE_PX, False).reshape(-1, 2)


def _time_ticks(low_s: float, high_s: float, most: int) -> list[int]:
    step = next((s for s in _TIME_STEPS_S if (high_s - low_s) / s <= most), None)
    step = step or 86400 * math.ceil((high_s - low_s) / most / 86400)
    return list(range(math.ceil(low_s / step) * step, math.floor(high_s) + 1, step))


def _round_step(least: float) -> float:
    power = 10.0 ** math.floor(math.log10(least))
    return next(factor * power for factor in (1, 2, 5, 10) if factor * power >= least)


def _short(value: float) -> str:
    return f"{value:.0f}" if abs(value) >= 10 else f"{round(value, 3) + 0:.2g}"


def _points(run: np.ndarray) -> str:
    return " ".join(f"{x:.1f} {y:.1f}" for x, y in run.tolist())


def _line(runs: list[np.ndarray], colour: str, width: float = 1.4) -> str:
    path = "".join(f"M{_points(run[:1])}" + (f"L{_points(run[1:])}" if len(run) > 1 else "h.1") for run in runs)
    return _stroke(path, colour, width, 'stroke-linejoin="round" stroke-linecap="round"')


def _dots(points: Iterable[Sequence[float]], colour: str) -> str:
    return _stroke("".join(f"M{x:.1f} {y:.1f}h.1" for x, y in points), colour, 5, 'stroke-linecap="round"')


def _stroke(path: str, colour: str, width: float, extra: str = "") -> str:
    return f'<path d="{path}" fill="none" stroke="{colour}" stroke-width="{width}" {extra}/>' if path else ""


def _boxes(columns: Iterable[Sequence[float]], top: float, height: float, colour: str) -> str:
    path = "".join(f"M{a:.1f} {top:.1f}H{b:.1f}v{height:.1f}H{a:.1f}z" for a, b in columns)
    return f'<path d="{path}" fill="{colour}"/>' if path else ""


def _text(x: float, y: float, text: str, anchor: str = "start", colour: str = MUTED) -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" text-anchor="{anchor}" fill="{colour}">{escape(text)}</text>'


def _svg(width: float, height: float, label: str, parts: list[str]) -> Markup:
    return Markup(
        f'<svg class="chart" viewBox="0 0 {width} {height}" role="img" aria-label="{escape(label)}" '
        f'font-size="8.5" font-family="{FONTS}">{"".join(parts)}</svg>'
    )
