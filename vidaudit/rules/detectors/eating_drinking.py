"""Food or drink at the mouth."""

from functools import partial

from vidaudit.rules.behaviour import Behaviour
from vidaudit.rules.scores import object_cue
from vidaudit.rules.settings import Scored

_NAMES = "eating_drinking", "Eating or drinking"
EATING_DRINKING = Behaviour(*_NAMES, "distraction", Scored, cue=partial(object_cue, *_NAMES))
