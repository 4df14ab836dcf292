import shutil

import numpy as np
import pytest
from click.testing import CliRunner

from vidaudit.cli import main
from vidaudit.learn.examples import example_files, faces_by_size, held_out, read_examples, read_photo
from vidaudit.learn.scenes import Scene, trimmed, varied
from vidaudit.video.picture import Picture, Region
from vidaudit.vision.detector import Box
from vidaudit.vision.networks import Networks
from vidaudit.vision.objects import find_objects
from vidaudit.weights import ModelSet


def learn(name, folder):
    places = [f"--{each}={folder / each}" for each in ("yes", "no", "models")]
    return CliRunner().invoke(main, ["learn", "head", name, *places])


def fill(folder, photos):
    for group, path in photos:
        (folder / group).mkdir(parents=True, exist_ok=True)
        shutil.copy(path, folder / group)


def test_a_new_behaviour_is_learnt_and_found_on_other_drivers(networks, statefarm, tmp_path, monkeypatch):
    monkeypatch.setattr("vidaudit.learn.classifiers._MAX_COPIES", 1)
    monkeypatch.setattr("vidaudit.learn.classifiers._STEPS", 100)
    yes, no = (list(statefarm(label).items()) for label in ("drinking", "safe"))
    fill(tmp_path / "yes", yes[:14])
    fill(tmp_path / "no", no[:14])
    (tmp_path / "yes" / "broken.jpg").write_bytes(b"not a photo")
    result = learn("holding_cup", tmp_path)
    assert result.exit_code == 3, result.output
    assert "broken.jpg: not a photo" in result.stderr
    assert "Validation on held-out groups" in result.stdout

    def scores(photos, taught=Networks(ModelSet.resolve(tmp_path / "models"), "cpu")):  # noqa: B008
        for picture in (read_photo(path) for _, path in photos):
            for face in faces_by_size(networks, picture)[:1]:
                yield find_objects(taught, picture, face)["holding_cup"].score

    assert np.median(list(scores(yes[14:]))) > 0.5 > np.median(list(scores(no[14:])))


@pytest.mark.parametrize(
    ("name", "count", "one_person", "message"),
    [
        ("../vaping", 1, False, "cannot name a behaviour"),
        ("yawn", 1, False, "not told by an object"),
        ("vaping", 3, False, "at least 8 are needed"),
        ("vaping", 12, True, "no group can be held out"),
    ],
)
def test_a_lesson_that_cannot_work_is_refused(networks, statefarm, tmp_path, name, count, one_person, message):
    for kind, label in (("yes", "radio"), ("no", "talking_passenger")):
        photos = list(statefarm(label).items())[:count]
        fill(tmp_path / kind, [("one" if one_person else group, path) for group, path in photos])
    result = learn(name, tmp_path)
    assert (result.exit_code, message in result.stderr) == (2, True), result.output
    assert not (tmp_path / "models" / "heads").exists()


def test_a_clip_gives_frames_from_all_along_it_in_one_group(networks, data, tmp_path):
    shutil.copy(next((data / "video").rglob("hmdb_smoke_001.avi")), tmp_path)
    (tmp_path / ".DS_Store").touch()
    [(path, group)] = example_files(tmp_path).items()
    times = [example.picture.t_s for example in read_examples(networks, path, group, [])]
    assert group == "hmdb_smoke_001.avi"
    assert times[0] < 0.5 < 2 < times[-1]


def test_whole_groups_are_held_out_with_some_of_each_label():
    groups, labels = np.repeat(list("abcdefgh"), 4), np.repeat([1, 1, 0, 0, 0, 0, 0, 0], 4)
    held = held_out(groups.tolist(), labels.tolist())
    assert not set(groups[held]) & set(groups[~held])
    assert set(labels[held]) == set(labels[~held]) == {0, 1}


@pytest.mark.parametrize("seed", range(6))
def test_a_box_follows_its_object_through_every_variation(seed):
    rgb = np.zeros((900, 1200, 3), np.uint8)
    rgb[480:560, 760:840] = 255
    scene = Scene(Picture.from_rgb(rgb), Box(600, 300, 200), [], {"x": np.array([[[760, 480], [840, 560]]])})
    moved = varied(trimmed(scene), np.random.default_rng(seed))
    [(start, end)] = moved.shows["x"]
    inside = moved.picture.grey(Region(*(start + end) / 2, *(end - start) * 0.6), 8)
    assert inside.min() > moved.picture.grey(moved.picture.whole, 8).mean() + 40
