import pytest

from vidaudit.errors import InputError
from vidaudit.scoring.labels import read_labels

HEADER = "file,behaviour,start_s,end_s"


@pytest.fixture
def labels(tmp_path):
    def labels(text, encoding="utf-8"):
        (tmp_path / "labels.csv").write_bytes(text.encode(encoding))
        return read_labels(tmp_path / "labels.csv").rows()

    return labels


@pytest.mark.parametrize(
    "text",
    [
        f"{HEADER}\nvan7/a.mp4,eyes_closed,1.5,83.25\nb.mp4,none,,\n",
        "\ufeffWeek 11\r\n\r\nFile;Behavior;Start (s);End (s)\r\n"
        "van7\\a.mp4;Eyes closed;1,5;83,25\r\n;;;\r\nb.mp4;None\r\n",
        'end\tnote\tstart\tfile\tbehaviour\n1:23.25\t"two\nlines"\t1.5 s\t./van7/a.mp4\teyes-closed\n\t\t\tb.mp4\tnone',
        f"{HEADER},note\n# first card\nvan7/a.mp4, eyes_closed, 1.5, 83.25, dark, blurred\n{HEADER}\nb.mp4,none\n",
    ],
)
def test_labels_read_the_same_however_they_are_typed(labels, text):
    assert labels(text) == [
        ("van7/a.mp4", "eyes_closed", 1.5, 83.25, "sure", None),
        ("b.mp4", "none", None, None, "sure", None),
    ]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("file,behaviour,start_s\na.mp4,yawn,1", "no column 'end_s'"),
        (f"{HEADER}\n", "no rows"),
        (f"{HEADER}\n\na.mp4,yawn,about 3,4", "line 3 has 'about 3' as start_s"),
        (f"{HEADER}\na.mp4,yawn,5,4", "before it starts"),
        (f"{HEADER}\na.mp4,yawn,3,1,6,8", "more cells than the header"),
        (f'{HEADER}\na.mp4,yawn,12,"1,250"', "thousands separator"),
        (f"{HEADER},seat\na.mp4,yawn,3,4,captain", "driver, left or right"),
    ],
)
def test_a_doubtful_label_is_refused_with_its_line(labels, text, cause):
    with pytest.raises(InputError, match=cause):
        labels(text, "cp1252")
