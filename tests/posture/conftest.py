import numpy as np
import pytest

from vidaudit.video.index import index_video
from vidaudit.video.reader import read_frames


@pytest.fixture(scope="session")
def frames(data):
    def read(name, times_s):
        path = next((data / "video").rglob(name))
        index = index_video(path)
        return [picture for _, picture in read_frames(path, index, index.nearest(np.array(times_s)))]

    return read
