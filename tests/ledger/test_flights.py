"""Flights fail closed."""

import re
import shutil

import pytest

from tests.ledger.depot import MONDAY, clip, stamped

G1000 = (
    '#airframe_info, log_version="1.00"\n#yyy-mm-dd, hh:mm:ss, hh:mm, degrees, degrees, ft msl, kt\n'
    "Lcl Date, Lcl Time, UTCOfst, Latitude, Longitude, AltMSL, GndSpd\n"
) + "".join(f"2026-06-01, 08:00:{second:02}, +00:00, 51.2, -1.9, 3000, 110\n" for second in range(10))
SIGNS = {
    "seats": ("trip.toml", b'people = { left = "Pilot 1", right = "Pilot 2" }\n'),
    "a UTF-16 log": ("export.csv", G1000.encode("utf-16")),
    "a spoilt log": ("export.csv", G1000.encode()[:45] + bytes(range(256))),
    "an empty log": ("log_260601_080000_EGBJ.csv", b""),
    "a mistyped setting": ("trip.toml", b"flight = ture\n"),
}


def written(depot):
    return "".join(path.read_text(encoding="utf-8") for path in depot.folder.glob("week*.html"))


@pytest.mark.parametrize("readable", [True, False])
@pytest.mark.parametrize("with_a_van", [True, False])
@pytest.mark.parametrize("sign", SIGNS)
def test_any_sign_of_a_flight_keeps_its_files_out_of_every_report(depot, sign, with_a_van, readable):
    deck = clip(depot.cards / "G-ABCD" / "deck-0601.mp4", "deck")
    (deck.parent / SIGNS[sign][0]).write_bytes(SIGNS[sign][1])
    if not readable:
        deck.write_bytes(b"junk" * 100)
    if with_a_van:
        stamped(depot.cards, MONDAY, closure=False)
    depot.scan(out="week.html", status=(0, 1, 3))
    pages = written(depot)
    if depot.records:
        depot.report(out="week.html")
    for page in (pages, written(depot)):
        assert [word for word in ("G-ABCD", "deck-0601", "Pilot 1", "data:image/jpeg", "260601") if word in page] == []
        assert ("Fleet safety audit" in page) == with_a_van


def test_under_the_cockpit_policy_or_flight_true_an_unreadable_video_is_not_named(depot):
    (depot.cards / "deck-0601.mp4").write_bytes(b"junk" * 100)
    depot.scan("--policy", "cockpit", out="week.html", status=(1,))
    assert "deck-0601" not in written(depot)
    (depot.cards / "trip.toml").write_text("flight = true\n")
    depot.scan(out="week.html", status=(1,))
    assert "deck-0601" not in written(depot)


def test_a_roster_with_left_and_right_seats_is_a_sign(depot):
    stamped(depot.cards / "G-ABCD", MONDAY)
    (roster := depot.folder / "crew.csv").write_text("vehicle,from,to,person,seat\nG-ABCD,,,Pilot 1,left\n")
    depot.scan("--roster", roster)
    assert [(record.is_flight, record.people) for record in depot.records] == [(True, {"left": "Pilot 1"})]


def test_an_identified_report_does_not_stay_beside_a_de_identified_one(depot):
    stamped(depot.cards / "van", MONDAY)
    deck = clip(depot.cards / "hop" / "deck.mp4", "deck")
    (deck.parent / "trip.toml").write_bytes(SIGNS["seats"][1])
    depot.scan(out="week.csv")
    depot.scan("--identify", out="week.html")
    assert "Pilot 1" in written(depot)
    depot.scan(path=deck.parent, out="week.html")
    assert "Pilot 1" not in written(depot)
    assert (depot.folder / "week-flights.csv").exists()  # which names nobody


def test_flight_false_undoes_the_cockpit_policy_given_by_mistake(depot):
    stamped(depot.cards, MONDAY)
    depot.scan("--policy", "cockpit")
    depot.scan()
    assert [record.policy for record in depot.records] == ["cockpit"]
    (depot.cards / "trip.toml").write_text("flight = false\n")
    depot.scan()
    assert [(r.is_flight, r.policy, r.seats, r.findings) for r in depot.records] == [(False, "fleet", ["driver"], 1)]


def test_an_airlines_folder_never_gives_a_fleet_report(depot):
    stamped(depot.cards / "earlier", MONDAY)
    depot.scan()
    clip(depot.cards / "later" / "deck.mp4", "deck")
    depot.scan("--airline", path=depot.cards / "later", out="week.html")
    clip(depot.cards / "later" / "other.mp4", "other")
    (depot.cards / "later" / "trip.toml").write_text("flight = false\n")
    depot.scan("--policy", "fleet", path=depot.cards / "later", out="week.html")
    depot.report(out="week.html")
    assert [
        word for word in ("Fleet safety", "data:image/jpeg", "2026_0601", "other.mp4") if word in written(depot)
    ] == []
    assert "3 flights" in written(depot)


def test_a_sign_that_comes_later_or_is_left_out_later_still_counts(depot):
    gone = stamped(depot.cards / "G-AAAA", MONDAY)
    stamped(depot.cards / "G-BBBB", MONDAY)
    (broken := depot.cards / "G-CCCC" / "deck.mp4").parent.mkdir()
    broken.write_bytes(b"junk" * 100)
    depot.scan("--policy", "cockpit", path=broken.parent, status=(1,))
    depot.scan(status=(3,))
    gone.unlink()
    (gone.parent / "export.csv").write_text(G1000)
    (roster := depot.folder / "crew.csv").write_text("vehicle,from,to,person,seat\nG-BBBB,,,Pilot 1,left\n")
    depot.report("--roster", roster)
    stamped(depot.cards / "G-BBBB", MONDAY.replace(day=9))
    shutil.copy(stamped(depot.cards / "G-BBBB", MONDAY.replace(day=10)), depot.cards / "G-copy.mp4")
    stamped(depot.cards, MONDAY, closure=False)
    for command in (depot.scan, depot.report):
        command(out="week.html", status=(0, 3))
        # A random pseudonym may read like KTNG-BWXC.
        assert re.findall("(?<![A-Z])G-[ABCc]|Pilot 1|data:image/jpeg", written(depot)) == []
