"""The open photos that shipped weights are fitted to, and who is in them."""

import csv
import os
from collections import defaultdict
from pathlib import Path

MODELS = Path(__file__).parent.parent
DATA = Path(os.environ.get("VIDAUDIT_DATA", MODELS.parents[1] / "shared" / "data"))
TRAIN = DATA / "images" / "train"

# Frames of three truck cabs are in a second set, under other names.
_SAME_CAB = {"clip_204": "fleet_cab11", "clip_242": "fleet_cab07", "clip_266": "fleet_cab10"}


def read_rows(path: Path) -> list[dict[str, str]]:
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def labelled(folder: Path) -> list[dict]:
    """A set's rows of labels, each with its `path`, its `boxes`, and the same `group` for the same cab."""
    boxes = defaultdict(list)
    for row in read_rows(folder / "boxes.csv") if (folder / "boxes.csv").exists() else []:
        boxes[row["file"]].append(row)
    return [
        row
        | {
            "path": folder / row["file"],
            "boxes": boxes[row["file"]],
            "group": _SAME_CAB.get(row["group"], row["group"]),
        }
        for row in read_rows(folder / "labels.csv")
    ]
