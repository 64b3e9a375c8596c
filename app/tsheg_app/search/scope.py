"""Which part of a corpus is searched."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date, datetime
from functools import lru_cache
from pathlib import Path
from typing import Any

from dateutil import parser

from tsheg.errors import SettingsError
from tsheg.profiles import NAMES, check_profile
from tsheg_pipelines.read.origin import plain_date
from tsheg_schemas.storage.shards import read_shard

_YEAR_FIRST = re.compile(r"(?<!\d)(\d{4})(?:[-/.年] ?(\d\d?)(?:[-/.月] ?(\d\d?))?)?(?!\d)")
_PACKED = re.compile(r"((?:19|20)\d\d)(\d\d)(\d\d)(?:T?\d{4,6}Z?)?")
_MONTH_NAME = re.compile(r"jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec", re.IGNORECASE)


@lru_cache(maxsize=1 << 16)
def iso_date(spelt: str) -> str | None:
    """A year, a month or a day: as much as is sure. In 03/04/2017 that is the year."""
    spelt = plain_date(spelt)
    if not (found := _PACKED.fullmatch(spelt.strip()) or _YEAR_FIRST.search(spelt)):
        return None
    parts = [int(part) for part in found.groups() if part]
    try:
        if len(parts) == 1 and _MONTH_NAME.search(spelt):
            one, other = (parser.parse(spelt, default=datetime(parts[0], 1, day), ignoretz=True) for day in (1, 2))
            parts += [one.month, one.day][: 1 + (one == other)]
        return date(*[*parts, 1, 1][:3]).isoformat()[: 1 + 3 * len(parts)]
    except (ValueError, OverflowError):
        return f"{parts[0]:04}"


def _bound(name: str, spelt: object) -> str:
    iso = iso_date(text := str(spelt))
    if not iso or (len(iso) == 4 and len(text.strip()) > 4):
        raise SettingsError(f"{name}: {text!r} is not a clear date. Write it as 2017, 2017-03 or 2017-03-25.")
    return iso


@dataclass
class Scope:
    site: str | None = None  # or a file's name, or a pattern for either
    since: str | None = None
    until: str | None = None
    profile: str | None = None
    with_repeats: bool = False

    def __post_init__(self) -> None:
        self.since = _bound("since", self.since) if self.since else None
        self.until = _bound("until", self.until) if self.until else None
        if self.profile:
            self.profile = self.profile.lower()
            check_profile(self.profile, NAMES)

    @property
    def is_narrowed(self) -> bool:
        return any((self.site, self.since, self.until, self.profile))

    def check_site(self, documents: Iterable[Path]) -> None:
        """A slip in its name would otherwise pass for a count of nought."""
        from tsheg_pipelines.learn.weights import matches

        names: set[str] = set()
        for shard in documents:
            own = {name for column in read_shard(shard, ["site", "source"]) for name in column.unique().to_pylist()}
            if matches(self.site or "*", *own):
                return
            names |= own - {None}
        some = ", ".join(sorted(names, key=lambda name: (len(name), name))[:6])
        raise SettingsError(f"site: {self.site!r} matches no site or file. Some are: {some}.")

    def holds(self, document: dict[str, Any]) -> bool:
        """Both bounds are inclusive. A document must be known to lie between them."""
        from tsheg_pipelines.learn.weights import matches

        day = iso_date(document["date"] or "") or ""
        if (self.since or self.until) and not day:
            return False
        return (
            (not self.profile or document["profile"] == self.profile)
            and (not self.site or matches(self.site, document["site"], document["source"]))
            and (not self.since or day + "0000-01-01"[len(day) :] >= self.since)
            and (not self.until or (day + "0000-12-31"[len(day) :])[: len(self.until)] <= self.until)
        )
