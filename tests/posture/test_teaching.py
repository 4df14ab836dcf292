import csv
import shutil

import numpy as np
import pytest
from click.testing import CliRunner

from vidaudit.cli.learn_posture import command
from vidaudit.errors import UsageError
from vidaudit.learn.posture import Posed, class_files, teach_posture
from vidaudit.learn.skeletons import pose_drivers
from vidaudit.vision.posture import posture_files
from vidaudit.vision.posture_model import CLASSES, PostureModel
from vidaudit.weights import SHIPPED_MODELS, ModelSet

SKELETONS, LABELS = pose_drivers(1500, seed=1)


def posed(label, like, count, people=4, skip=0):
    rows = np.flatnonzero(CLASSES.index(like) == LABELS)[skip : skip + count]
    return [Posed(label, f"Driver {n % people}", SKELETONS[rows[n : n + 1]]) for n in range(count)]


def test_the_shipped_model_knows_synthetic_drivers_that_it_was_not_trained_on():
    said = PostureModel.load(posture_files(SHIPPED_MODELS)[0]).probabilities(SKELETONS).argmax(axis=1)
    assert (said == LABELS).mean() > 0.55


def test_a_posture_that_looks_like_normal_driving_is_not_trusted():
    model, results = teach_posture(posed("normal", "normal", 200) + posed("infotainment", "normal", 200, skip=200))
    assert "infotainment" not in model.trusted
    assert [(r.label, r.examples) for r in results] == [("normal", 50), ("infotainment", 50)]


@pytest.mark.parametrize(
    ("count", "people", "message"), [(3, 3, "has 3 usable photos"), (30, 1, "cannot be validated")]
)
def test_too_little_to_validate_is_refused(count, people, message):
    with pytest.raises(UsageError, match=f"`turning_back` {message}"):
        teach_posture(posed("normal", "normal", 40) + posed("turning_back", "turning_back", count, people))


@pytest.mark.parametrize(
    ("names", "message"), [(["normal", "radio"], "radio: not a posture class"), (["phone_call"], "`normal`")]
)
def test_folders_must_name_classes(tmp_path, names, message):
    for name in names:
        (tmp_path / name).mkdir()
        (tmp_path / name / "a.jpg").touch()
    with pytest.raises(UsageError, match=message):
        class_files(tmp_path)


def test_a_side_camera_is_taught_from_photos_despite_a_broken_one(data, tmp_path):
    source, folders = (
        data / "images/eval_only/statefarm",
        {"safe": "Normal", "reaching_behind": "Turning back"},
    )
    with (source / "labels.csv").open(encoding="utf-8") as file:
        rows = [row for row in csv.DictReader(file) if row["label"] in folders]
    people = sorted({row["group"] for row in rows})[:6]
    for row in (row for row in rows if row["group"] in people):
        folder = tmp_path / "examples" / folders[row["label"]] / row["group"]
        folder.mkdir(parents=True, exist_ok=True)
        shutil.copy(source / row["file"], folder)
    (folder / "broken.jpg").write_text("no photo", encoding="utf-8")

    result = CliRunner().invoke(command, [str(tmp_path / "examples"), "--models", str(tmp_path / "models")])
    assert result.exit_code == 3, result.output
    assert "broken.jpg: not a photo" in result.stderr
    assert PostureModel.load(posture_files(ModelSet.resolve(tmp_path / "models"))[1]).trusted == (
        "normal",
        "turning_back",
    )
