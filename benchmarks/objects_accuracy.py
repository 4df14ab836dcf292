"""The object classifiers frame by frame, on people they never saw: python -m benchmarks.objects_accuracy

Each frame stands alone, with the face that the detector finds in it. Frames with no face are left out.
"""

import time
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from models.recipes.photos import DATA, read_rows
from vidaudit.learn.examples import faces_by_size, read_photo
from vidaudit.learn.scenes import UNBOXED, Scene
from vidaudit.signals import OBJECTS
from vidaudit.video.index import index_video
from vidaudit.video.picture import Picture
from vidaudit.video.reader import read_frames
from vidaudit.vision.networks import Networks, open_networks
from vidaudit.vision.objects import find_objects
from vidaudit.vision.store import ensure_networks

PHONES = {"phone_call", "phone_use"}
PHOTO_LABELS = {
    **dict.fromkeys(["phone_call_left", "phone_call_right"], "phone_call"),
    **dict.fromkeys(["texting_left", "texting_right"], "phone_use"),
    "drinking": "eating_drinking",
    "smoking": "smoking",
}
# The sets that give a row its positives and its negatives. One set holds nothing but a smoker.
ROWS = [
    *((name, "video", "video") for name in OBJECTS),
    *((name, "statefarm", "statefarm") for name in OBJECTS[:3]),
    ("smoking", "car_smoking_one_driver", "statefarm"),
]


@dataclass(frozen=True)
class Frame:
    source: str
    scene: Scene
    unsure: set[str]

    def is_without(self, name: str) -> bool:
        """A call is no counter-example of phone use, nor the reverse."""
        return not (PHONES if name in PHONES else {name}) & {*self.scene.shows, *self.unsure}


def frames(networks: Networks) -> Iterator[Frame]:
    for source, picture, sure, unsure in _pictures():
        if faces := faces_by_size(networks, picture):
            yield Frame(source, Scene(picture, faces[0], faces[1:], dict.fromkeys(sure, UNBOXED)), unsure)


def _pictures() -> Iterator[tuple[str, Picture, set[str], set[str]]]:
    labels = read_rows(DATA / "video" / "labels.csv")
    for file in sorted({row["file"] for row in labels}):
        own = [row for row in labels if row["file"] == file and row["behaviour"] in OBJECTS]
        index = index_video(path := next((DATA / "video").rglob(file)))
        numbers = index.nearest(np.arange(0.1, index.frames["t_s"].max(), 0.5 if own else 1.5))
        for _, picture in read_frames(path, index, numbers):
            now = [row for row in own if float(row["start_s"]) <= picture.t_s <= float(row["end_s"])]
            sure = {row["behaviour"] for row in now if row["certainty"] == "sure"}
            yield "video", picture, sure, {row["behaviour"] for row in now} - sure
    for source, every in (("statefarm", 2), ("car_smoking_one_driver", 1)):
        folder = DATA / "images" / "eval_only" / source
        for row in read_rows(folder / "labels.csv")[::every]:
            name = PHOTO_LABELS.get(row["label"])
            yield source, read_photo(folder / row["file"]), {name} if name else set(), set()


def split(scored: list[tuple[Frame, dict]], name: str, positives: str, negatives: str) -> list[np.ndarray]:
    yes = [seen[name].score for f, seen in scored if f.source == positives and name in f.scene.shows]
    no = [seen[name].score for f, seen in scored if f.source == negatives and f.is_without(name)]
    return [np.array(yes), np.array(no)]


def average_precision(yes: np.ndarray, no: np.ndarray) -> float:
    found, false = ((scores >= yes[:, None]).sum(axis=1) for scores in (yes, no))
    return float(np.mean(found / (found + false)))


def main() -> None:
    ensure_networks()
    networks, scored, spent_ms = open_networks(), [], {False: [], True: []}
    for frame in frames(networks):
        scene, start = frame.scene, time.process_time()
        scored.append((frame, find_objects(networks, scene.picture, scene.face, scene.others)))
        if frame.source == "video":
            spent_ms[bool(scene.shows)].append(1000 * (time.process_time() - start))
    print("| Behaviour | Set | Average precision | Found | False |\n|---|---|---|---|---|")
    for name, positives, negatives in ROWS:
        yes, no = split(scored, name, positives, negatives)
        counts = " | ".join(f"{(scores >= 0.5).sum()} of {len(scores)}" for scores in (yes, no))
        print(f"| `{name}` | {positives} | {average_precision(yes, no):.2f} | {counts} |")
    for shows, spent in spent_ms.items():
        kind = "with an object" if shows else "with none"
        print(f"CPU ms a video frame {kind}: median {np.median(spent):.0f}, mean {np.mean(spent):.0f}")


if __name__ == "__main__":
    main()
