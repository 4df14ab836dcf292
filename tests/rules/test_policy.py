import pytest

from tests.rules.stories import SHUT, told
from vidaudit.errors import UsageError
from vidaudit.rules.policy import load_policy


def own(tmp_path, text):
    (tmp_path / "ours.toml").write_text(text, encoding="utf-8-sig")
    return load_policy(str(tmp_path / "ours.toml"))


def test_a_file_changes_only_what_it_names(tmp_path):
    policy = own(tmp_path, 'extends = "fleet"\n[eyes_closed]\nmin_duration_s = 1\n')
    assert (policy.name, policy.yawn) == ("ours", load_policy("fleet").yawn)
    assert told(10, (1.5, SHUT), 10, policy=policy) == [("eyes_closed", 10, 11.5)]


def test_a_changed_threshold_does_not_keep_the_shipped_basis(tmp_path):
    assert "ours" in own(tmp_path, "[eyes_closed]\nmin_duration_s = 1\n").eyes_closed.basis


@pytest.mark.parametrize(
    ("text", "named"),
    [
        ("[eyes_closed]\nmin_duraton_s = 1", "eyes_closed.min_duraton_s"),
        ("[eyes_clsoed]\nenabled = false", "eyes_clsoed"),
        ("[yawn]\nmin_duration_s = -1", "yawn.min_duration_s"),
        ('extends = "flet"', "extends"),
        ("[taught.smoking]", "built in"),
        ("[yawn", "TOML"),
    ],
)
def test_a_mistake_is_named(tmp_path, text, named):
    with pytest.raises(UsageError, match=named):
        own(tmp_path, text)
