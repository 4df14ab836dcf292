"""A reach for something, which only a wrist log shows."""

from vidaudit.rules.behaviour import Behaviour

_NEEDS = "it needs a wrist log, and a gesture taught with `vidaudit learn gesture`"
FETCHING_ITEM = Behaviour("fetching_item", "Fetching an item", "distraction", cockpit=False, needs=_NEEDS)
