"""The safety score: 100 less a weighted rate of findings."""

from dataclasses import dataclass

from vidaudit.report.tally import Tally

POINTS = {"low": 1, "medium": 2, "high": 5, "critical": 10}
PER_HOURS = 10
MIN_HOURS = 2
MIN_SHARE = 0.5  # or covering the lens would earn a perfect score

FORMULA = f"score = 100 − {PER_HOURS} × sum over findings of (points ÷ hours observed for that behaviour)"
TERMS = (
    f"Points: {', '.join(f'{severity} {points}' for severity, points in POINTS.items())}. "
    f"Hours count as at least {MIN_HOURS}, and the score stops at 0. "
    "Observations, and exempt or dismissed "
    f"events, cost nothing. It is withheld when the driver was in view for under {MIN_HOURS} hours or "
    f"under {MIN_SHARE:.0%} of the time filmed, and is provisional until every finding is reviewed."
)


@dataclass(frozen=True)
class Score:
    value: int | None
    caveat: str  # why it is withheld or provisional; empty when it is final


def penalty(tally: Tally) -> float:
    return PER_HOURS * sum(
        number * POINTS[severity] / max(tally.observed_s.get(behaviour, 0.0) / 3600, MIN_HOURS)
        for (behaviour, severity), number in tally.found.items()
    )


def risk(tally: Tally) -> tuple[bool, float]:
    """Sorts the riskiest first. One critical finding outweighs any number of quiet hours."""
    return all(severity != "critical" for _, severity in tally.found), -penalty(tally)


def score(tally: Tally) -> Score:
    if tally.in_view_s < MIN_HOURS * 3600:
        return Score(None, f"under {MIN_HOURS} h in view")
    if tally.share(tally.in_view_s) < MIN_SHARE:
        return Score(None, f"under {MIN_SHARE:.0%} in view")
    return Score(max(0, round(100 - penalty(tally))), "provisional" if tally.unreviewed else "")
