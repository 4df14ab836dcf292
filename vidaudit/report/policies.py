"""A policy's rules, as a reader sees them."""

from dataclasses import dataclass

from vidaudit.report.tally import rule_tables
from vidaudit.results.records import TripRecord

_ROAD_ONLY = ("wrist", "vehicle")
_UNLISTED = ("basis", "enabled", "hold", "counts_from")
_ALWAYS = ("severity", "min_duration_s", "min_speed_kmh")


@dataclass(frozen=True)
class Rule:
    name: str
    settings: str  # under the keys that a policy file uses
    basis: str


@dataclass(frozen=True)
class PolicyUsed:
    name: str
    sha256: str
    rules: list[Rule]


def policy_used(record: TripRecord) -> PolicyUsed:
    rules = [
        Rule(name, _listed(_notable(table, record.policy_settings.get("defaults", {}))), table.get("basis", ""))
        for name, table in rule_tables(record).items()
        if table.get("enabled", True) and not (record.is_flight and name in _ROAD_ONLY)
    ]
    return PolicyUsed(record.policy, record.policy_sha256, rules)


def _notable(table: dict, defaults: dict) -> dict:
    """Without the weights of its evidence, and most of what it leaves as it is for every rule."""
    return {
        key: value
        for key, value in table.items()
        if not (isinstance(value, dict) and "adds" in value) and (key in _ALWAYS or value != defaults.get(key))
    }


def _listed(table: dict) -> str:
    shown = {key: value for key, value in table.items() if key not in _UNLISTED and value not in (None, [])}
    return ", ".join(f"{key}\u00a0{_value(value)}" for key, value in shown.items() if value != "finding")


def _value(value: object) -> str:
    if isinstance(value, dict):
        return f"({_listed(value)})"
    if isinstance(value, list):
        return "/".join(map(_value, value))
    return f"{value:g}" if isinstance(value, float) else str(value).lower()
