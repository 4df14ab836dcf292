"""Keyed names for flights. Only someone who can open the results folder can link them to a flight."""

import base64
import hmac
import json
import os
import re
import secrets
from collections.abc import Iterable
from datetime import UTC, datetime
from getpass import getuser

from filelock import FileLock

from vidaudit.errors import AuditError, UsageError
from vidaudit.files import write_whole
from vidaudit.results.folder import Results
from vidaudit.results.records import TripRecord

KEY_FILE = "pseudonyms.key"
LOG_FILE = "lookups.jsonl"
_KEY_PREFIX = b"vidaudit-key-1 "


class Pseudonyms:
    def __init__(self, results: Results) -> None:
        self._folder, path = results.path, results.path / KEY_FILE
        # Two first reports at once must end up with the same key.
        with FileLock(results.path / ".key-lock", mode=0o600):
            if not path.exists():
                write_whole(path, _KEY_PREFIX + secrets.token_hex(32).encode())
        self._key = path.read_bytes().strip()
        if not re.fullmatch(_KEY_PREFIX + b"[0-9a-f]{64}", self._key):
            raise AuditError(f"{path}: damaged; restore it, or delete it to give every flight a new pseudonym")

    def of(self, trip: str) -> str:
        """Consonants only, so that it spells no word and looks like no flight number."""
        digest = hmac.digest(self._key, trip.encode(), "sha256")
        letters = re.sub("[^B-DF-HJ-NP-TV-XZ]", "", base64.b32encode(digest).decode())
        return f"{letters[:4]}-{letters[4:8]}"

    def find(self, pseudonym: str, records: list[TripRecord]) -> list[TripRecord]:
        """The flights of that name, typed with or without its prefix, hyphen or capitals."""
        wanted = re.sub("[^A-Z]", "", pseudonym.upper())[-8:]
        flights = [r for r in records if wanted in (self.of(n).replace("-", "") for n in (r.trip, *r.former_names))]
        if not flights:
            raise UsageError(f"no flight in {self._folder} has the pseudonym '{pseudonym}'")
        return flights


def log_lookup(results: Results, action: str, records: Iterable[TripRecord], by: str | None = None) -> None:
    """Call it before any flight among these is named or shown. The log holds only pseudonyms, so no purge cuts it."""
    if flights := [record.trip for record in records if record.is_flight or results.is_airline]:
        line = {"at": f"{datetime.now(UTC):%Y-%m-%dT%H:%M:%SZ}", "login": getuser(), "by": by, "action": action}
        with open(results.path / LOG_FILE, "a", opener=lambda path, flags: os.open(path, flags, 0o600)) as log:
            log.write(json.dumps(line | {"flights": sorted(map(Pseudonyms(results).of, flights))}) + "\n")
