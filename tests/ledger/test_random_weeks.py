"""Random weeks at a depot. Nothing but a purge loses anything, nothing counts twice, and a purge leaves nothing."""

import os
import random
import shutil
from collections import defaultdict
from datetime import timedelta
from itertools import count
from unittest.mock import patch

import polars as pl
import pytest

from tests.ledger.depot import CLIP_S, MONDAY, stamped, track
from vidaudit import spans
from vidaudit.results.folder import Results

PEOPLE = ("Driver 1", "Driver 2", "Driver 3")
BRAKE_EVERY_S = 120


def pick(things, number):
    return sorted(things)[number % len(things)]


class Weeks:
    """One van, whose logger runs all the time and whose camera runs now and then."""

    def __init__(self, depot):
        self.depot = depot
        self.card, self.now_s, self.copies = self.depot.cards / "van", 0, count()
        self.roster = ()
        self.known, self.verdicts, self.named = {}, {}, set()  # by event id
        self.purged_hashes, self.purged_time = set(), spans.EMPTY

    def steps(self, rng):
        """Those that can happen now, each with its arguments."""
        number, heads, tails = rng.randrange(100), rng.random() < 0.5, rng.random() < 0.5
        scan = (self.scan, heads, tails)
        possible = [
            (True, (self.drive, 1 + number % 3, heads)),
            (True, (self.grow, rng.choice([30, 200]))),
            (self.card.exists(), (self.copy,)),
            (self.card.exists(), (self.move,)),
            (list(self.card.glob("*.MP4")), (self.overwrite,)),
            (self.clips, (self.damage, number, rng.choice(["cut", "hole"]))),
            (True, (self.wipe, number, rng.choice(["*", "*.MP4", "*.gpx"]))),
            (True, (self.change_the_roster, number, rng.randrange(3))),
            *[(True, scan)] * 4,
            (True, (self.kill_a_scan, rng.randrange(13), heads)),
            (self.known, (self.correct_the_names,)),
            (self.known, (self.review, number, rng.choice(["confirmed", "dismissed"]))),
            (self.named, (self.purge, number, rng.randrange(5))),
        ]
        return [step for can, step in possible if can]

    @property
    def clips(self):
        return list(self.depot.cards.rglob("*.MP4"))

    def start(self, clips, change):
        self.drive(clips, pause=False)
        self.grow(200)
        self.change_the_roster(change, 0)
        self.scan(whole=True, roster=True)

    def drive(self, clips, pause):
        self.now_s += 600 * pause
        for _ in range(clips):
            stamped(self.card, MONDAY + timedelta(seconds=self.now_s))
            self.now_s += CLIP_S

    def grow(self, more_s):
        """A log never ends in the middle of a stop, which would be another event once it went on."""
        self.logged_s = max(getattr(self, "logged_s", 0), self.now_s) + more_s
        self.logged_s += -self.logged_s % (BRAKE_EVERY_S // 2)
        track(self.card / "day.gpx", MONDAY, self.logged_s, range(80, self.logged_s, BRAKE_EVERY_S))

    def copy(self):
        shutil.copytree(self.card, self.depot.cards / f"copy {next(self.copies)}")

    def move(self):
        self.card.rename(self.depot.cards / f"copy {next(self.copies)}")

    def overwrite(self):
        min(self.card.glob("*.MP4")).unlink()
        self.drive(1, pause=False)

    def damage(self, number, how):
        data = bytearray((path := pick(self.clips, number)).read_bytes())
        middle = len(data) * 3 // 4
        data[middle : None if how == "cut" else middle + 2500] = b"" if how == "cut" else bytes(2500)
        path.write_bytes(data)

    def wipe(self, number, what):
        for path in pick(list(self.depot.cards.iterdir()), number).glob(what):
            path.unlink()

    def change_the_roster(self, change, first):
        """At a moment that is in no event: 5 s into a clip, or in a pause, or a minute from a stop."""
        at = MONDAY + timedelta(seconds=BRAKE_EVERY_S * (change % 8) + 5 + CLIP_S * (change % 3))
        self.roster = self.depot.roster(("van", "", at, PEOPLE[first]), ("van", at, "", PEOPLE[first - 1]))

    def scan(self, whole, roster):
        path = self.depot.cards if whole or not self.card.exists() else self.card
        self.depot.scan(*(self.roster if roster else ()), path=path, status=(0, 1, 3))
        self.check()

    def kill_a_scan(self, writes, roster):
        with self.killed_after(writes):
            self.depot.scan(*(self.roster if roster else ()), status=(0, 1, 3))
        self.depot.report(status=(0, 1))
        self.check()

    def correct_the_names(self):
        self.depot.report(*self.roster)
        self.check()

    def review(self, number, decision):
        event = self.depot.events.row(by_predicate=pl.col("event_id") == pick(self.known, number), named=True)
        self.depot.decide(event | {"person": "the driver"}, decision)
        self.verdicts[event["event_id"]] = decision
        self.check()

    def purge(self, number, writes):
        records, events = self.depot.records, self.depot.events
        person = pick({person for record in records for person in record.people.values()}, number)
        own = [record for record in records if record.people.get("driver") == person]
        others = {h for record in records if record not in own for file in record.files for h in file.hashes}
        self.purged_hashes |= {h for r in own for f in r.files if f.kind == "video" for h in f.hashes} - others
        logged = [self.clock(record, file) for record in own for file in record.files if file.kind == "vehicle"]
        self.purged_time = spans.union(self.purged_time, *logged)
        for event_id in events.filter(person=person)["event_id"]:
            del self.known[event_id]
        if writes:
            with self.killed_after(writes):
                self.depot.purge("--driver", person, status=(0, 1))
        self.depot.purge("--driver", person, status=(0, 2))
        assert self.depot.holding(person) == []
        self.check()

    def killed_after(self, writes):
        left, replace = count(writes, -1), os.replace

        def dying(*paths, **options):
            if next(left) <= 0:
                raise KeyboardInterrupt
            return replace(*paths, **options)

        return patch("os.replace", dying)

    @staticmethod
    def clock(record, file):
        zero_s = (record.start_local - MONDAY).total_seconds()
        return spans.merge([[zero_s + edge_s for edge_s in file.span]])

    def check(self):
        events = self.depot.events
        now = {e["event_id"]: e for e in events.iter_rows(named=True)}
        assert len(now) == events.height
        for event_id, (behaviour, start) in self.known.items():
            assert event_id in now, (behaviour, start)
            assert now[event_id]["behaviour"] == behaviour
            assert abs(now[event_id]["start_utc"] - start) < timedelta(seconds=1)
            assert now[event_id]["verdict"] == self.verdicts.get(event_id)
            assert now[event_id]["person"] or event_id not in self.named
        self.known = {event_id: (e["behaviour"], e["start_utc"]) for event_id, e in now.items()}
        self.verdicts = {event_id: decision for event_id, decision in self.verdicts.items() if event_id in now}
        self.named = {event_id for event_id, event in now.items() if event["person"]}

        assert not events.select("behaviour", pl.col("start_utc").dt.round("5s")).is_duplicated().any()
        counted = defaultdict(list)
        for record in self.depot.records:
            for file in record.files:
                counted[file.kind].append(self.clock(record, file))
            t_s = Results(self.depot.audit).signals(record.trip).track["t_s"].to_numpy()
            inside = spans.widened(self.purged_time, -0.5)
            assert not spans.contains(inside, t_s + (record.start_local - MONDAY).total_seconds()).any()
        for own in counted.values():
            assert sum(map(spans.total, own)) - spans.total(spans.union(*own)) < 0.1
        assert not self.purged_hashes or self.depot.holding(*self.purged_hashes) == []


@pytest.mark.parametrize("seed", range(int(os.environ.get("VIDAUDIT_WEEKS", 10))))
def test_nothing_is_lost_counted_twice_or_left_behind(depot, seed):
    rng, weeks = random.Random(seed), Weeks(depot)
    weeks.start(rng.randint(1, 3), rng.randrange(100))
    for _ in range(20):
        step, *arguments = rng.choice(weeks.steps(rng))
        print(step.__name__, *arguments)
        step(*arguments)
