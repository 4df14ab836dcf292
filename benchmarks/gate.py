"""What the gate before the object heads saves and loses, on the real clips at two samples a second.

python -m benchmarks.gate
"""

from collections import Counter

from benchmarks.footage import clip_frames, labels
from vidaudit.signals import OBJECTS
from vidaudit.video.picture import Picture
from vidaudit.vision.body_gate import BodyGate
from vidaudit.vision.networks import open_networks
from vidaudit.vision.tracking import Tracker


def main() -> None:
    networks, rows, counts = open_networks(), labels(), Counter()
    for name in sorted({row["file"] for row in rows}):
        sure = [r for r in rows if r["file"] == name and r["behaviour"] in OBJECTS and r["certainty"] == "sure"]
        tracker, watches = Tracker(networks), {}
        for number, rgb in enumerate(clip_frames(name, 2)):
            picture = Picture.from_rgb(rgb)
            picture.t_s = t_s = number / 2
            tracker.search(picture)
            if not tracker.people:
                continue
            driver = max(tracker.front_row(), key=lambda person: person.box.x)
            gated = watches.setdefault(driver.number, BodyGate())
            gated.update(networks, picture, driver, [])
            ran = gated.signals["objects_at_s"] == t_s
            counts.update(samples=1, ran=ran)
            for row in (row for row in sure if float(row["start_s"]) <= t_s <= float(row["end_s"])):
                always = gated if ran else BodyGate()
                if not ran:
                    always.update(networks, picture, driver, [])
                seen = {
                    key: watch.signals.get(row["behaviour"], 0) >= 0.5
                    for key, watch in (("gated", gated), ("always", always))
                }
                counts.update(labelled=1, **seen)
    print("The heads ran on {ran} of {samples} samples.".format_map(counts))
    print("Of {labelled} labelled samples they found {gated} with the gate and {always} without.".format_map(counts))


if __name__ == "__main__":
    main()
