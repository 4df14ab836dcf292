"""A view as HTML and as PDF."""

import base64
import contextlib
import hashlib
import io
from collections.abc import Callable
from functools import cache
from importlib.resources import files
from pathlib import Path
from types import ModuleType

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from vidaudit import __version__
from vidaudit.errors import AuditError
from vidaudit.files import write_whole
from vidaudit.report import charts, safety, words
from vidaudit.report.flights import MIN_GROUP
from vidaudit.report.limits import HTML, ON_TOP, PDF
from vidaudit.report.view import View
from vidaudit.report.weeks import REPEAT_WEEKS
from vidaudit.rules.registry import describe
from vidaudit.terms import SEVERITIES

# How a later run knows a file as one that it may replace.
HTML_MARK = b'<meta name="generator" content="vidaudit'
PDF_MARK = b"vidaudit-report-"
SHARED = b"de-identified"


def to_html(view: View, template: str, paper: bool = False, **more: object) -> bytes:
    page = _environment().get_template(template).render(view=view, limits=PDF if paper else HTML, paper=paper, **more)
    return page.encode(errors="replace")  # a file name that is not Unicode cannot be encoded as it is


def write_pdf(path: Path, page: bytes) -> None:
    """Of a page that was written for paper. Layout is slow, so a whole PDF of that very page is left as it is."""
    identifier = PDF_MARK + SHARED * (SHARED in page[:1000]) + hashlib.sha256(page).hexdigest()[:16].encode()
    if path.is_file() and identifier in (old := path.read_bytes()) and old.count(b"%%EOF") == 1:
        return
    library = weasyprint()
    document = library.HTML(string=page.decode(), url_fetcher=library.URLFetcher(allowed_protocols={"data"}))
    write_whole(path, document.write_pdf(pdf_identifier=identifier))


def weasyprint() -> ModuleType:
    """The library, which takes a second to import and needs Pango from the system."""
    try:
        with contextlib.redirect_stdout(io.StringIO()):  # it prints advice of its own when Pango is missing
            import weasyprint
    except (ImportError, OSError) as error:
        raise AuditError(
            "PDF output needs Pango. Install it "
            "(Debian, Ubuntu: apt install libpango-1.0-0 libpangoft2-1.0-0; "
            "macOS: brew install pango; Windows: pacman -S mingw-w64-x86_64-pango in MSYS2), "
            f"or give --out a name that ends in .html. The loader said: {error}"
        ) from error
    return weasyprint


def _data_url(content: bytes, kind: str) -> str:
    return f"data:{kind};base64,{base64.b64encode(content).decode()}"


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=FileSystemLoader(str(files("vidaudit.templates") / "report")),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    formats: list[Callable[..., str]] = [words.span, words.offset, words.day, words.moment, words.percent, words.rate]
    formats += [words.speed, words.speed_and_place, words.height, words.sureness, words.decision]
    environment.filters |= {function.__name__: function for function in formats}
    environment.filters |= {
        "counted": words.count,
        "number": lambda number: f"{number:,}",
        "named": lambda behaviour: describe(behaviour).title,
        "data_url": _data_url,
    }
    environment.globals |= {
        "version": __version__,
        "charts": charts,
        "safety": safety,
        "on_top": ON_TOP,
        "min_group": MIN_GROUP,
        "repeat_weeks": REPEAT_WEEKS,
        "groups": words.GROUP_TITLES,
        "severities": SEVERITIES[::-1],
    }
    return environment
