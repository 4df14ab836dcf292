import csv

import pytest


@pytest.fixture(scope="session")
def statefarm(data):
    """The paths of the photos with a label, by driver."""
    folder = data / "images" / "eval_only" / "statefarm"
    with (folder / "labels.csv").open(encoding="utf-8") as file:
        rows = list(csv.DictReader(file))
    return lambda label: {row["group"]: folder / row["file"] for row in rows if row["label"] == label}
