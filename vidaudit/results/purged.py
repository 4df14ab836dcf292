"""What was purged, kept so that it is known again and so that nothing can be read from it."""

import hmac
import secrets
from collections.abc import Iterable
from pathlib import Path

from pydantic import BaseModel, Field

from vidaudit.results.folder import Results
from vidaudit.results.records import StoredFile
from vidaudit.results.sketch import Sketch

_FILE, TOKEN = "purged.json", "purged-"


class Tombstone(BaseModel, frozen=True):
    token: str  # in place of the file's hash
    sketch: Sketch | None
    window_s: tuple[float, float]  # a long log may be other people's too


class Purged(BaseModel):
    key: str = Field(default_factory=lambda: secrets.token_hex(16))
    tombstones: list[Tombstone] = []
    others: set[str] = set()  # tokens of the files that were never audited, whose paths may hold a name

    @classmethod
    def load(cls, results: Results) -> "Purged":
        return results.read_json(_FILE, cls, "restore it, or delete it to let purged footage be audited again") or cls()

    def save(self, results: Results) -> None:
        results.write_json(_FILE, self)

    def token(self, sha256: str) -> str:
        return (
            sha256
            if sha256.startswith(TOKEN)
            else TOKEN + hmac.digest(self.key.encode(), sha256.encode(), "sha256").hex()
        )

    def token_of_path(self, path: Path) -> str:
        return self.token(ascii((str(path), path.is_file() and path.stat().st_size)))

    @property
    def tokens(self) -> set[str]:
        return {tombstone.token for tombstone in self.tombstones}

    def add(self, files: Iterable[StoredFile]) -> None:
        new = (
            Tombstone(token=self.token(sha256), sketch=file.sketch, window_s=(file.skip_s, file.duration_s))
            for file in files
            for sha256 in file.hashes
        )
        self.tombstones = list(dict.fromkeys([*self.tombstones, *new]))
