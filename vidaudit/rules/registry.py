"""Every behaviour, gathered from the files in detectors/."""

import pkgutil
import re
from functools import partial
from importlib import import_module
from typing import get_args

from vidaudit.errors import UsageError
from vidaudit.rules import detectors
from vidaudit.rules.behaviour import Behaviour
from vidaudit.rules.scores import object_cue
from vidaudit.rules.settings import Policy, Scored
from vidaudit.signals import COLUMNS, OBJECTS
from vidaudit.terms import Group


def _declared() -> dict[str, Behaviour]:
    modules = [import_module(f"{detectors.__name__}.{each.name}") for each in pkgutil.iter_modules(detectors.__path__)]
    found = [each for module in modules for each in vars(module).values() if isinstance(each, Behaviour)]
    return {each.name: each for each in sorted(found, key=lambda each: (get_args(Group).index(each.group), each.name))}


BEHAVIOURS = _declared()
RESERVED = {name for name, each in BEHAVIOURS.items() if not each.teachable}


def describe(name: str) -> Behaviour:
    return BEHAVIOURS.get(name) or _taught(name)


def _taught(name: str) -> Behaviour:
    """What a user taught is a distraction that an object gives away."""
    title, needs = name.replace("_", " ").capitalize(), "the scan had no model of that name"
    return Behaviour(name, title, "distraction", Scored, cue=partial(object_cue, name, title), needs=needs)


def in_force(policy: Policy) -> list[Behaviour]:
    behaviours = (BEHAVIOURS | {name: _taught(name) for name in policy.taught}).values()
    return [each for each in behaviours if policy.is_on(each.name) and each.cockpit in (None, policy.cockpit)]


def check_behaviour_name(name: str) -> None:
    if not re.fullmatch(r"[a-z][a-z0-9_]{0,39}", name):
        raise UsageError(f"'{name}' cannot name a behaviour: use up to 40 of a-z, 0-9 and _, as in `vaping`")


def check_object_name(name: str) -> str:
    """The name, if a classifier or a user's detector may report under it."""
    check_behaviour_name(name)
    if (name in RESERVED or name in COLUMNS) and name not in OBJECTS:
        raise UsageError(f"'{name}' is not told by an object: use a new name, or one of {', '.join(OBJECTS)}")
    return name
