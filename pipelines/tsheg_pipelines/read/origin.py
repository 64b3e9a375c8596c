"""A record's address, title and date, wherever the common crawlers and data sets put them."""

import json
import re
from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, date, datetime
from functools import lru_cache
from typing import Any
from urllib.parse import unquote, urlsplit

from dateutil import parser

from tsheg_pipelines.read.fields import as_json
from tsheg_pipelines.read.records import Record, mended
from tsheg_schemas.settings import bare_site

_YEAR = re.compile(r"(?<!\d)(?:19|20)\d\d")
_DIGIT = re.compile(r"\d")
# Seconds since 1970, or thousandths or less. A packed date, such as 20210409, starts as no such time yet does.
_EPOCH = re.compile(r"\s*([6-9]\d{8}|1[0-8]\d{8})(?:\d{3}){0,3}(?:\.\d+)?\s*")
_YEAR_FIRST = re.compile(r"(?<!\d)(\d{4})(?:[-/.年] ?(\d\d?)(?:[-/.月] ?(\d\d?))?)?(?!\d)")
_PACKED = re.compile(r"((?:19|20)\d\d)(\d\d)(\d\d)(?:T?\d{4,6}Z?)?")
_MONTH_NAME = re.compile(r"jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec", re.IGNORECASE)


def plain_date(spelt: str) -> str:
    """In ASCII digits, and a count of seconds as the day that it falls on."""
    plain = spelt if spelt.isascii() else _DIGIT.sub(lambda digit: str(int(digit.group())), spelt)
    return f"{datetime.fromtimestamp(int(epoch[1]), UTC):%Y-%m-%d}" if (epoch := _EPOCH.fullmatch(plain)) else plain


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


def year_of(spelt: str | None) -> str | None:
    return found.group() if (found := _YEAR.search(plain_date(spelt or ""))) else None


_HOLDERS = ("metadata", "meta", "warc_headers")
# Other names, best first. Such a field may mean something else, so its value must fit.
_ALIASES: dict[str, tuple[list[str], Callable[[str], object]]] = {
    "url": ("u uri source_url link warc-target-uri".split(), lambda value: "://" in value[:10]),
    "date": (
        "published date_published published_at created created_at timestamp ts warc-date date_download".split(),
        year_of,
    ),
}


def origin_of(record: Record) -> dict[str, str | None]:
    fields = _lowered(record.fields)
    holders = [fields]
    if record.siblings or not fields.keys().isdisjoint(_HOLDERS):
        holders += map(_lowered, filter(None, [record.siblings, *map(fields.get, _HOLDERS)]))
    url, source = _found(holders, "url"), fields.get("source")
    site = _site(_without_path(url or ""), source if isinstance(source, str) else "")
    return {"url": url, "title": _found(holders, "title"), "date": _found(holders, "date"), "site": site}


def as_text(value: Any) -> str | None:
    return value if value is None or isinstance(value, str) else as_json(value)


def _lowered(fields: Any) -> dict[str, Any]:
    if isinstance(fields, str) and fields.startswith("{"):  # a table can hold an object only as text
        with suppress(ValueError, RecursionError):
            fields = json.loads(mended(json.dumps(json.loads(fields), ensure_ascii=False))[0])
    return {key.strip().lower(): value for key, value in fields.items()} if isinstance(fields, dict) else {}


def _found(holders: list[dict[str, Any]], name: str) -> str | None:
    for holder in holders:
        if value := as_text(holder.get(name)):
            return value
    if name not in _ALIASES:
        return None
    aliases, fits = _ALIASES[name]
    if len(holders) == 1 and holders[0].keys().isdisjoint(aliases):
        return None
    values = (as_text(holder[alias]) for alias in aliases for holder in holders if alias in holder)
    return next((value for value in values if value and fits(value)), None)


def _without_path(url: str) -> str:
    """What the pages of a site share, so that it is parsed once."""
    url = url if "//" in url else f"//{url}"
    return url[: url.find("/", url.find("//") + 2) + 1] or url


@lru_cache(maxsize=4096)
def _site(url: str, source: str) -> str | None:
    """The URL's host, or else the record's `source`, which may itself be a URL."""
    return _host(url) or _host(source) or source or None


def _host(url: str) -> str | None:
    try:
        return urlsplit(url.strip()).hostname
    except ValueError:
        return None


# Addresses and sites in the forms by which they are compared. Splits and takedowns are kept by hashes of these.

_SCHEME = re.compile(r"^(?:https?:)?(?://)?(?:www\.)?([^/?#]*)", re.IGNORECASE)
_TRACKING = re.compile(r"#(?![!/]).*|(?<=[?&])(?:utm_\w+|fbclid|gclid)=[^&#]*&?")


def bare_url(url: str) -> str:
    """An address without what two crawls of one page may differ in."""
    return unquote(_TRACKING.sub("", _SCHEME.sub(lambda found: found[1].lower(), url.strip())).rstrip("/?&"))


def domains_of(site: str) -> list[str]:
    """A site, and then each that it is a subdomain of."""
    labels = bare_site(site).split(".")
    return [".".join(labels[first:]) for first in range(len(labels))]
