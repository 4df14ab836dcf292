"""Reading policies: the shipped ones, a user's file that extends one, and those stored with a trip."""

from collections.abc import Iterable
from functools import cache
from importlib.resources import files
from pathlib import Path
from typing import Any

from pydantic import create_model

from vidaudit.errors import InputError, UsageError
from vidaudit.rules.registry import BEHAVIOURS, RESERVED
from vidaudit.rules.settings import Policy, Scored
from vidaudit.settings import overlay, read_toml, validate

SHIPPED = ("fleet", "classic", "cockpit")

_TABLES: dict[str, Any] = {name: each.settings for name, each in BEHAVIOURS.items() if each.settings}
WholePolicy = create_model("WholePolicy", __base__=Policy, __module__=__name__, **_TABLES)


def load_policy(name_or_path: str) -> Policy:
    return _shipped(name_or_path) if name_or_path in SHIPPED else _loaded(name_or_path)


def _loaded(name_or_path: str) -> Policy:
    try:
        return _completed({"name": Path(name_or_path).stem} | _values(name_or_path))
    except InputError as error:
        raise UsageError(f"{name_or_path}: {error}") from error


_shipped = cache(_loaded)


def stored_policy(settings: dict[str, Any]) -> Policy:
    """The policy of a stored trip. Rules and keys that were added since take their shipped values."""
    return _completed(overlay(load_policy("cockpit" if settings.get("cockpit") else "fleet").model_dump(), settings))


def with_taught(policy: Policy, names: Iterable[str]) -> Policy:
    """The policy, with its defaults for each of these behaviours that it has no table for."""
    new = {name: policy.defaults for name in names if name not in RESERVED}
    return policy.model_copy(update={"taught": new | policy.taught})


def _completed(values: dict[str, Any]) -> Policy:
    """Each rule takes from `[defaults]` what its own table leaves out."""

    def filled(table: Any, model: Any) -> Any:
        defaults = {key: value for key, value in values["defaults"].items() if key in model.model_fields}
        return overlay(defaults, table) if isinstance(table, dict) else table

    taught = values.get("taught", {})
    if not isinstance(taught, dict) or not isinstance(values["defaults"], dict):
        return validate(WholePolicy, values)
    for name in taught.keys() & RESERVED:
        raise InputError(f"'taught': {name} is built in; set it under [{name}]")
    models = _TABLES | {name: Policy.model_fields[name].annotation for name in ("wrist", "vehicle")}
    tables = {name: filled(values.get(name, {}), model) for name, model in models.items()}
    return validate(WholePolicy, values | tables | {"taught": {n: filled(t, Scored) for n, t in taught.items()}})


def _values(name_or_path: str) -> dict[str, Any]:
    shipped = Path(str(files("vidaudit.rules") / "policies" / f"{name_or_path}.toml"))
    path = shipped if name_or_path in SHIPPED else Path(name_or_path)
    if not path.is_file():
        raise InputError(f"a policy is {', '.join(SHIPPED)} or a TOML file, and there is no such file")
    values = read_toml(path)
    if name_or_path == "fleet":
        return values
    base = str(values.pop("extends", "fleet")).lower()
    if base not in SHIPPED:
        raise InputError(f"'extends' must be one of {', '.join(SHIPPED)}")
    for name, table in values.items():
        # A threshold of the user's own must not be printed as a regulation's.
        own_threshold = isinstance(table, dict) and table.keys() - {"enabled", "severity", "status"}
        if own_threshold and name_or_path not in SHIPPED and name in (*BEHAVIOURS, "wrist", "vehicle"):
            table.setdefault("basis", f"Set by the policy '{path.stem}'")
    return overlay(_values(base), values)
