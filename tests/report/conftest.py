import html
import re

import pytest

from vidaudit.report.write import write_report
from vidaudit.results.summary import Unaudited
from vidaudit.workers import Workers


@pytest.fixture
def write(results, tmp_path):
    """Report on all that `results` holds, and return the files written."""

    def run(name="report.html", problems=(), skipped=None, **options):
        files = Unaudited(problems, skipped or {})
        with Workers(1) as workers:
            return write_report(results, results.records(), tmp_path / name, files, workers, **options)

    return run


@pytest.fixture
def read():
    """The words of an HTML report, or of one of its sections, as a reader sees them."""

    def text(path, section=None):
        page = path.read_text(encoding="utf-8").partition("<main>")[2]
        if section:
            page = re.search(f'<section id="{section}".*?>(.*?)</section>', page, re.DOTALL)[1]
        page = re.sub("<[^>]*>", " ", re.sub("</?bdi>", "", page))
        return " ".join(html.unescape(page).split())

    return text
