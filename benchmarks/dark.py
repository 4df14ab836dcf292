"""Where CLAHE helps: faces found and eyes read in real night clips, and in clips made darker.

python -m benchmarks.dark
"""

import numpy as np

from benchmarks.footage import clip_frames, labels
from vidaudit.video.picture import Picture
from vidaudit.vision.face_signals import face_signals
from vidaudit.vision.networks import open_networks
from vidaudit.vision.scene import picture_signals
from vidaudit.vision.tracking import Tracker


def main() -> None:
    networks, rng, rows = open_networks(), np.random.default_rng(0), labels()
    night = {row["file"] for row in rows if row["file"].startswith(("car_ir", "car_night", "car_mono"))}
    frames = []
    for name in sorted(night | {"desk_blinks_then_eyes_closed.mp4"}):
        own = [row for row in rows if row["file"] == name and row["behaviour"] != "none"]
        for t_s, rgb in enumerate(clip_frames(name, 1)[:9]):
            now = [(r["behaviour"], r["certainty"]) for r in own if float(r["start_s"]) <= t_s <= float(r["end_s"])]
            if not now or ("eyes_closed", "sure") in now:
                frames.append((rgb, bool(now)))
    for gain in (1, 0.4, 0.2, 0.1):
        dimmed = [(rgb * gain + rng.normal(0, 1.5 * (gain < 1), rgb.shape)).clip(0, 255) for rgb, _ in frames]
        pictures = [Picture.from_rgb(rgb.astype(np.uint8)) for rgb in dimmed]
        brightness = np.median([picture_signals(picture)["brightness"] for picture in pictures])
        for name, prepare in (("as it is", lambda picture: picture), ("CLAHE", Picture.equalised)):
            found = right = 0
            for picture, (_, shut) in zip(map(prepare, pictures), frames, strict=True):
                tracker = Tracker(networks)
                tracker.search(picture)
                if faces := [person for person in tracker.front_row() if person.mesh]:
                    driver = max(faces, key=lambda person: person.box.x)
                    found += 1
                    right += (face_signals(networks, picture, driver.mesh)["eyes_shut"] > 2) == shut
            print(f"gain {gain}, brightness {brightness:.0f}, {name}: {found} faces, {right} right, of {len(frames)}")


if __name__ == "__main__":
    main()
