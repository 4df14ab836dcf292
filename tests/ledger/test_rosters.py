"""Rosters and names on the command line."""

from tests.ledger.depot import MONDAY, stamped


def test_a_line_that_matches_no_vehicle_is_reported(depot):
    stamped(depot.cards / "van01", MONDAY)
    roster = depot.roster(("Van 1", "", "", "Driver 1"), ("Vna 2", "", "", "Driver 2"))
    for said in (depot.scan(*roster), depot.report(*roster), depot.run("inspect", depot.cards, *roster)):
        assert ("line 3 has the vehicle 'Vna 2'" in said, "line 2" in said) == (True, False)


def test_several_drivers_can_be_chosen(depot):
    for number in "123":
        stamped(depot.cards / f"van{number}", MONDAY)
    depot.scan(*depot.roster(*((f"van{number}", "", "", f"Driver {number}") for number in "123")))
    both = "--driver", "Driver 1", "--driver", "driver 3"
    assert "Trips to report on: 2" in depot.report(*both)
    assert "no trip names 'Driver 4'" in depot.purge(*both, "--driver", "Driver 4", status=(2,))
    depot.purge(*both)
    assert [record.people for record in depot.records] == [{"driver": "Driver 2"}]


def test_a_roster_alone_corrects_names_and_writes_no_report(depot):
    stamped(depot.cards / "van", MONDAY)
    depot.scan()
    assert "Wrote" not in depot.run("report", depot.audit, *depot.roster(("van", "", "", "Driver 4")))
    assert [record.people for record in depot.records] == [{"driver": "Driver 4"}]
