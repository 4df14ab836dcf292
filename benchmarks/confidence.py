"""Fitting `confidence` to how often events are right, and checking it on people who were left out of the fit."""

from itertools import pairwise

import numpy as np
import polars as pl
from scipy.optimize import minimize
from scipy.special import expit, logit

from benchmarks.runs import Run, table
from vidaudit.rules.policy import load_policy
from vidaudit.rules.settings import Confidence
from vidaudit.scoring.score import LABELLED

BANDS = (0, 0.9, 0.97, 1.01)


def outcomes(run: Run) -> pl.DataFrame:
    """Each event's person and margin, and whether it is right. Those on `unsure` labels are left out."""
    false = {(m.file, m.behaviour, m.start_s) for m in run.scores().mistakes if m.kind == "false_alarm"}
    clips, used, rows = {clip.name: clip for clip in run.clips}, load_policy("fleet").defaults.confidence, []
    for event in run.events.filter(pl.col("behaviour").is_in(LABELLED)).iter_rows(named=True):
        clip, wrong = clips[event["source"]], (event["source"], event["behaviour"], event["start_s"]) in false
        sure = clip.labels.filter(behaviour=event["behaviour"], certainty="sure")
        if wrong or ((sure["start_s"] < event["end_s"]) & (sure["end_s"] > event["start_s"])).any():
            margin = (logit(event["confidence"]) - logit(used.at_threshold)) / used.slope
            rows.append({"person": clip.person, "margin": margin, "right": not wrong})
    return pl.DataFrame(rows)


def fit(events: pl.DataFrame) -> Confidence:
    """By maximum likelihood. Margins that reach the highest confidence are known only to be at least that."""
    margin, sign = events["margin"].to_numpy(), 2 * events["right"].cast(int).to_numpy() - 1
    intercept, slope = minimize(lambda p: np.logaddexp(0, -sign * (p[0] + p[1] * margin)).sum(), [1, 1]).x
    used = load_policy("fleet").defaults.confidence
    return used.model_copy(update={"at_threshold": round(float(expit(intercept)), 2), "slope": round(float(slope), 1)})


def reliability(events: pl.DataFrame) -> str:
    checked = pl.concat(
        own.with_columns(said=fit(events.filter(pl.col("person") != person))(own["margin"].to_numpy()))
        for (person,), own in events.partition_by("person", as_dict=True).items()
    )
    rows = []
    for low, high in pairwise(BANDS):
        if (own := checked.filter(pl.col("said") >= low, pl.col("said") < high)).height:
            right = f"{own['right'].sum()} of {own.height}, {own['right'].mean():.1%}"
            rows.append([f"{low:g} to {min(high, 1):g}", f"{own['said'].mean():.1%}", right])
    return table(["`confidence`", "Its mean", "Events that are right"], rows)
