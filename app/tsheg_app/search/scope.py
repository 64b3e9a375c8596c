"""Which part of a corpus is searched."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import chain
from pathlib import Path
from typing import Any

from tsheg.errors import SettingsError
from tsheg.profiles import NAMES, check_profile
from tsheg_pipelines.read.origin import iso_date
from tsheg_schemas.storage.shards import read_shard

Document = dict[str, Any]
FILTERED_COLUMNS = ["doc_id", "site", "source", "source_id", "line", "date", "profile"]
PARTS = ("site", "year", "month", "profile", "record")
UNDATED = "undated"


def _bound(name: str, spelt: object) -> str:
    iso = iso_date(text := str(spelt))
    if not iso or (len(iso) == 4 and len(text.strip()) > 4):
        raise SettingsError(f"{name}: {text!r} is not a clear date. Write it as 2017, 2017-03 or 2017-03-25.")
    return iso


def one_of(name: str, value: str, choices: Collection[str]) -> str:
    if value not in choices:
        raise SettingsError(f"{name}: {value!r} is not one of {', '.join(choices)}.")
    return value


def period_of(spelt: str | None, by: str) -> str:
    """The year or the month of a date."""
    day, length = iso_date(spelt or "") or "", 4 if by == "year" else 7
    return day[:length] if len(day) >= length else UNDATED


def part_of(document: Document, by: str) -> str:
    """Its site, year, month, profile, record or source. A record with no id goes by its file and line."""
    if by in ("year", "month"):
        return period_of(document["date"], by)
    if by == "record":
        return str(document["source_id"] or f"{document['source']}:{document['line']}")
    return str(document[by] or document["source"])


def documents_in(shards: Iterable[Path]) -> Iterator[Document]:
    return chain.from_iterable(read_shard(shard, FILTERED_COLUMNS).to_pylist() for shard in shards)


def _names(document: Document, kind: str) -> tuple[str | None, str]:
    if kind == "site":
        return document["site"], document["source"]
    return part_of(document, "record"), document["doc_id"]


@lru_cache(maxsize=1 << 12)
def _is_named(pattern: str, names: tuple[str | None, str]) -> bool:
    from tsheg_pipelines.learn.weights import matches  # it loads Numba

    return matches(pattern, *names)


def _check_name(kind: str, pattern: str, shards: Iterable[Path]) -> None:
    """A slip in a name would otherwise pass for a count of nought."""
    seen: set[str] = set()
    for document in documents_in(shards):
        if _is_named(pattern, _names(document, kind)):
            return
        seen.add(part_of(document, kind))
    some = ", ".join(sorted(seen, key=lambda name: (len(name), name))[:6])
    raise SettingsError(
        f"{kind}: {pattern!r} matches no {'site or file' if kind == 'site' else kind}. Some are: {some}."
    )


@dataclass
class Scope:
    site: str | None = None  # or a file's name, or a pattern for either
    record: str | None = None  # its own id or its `doc_id`, or a pattern for either
    since: str | None = None
    until: str | None = None
    undated: bool | None = False  # True for only the documents that `is_undated`, and None to take them in too
    profile: str | None = None
    with_repeats: bool = False
    parts: list[tuple[str, str]] = field(default_factory=list)  # rows of a distribution, such as ("year", "2014")

    def __post_init__(self) -> None:
        self.since = _bound("since", self.since) if self.since else None
        self.until = _bound("until", self.until) if self.until else None
        if self.since and self.until and self.since[: len(self.until)] > self.until:
            raise SettingsError(f"since {self.since} is after until {self.until}, so no date lies between them.")
        if self.profile:
            self.profile = self.profile.lower()
            check_profile(self.profile, NAMES)

    @property
    def is_narrowed(self) -> bool:
        return any((self.site, self.record, self.since, self.until, self.undated, self.profile, self.parts))

    @property
    def omits_undated(self) -> bool:
        return bool(self.since or self.until) and self.undated is False

    def check_names(self, shards: Iterable[Path]) -> None:
        if self.site:
            _check_name("site", self.site, shards)
        if self.record:
            _check_name("record", self.record, shards)

    def _is_within_dates(self, document: Document) -> bool | None:
        """Both bounds are inclusive. None if its date is missing, or too vague to tell."""
        if not (day := iso_date(document["date"] or "")):
            return None
        earliest, latest = (day + rest[len(day) :] for rest in ("0000-01-01", "0000-12-31"))
        since, until = self.since or "", self.until or ""
        if latest < since or earliest[: len(until)] > until:
            return False
        return True if earliest >= since and latest[: len(until)] <= until else None

    def is_undated(self, document: Document) -> bool:
        return self._is_within_dates(document) is None

    def _suits_dates(self, document: Document) -> bool:
        if (within := self._is_within_dates(document)) is None:
            return not self.omits_undated
        return within and not self.undated

    def holds(self, document: Document) -> bool:
        return (
            self._suits_dates(document)
            and (not self.profile or document["profile"] == self.profile)
            and (not self.site or _is_named(self.site, _names(document, "site")))
            and (not self.record or _is_named(self.record, _names(document, "record")))
            and all(part_of(document, by) == value for by, value in self.parts)
        )
