"""Which split each document falls in, and what the splits then hold."""

import hashlib
from collections import Counter
from collections.abc import Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tsheg.compiled import Array
from tsheg_pipelines.read.origin import bare_url

SPLITS = ("test", "dev", "train")  # a sentence that several have goes to the first
_TEST, _DEV, _TRAIN = range(len(SPLITS))
IDENTITY = ["url", "source_id"]
_NAMED_SITES = 12
_NO_SITE, _OTHER_SITES = "(no site)", "(other sites)"


def lacks_names(documents: pa.Table) -> bool:
    """Whether `draws_of` needs their `text`."""
    return not all(_names(documents.filter(pc.equal(documents["source_id"].fill_null(""), ""))))


def draws_of(documents: pa.Table) -> Array:
    """A number below 1 for each: by its URL, or else its own id, or else its text. So it outlasts a new crawl."""
    names = (
        name.encode() if name else documents["text"][row].as_buffer() for row, name in enumerate(_names(documents))
    )
    return np.array([int.from_bytes(hashlib.sha256(name).digest()[:4]) / 2**32 for name in names])


def _names(documents: pa.Table) -> Iterator[str | None]:
    pairs = zip(*(documents[name].to_pylist() for name in IDENTITY), strict=True)
    return (bare_url(url or "") or source_id for url, source_id in pairs)


def stable_sides(draws: Array, dev: float, test: float) -> Array:
    """An index into SPLITS for each document, whatever the others are."""
    return np.where(draws < test, _TEST, np.where(draws >= 1 - dev, _DEV, _TRAIN)).astype(np.uint8)


def balanced_sides(draws: Array, groups: Array, sizes: Array, dev: float, test: float) -> Array:
    """The same, such that each group's sizes are shared out as nearly as whole documents allow."""
    sides = np.full(len(draws), _TRAIN, np.uint8)
    for group in np.unique(groups):
        members = np.flatnonzero((groups == group) & (sizes > 0))
        members, total = members[np.argsort(draws[members], kind="stable")], sizes[members].sum()
        for side, share, order in ((_TEST, test, members), (_DEV, dev, members[::-1])):
            free = order[sides[order] == _TRAIN]
            sides[free[_nearest_sum(sizes[free], share * total)]] = side
    return sides


def _nearest_sum(sizes: Array, wanted: float) -> Array:
    """Take each that still fits, in order. Then add one, or exchange one for another, if that comes nearer."""
    taken = np.zeros(len(sizes), bool)
    for number, size in enumerate(sizes.tolist()):
        if size <= wanted:
            taken[number], wanted = True, wanted - size
    if len(left := np.flatnonzero(~taken)):
        left, given_up = left[np.argsort(sizes[left], kind="stable")], np.flatnonzero(taken)
        room = wanted + np.append(sizes[given_up], 0)
        above = np.searchsorted(sizes[left], room)
        offers = left[np.clip([above - 1, above], 0, len(left) - 1)]
        misses = np.abs(sizes[offers] - room)
        if misses.min() < wanted:
            best = np.unravel_index(misses.argmin(), misses.shape)
            taken[offers[best]], taken[given_up[best[1] : best[1] + 1]] = True, False
    return taken


def groups_of(documents: pa.Table, sizes: Array) -> tuple[Array, list[tuple[str, str]]]:
    """Each document's group, and each group's site and profile. The smaller sites count as one."""
    sites = documents["site"].fill_null(_NO_SITE).combine_chunks().dictionary_encode()
    largest = sites.dictionary.take(np.argsort(-np.bincount(sites.indices, sizes), kind="stable")[:_NAMED_SITES])
    named = pc.if_else(pc.is_in(sites.dictionary, largest), sites.dictionary, _OTHER_SITES).take(sites.indices)
    groups = pc.binary_join_element_wise(named, documents["profile"].combine_chunks(), "\0").dictionary_encode()
    return groups.indices.to_numpy(), [tuple(name.rsplit("\0", 1)) for name in groups.dictionary.to_pylist()]


def contents_table(contents: Counter[tuple[str, str, str]]) -> list[list[str]]:
    """A header, and a row for each site and profile, the largest first. `contents` is by those and by split."""
    totals = Counter[tuple[str, str]]()
    for (site, profile, _), count in sorted(contents.items()):
        totals[site, profile] += count
    splits = SPLITS[::-1]
    rows = [[*group, *(f"{contents[*group, split]:,}" for split in splits)] for group, _ in totals.most_common()]
    return [["site", "profile", *splits], *rows]
