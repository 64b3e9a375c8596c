"""Footers and bylines: what many documents of one site end with, and hardly hold anywhere else.

Real headings recur too, but a body follows them. So does a formula such as ཞེས་བཤད།, but it belongs to its sentence.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import pyarrow as pa

from tsheg.compiled import Array, kernel
from tsheg.text.atoms import SYLLABLE, Atoms
from tsheg.text.characters import FOREIGN, IDEOGRAPH
from tsheg.text.codepoints import Texts
from tsheg.text.grammar import BOUND, GRAMMAR, QUOTATIVE
from tsheg.text.keys import join, plain_key
from tsheg.text.lexicon import flags_of, lexicon_of
from tsheg.text.units import unit_bounds

_TAIL = 24  # shad units
_LONGEST_NAME = 16  # words and syllables in a unit that may follow a footer's label
_MOST_NAMES = 2
_CLOSING_SHARE = 0.8
_PART_OF_A_SENTENCE, _LABEL = -1, -2  # in place of a key
_LONGEST_CREDIT = 28  # syllables
# On any site, a short unit that ends in a role labels a byline, and one with a role and a credit's last word is one.
_ROLE, _CREDIT = 1, 2
_BYLINES = lexicon_of(
    {
        _ROLE: "གསར་འགོད་པ རྩོམ་སྒྲིག་པ གཙོ་སྒྲིག་པ རྩོམ་འགན་པ ཞུ་དག་པ".split(),  # three syllables each
        _CREDIT: "ནས སྤེལ བསྒྱུར བསྒྲིགས བྲིས".split(),
    }
)

Tail = dict[str, Any]


def tails_of(texts: Texts, atoms: Atoms) -> pa.Table:
    """Each text's last units: their keys, their sizes and where they start."""
    bounds, *columns = _tails(texts, atoms, unit_bounds(texts.codes, atoms))
    names = ("unit_keys", "unit_sizes", "unit_starts")
    return pa.table({name: pa.ListArray.from_arrays(bounds, each) for name, each in zip(names, columns, strict=True)})


def footer_starts(tails: pa.Table, fewest_pages: int) -> list[int | None]:
    """Where each document's footer starts. The documents are one site's, and only modern ones are evidence."""
    seen: Counter[int] = Counter()
    for tail in _rows(tails.filter(tails["modern"])):
        seen.update(set(tail["unit_keys"]) - {_PART_OF_A_SENTENCE, 0})
    closing: Counter[int] = Counter()
    bodies: defaultdict[int, set[int]] = defaultdict(set)
    for tail in _rows(tails.filter(tails["modern"])):
        keys = tail["unit_keys"]
        if first := _closing_run(tail, lambda key: seen[key] >= fewest_pages):
            for key in set(keys[first:]):
                closing[key] += 1
                if seen[key] >= fewest_pages and len(bodies[key]) < fewest_pages:
                    bodies[key].add(hash(tuple(keys[max(first - 2, 0) : first])))
    # Copies of one page share their ending too, so a footer must follow many different bodies.
    footers = {_LABEL} | {
        key for key, some in bodies.items() if len(some) >= fewest_pages and closing[key] >= _CLOSING_SHARE * seen[key]
    }
    starts = []
    for tail in _rows(tails):
        first = _closing_run(tail, footers.__contains__)
        # What is most of its page is that page's text.
        keeps_enough = first and (
            tail["unit_keys"][first] == _LABEL or 3 * tail["unit_starts"][first] >= tail["length"]
        )
        starts.append(tail["unit_starts"][first] if first and keeps_enough else None)
    return starts


def _rows(table: pa.Table) -> Iterator[Tail]:
    for batch in table.to_batches(1024):
        yield from batch.to_pylist()


def _closing_run(tail: Tail, is_footer: Callable[[int], bool]) -> int | None:
    """The first of the footer units that end a document. A few short ones, such as names, may lie among them."""
    keys, first, names = tail["unit_keys"], None, 0
    for at in reversed(range(len(keys))):
        if is_footer(keys[at]):
            first, names = at, 0
        elif (
            keys[at] == _PART_OF_A_SENTENCE
            or tail["unit_sizes"][at] > _LONGEST_NAME
            or (keys[at] and (names := names + 1) > (_MOST_NAMES if first is None else 1))
        ):
            break
    return first


@kernel
def _tails(texts: Texts, atoms: Atoms, units: Array) -> tuple[Array, Array, Array, Array]:
    """Digits are left out of a key, because dates and counters change."""
    size = _TAIL * (len(atoms.bounds) - 1)
    keys, sizes, starts = np.zeros(size, np.int64), np.zeros(size, np.int32), np.zeros(size, np.int32)
    bounds, count = np.zeros(len(atoms.bounds), np.int32), 0
    for text in range(len(bounds) - 1):
        limit = np.searchsorted(units, atoms.bounds[text + 1])
        for unit in range(max(np.searchsorted(units, atoms.bounds[text]), limit - _TAIL), limit):
            starts[count] = atoms.start[units[unit]] - texts.bounds[text]
            third = second = last = role = roles = 0
            for atom in range(units[unit], units[unit + 1]):
                kind, key = atoms.kind[atom], int(atoms.key[atom])
                if kind == SYLLABLE and sizes[count] == 0 and flags_of(GRAMMAR, key) & (QUOTATIVE | BOUND):
                    keys[count] = _PART_OF_A_SENTENCE
                    break
                if kind in (FOREIGN, IDEOGRAPH):
                    key = plain_key(texts.codes, atoms.start[atom], atoms.body_end[atom])
                if kind in (SYLLABLE, FOREIGN, IDEOGRAPH):
                    keys[count], sizes[count] = join(keys[count], key), sizes[count] + 1
                    third, second, last = second, last, key
                    role = flags_of(_BYLINES, join(join(third, second), last)) & _ROLE
                    roles += role
            closes = units[unit + 1] == atoms.bounds[text + 1]
            credit = roles and closes and flags_of(_BYLINES, last) & _CREDIT and sizes[count] <= _LONGEST_CREDIT
            if credit or (role and sizes[count] <= _LONGEST_NAME):
                keys[count] = _LABEL
            count += 1
        bounds[text + 1] = count
    return bounds, keys[:count], sizes[:count], starts[:count]
