"""Where the rules want a second opinion, and where dense samples, to give what they would on every frame."""

from collections import defaultdict
from collections.abc import Collection, Iterable

import numpy as np

from vidaudit import spans
from vidaudit.rules.opinion import samples_to_ask
from vidaudit.rules.registry import in_force
from vidaudit.rules.seat import SeatSignals
from vidaudit.rules.temporal import Cue, windows_ending
from vidaudit.signals import DENSE_STEP_S, MAX_SPARSE_STEP_S, OPINIONS
from vidaudit.spans import Spans


def opinions_wanted(seat: SeatSignals, leave: Collection[str] = ()) -> dict[int, list[str]]:
    """By sample, the behaviours on which a second opinion is wanted."""
    wanted = defaultdict(list)
    for behaviour in in_force(seat.policy):
        if behaviour.name in OPINIONS and behaviour.name not in leave:
            for at in samples_to_ask(seat, behaviour.first_evidence(seat)):
                wanted[at].append(behaviour.name)
    return dict(sorted(wanted.items()))


def dense_time_wanted(seats: Iterable[SeatSignals]) -> Spans:
    """The time that the policy wants sampled densely, and that has not been."""
    wanted = []
    for seat in seats:
        own = []
        for behaviour in in_force(seat.policy):
            if behaviour.cue:
                own.append((behaviour.dense_windows or _around_episodes)(seat, behaviour.evidence(seat)))
        wanted.append(
            spans.subtract(
                spans.union(spans.intersect(spans.union(*own), seat.recorded), seat.camera.to_check), seat.densely_seen
            )
        )
    return spans.union(*wanted)


def _around_episodes(seat: SeatSignals, cue: Cue) -> Spans:
    """The time in which an episode may start, end or break, as far as the samples can tell."""
    rule, settings = cue.rule, seat.policy.sampling
    min_s = min(rule.min_duration_s, cue.sure[1] if cue.sure else np.inf)
    if rule.min_duration_s < MAX_SPARSE_STEP_S:  # it fits between two sparse samples
        return spans.merge(seat.steps[seat.present | _next(seat.present)])
    suspect = cue.holds | cue.doubtful
    # Up to the calm sample on either side, and on over any break that may be bridged.
    reach = spans.merge(np.column_stack([np.append(seat.t_s[:1], seat.t_s[:-1]), seat.until_s])[suspect])
    seen = spans.intersect(seat.when(suspect), seat.densely_seen)
    rooms = spans.union(reach, spans.widened(seen, rule.bridge_s + DENSE_STEP_S))
    # A lone blink leaves no room for an episode, and one faint sign is not worth following.
    triggers = (cue.weight >= settings.trigger) | cue.doubtful
    rooms = spans.touching(spans.lasting(rooms, min_s + DENSE_STEP_S / 2), seat.when(triggers))

    # Where the state holds from one sample to the next, only the start of an episode is followed.
    firm, blind = cue.weight >= 1, cue.doubtful & ~cue.holds
    steady = (firm & _next(firm)) | (blind & _next(blind))
    follow_s = np.minimum(spans.lengths(rooms), settings.follow_s if cue.fleeting else 2 * min_s)
    openings = spans.touching(np.column_stack([rooms[:, 0], rooms[:, 0] + follow_s]), seat.when(cue.holds))
    wanted = spans.intersect(rooms, spans.union(seat.steps[~steady], openings))
    return spans.union(wanted, _near_the_total(seat, cue)) if rule.total_s else wanted


def _near_the_total(seat: SeatSignals, cue: Cue) -> Spans:
    """The windows in which the sparse samples, which chance may deflate, put the short spells near their total."""
    rule = cue.rule
    long = spans.lasting(seat.runs(cue.holds, rule.bridge_s), rule.min_duration_s)
    at_s = seat.t_s[(cue.weight >= rule.min_evidence) & seat.sparse & ~seat.within(long)]
    count = np.arange(1, len(at_s) + 1) - np.searchsorted(at_s, at_s - rule.window_s)
    near = windows_ending(at_s[count >= seat.policy.sampling.near_share * rule.total_s], rule.window_s)
    return spans.widened(near, rule.min_duration_s)


def _next(mask: np.ndarray) -> np.ndarray:
    return np.append(mask[1:], False)
