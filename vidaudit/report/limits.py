"""How much a report shows. What is cut stays in the results folder, and the report says so."""

from dataclasses import dataclass

ON_TOP = 5  # drivers on page one
WEEKS = 6  # side by side
ON_A_DRIVERS_PAGE = 5  # findings with a picture
CARDS = 60  # events with stills and a plot
_FOOTAGE_A_CLIP_S = 600
_MIN_CLIPS, _MAX_CLIPS = 1, 10
_MIN_ROWS_A_TRIP = 3


@dataclass(frozen=True)
class Limits:
    drivers: int  # with a section of their own
    trips: int  # with a timeline
    event_rows: int  # shared among those trips
    lines: int  # of any other table

    def rows_a_trip(self, counts: list[int]) -> int:
        """The most rows that any one trip gets, given how many events each has."""
        left = self.event_rows
        for place, count in enumerate(sorted(counts)):
            share = left // (len(counts) - place)
            if count > share:
                return max(share, _MIN_ROWS_A_TRIP)
            left -= count
        return self.event_rows


HTML = Limits(drivers=500, trips=1000, event_rows=6000, lines=2000)
PDF = Limits(drivers=30, trips=70, event_rows=400, lines=100)


def clips(footage_s: float) -> int:
    """A clip costs far more than scanning its seconds did, so their number follows the footage."""
    return min(max(round(footage_s / _FOOTAGE_A_CLIP_S), _MIN_CLIPS), _MAX_CLIPS)
