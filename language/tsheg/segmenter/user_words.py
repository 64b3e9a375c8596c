"""What users may ask of the models' tokens: that their own words be laid over them, or that affixes stay on their
hosts.
"""

from collections.abc import Mapping

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tsheg.compiled import Array, kernel
from tsheg.layers import LABELLED, TOKEN_EDGES, TOKEN_VALUES
from tsheg.layers.pos.upos import WORD_CLASSES
from tsheg.respelled import through_spellings
from tsheg.segmenter.features import may_continue
from tsheg.segmenter.tokens import tokens_in, with_edges
from tsheg.text.affixes import achung_affix
from tsheg.text.atoms import SYLLABLE, Atoms, atoms_of
from tsheg.text.codepoints import combined, from_strings, to_arrow
from tsheg.text.keys import join
from tsheg.text.lexicon import flags_of, keys_of, lexicon_of_keys
from tsheg.text.reading import reading_of

_WORD, _CONTINUED = 1, 2
CLASS_SHIFT = 2  # the other flags hold one more than an index into WORD_CLASSES, or 0
_ACHUNG = ord("འ")


def user_lexicon(words: Mapping[str, str | None]) -> Array:
    """`words` gives each word's UPOS, or None."""
    usual = to_arrow(reading_of(from_strings(words)).texts).to_pylist()
    words = dict(zip(usual, words.values(), strict=True))
    tagged = dict(zip(keys_of(words).tolist(), words.values(), strict=True))
    flags = {_WORD: np.array(list(tagged), np.int64), _CONTINUED: _beginnings(atoms_of(from_strings(words)))}
    for number, name in enumerate(WORD_CLASSES, 1):
        flags[number << CLASS_SHIFT] = np.array([key for key, upos in tagged.items() if upos == name], np.int64)
    return lexicon_of_keys(flags)


def honour(sentences: pa.Table, lexicon: Array) -> pa.Table:
    """Make each listed word one token. The longest match wins, from the left."""
    return through_spellings(sentences, ("token_starts", "token_ends"), lambda read: _honoured(read, lexicon))


def _honoured(sentences: pa.Table, lexicon: Array) -> pa.Table:
    tokens = tokens_in(sentences)
    codes = tokens.sentences.codes
    opens, closes = np.zeros((2, len(codes) + 1), bool)
    opens[tokens.start] = closes[tokens.end] = True
    _lay_over(codes, atoms_of(tokens.sentences, wrapped=True), lexicon, opens, closes)
    return with_edges(sentences, tokens.sentences, np.flatnonzero(opens), np.flatnonzero(closes))


@kernel
def _beginnings(atoms: Atoms) -> Array:
    keys = np.zeros(len(atoms.key), np.int64)
    for text in range(len(atoms.bounds) - 1):
        word = 0
        for atom in range(atoms.bounds[text], atoms.bounds[text + 1] - 1):
            keys[atom] = word = join(word, int(atoms.key[atom]))
    return np.unique(keys[keys != 0])


@kernel
def _longest_match(
    codes: Array, atoms: Atoms, lexicon: Array, first: int, limit: int, opens: Array, closes: Array
) -> tuple[int, int]:
    """The last atom of the word that starts at `first`, and where its affix starts; -1 for none."""
    word, found, cut = 0, -1, -1
    for last in range(first, limit):
        as_host = flags_of(lexicon, join(word, int(atoms.stem[last]))) if atoms.cut[last] else 0
        word = join(word, int(atoms.key[last]))
        flags, ends_token = flags_of(lexicon, word), closes[atoms.end[last]]
        # One syllable inside a longer word is a coincidence, and ས and ར are also ordinary last letters.
        stands_alone = last > first or (opens[atoms.start[first]] and ends_token)
        if flags & _WORD and stands_alone:
            found, cut = last, -1
        elif as_host & _WORD and stands_alone and (codes[atoms.cut[last]] == _ACHUNG or (last > first and ends_token)):
            found, cut = last, atoms.cut[last]
        if not (flags & _CONTINUED and last + 1 < limit and may_continue(atoms.kind, atoms.gap, last, last + 1)):
            break
    return found, cut


@kernel
def _lay_over(codes: Array, atoms: Atoms, lexicon: Array, opens: Array, closes: Array) -> None:
    for text in range(len(atoms.bounds) - 1):
        first, limit = atoms.bounds[text], atoms.bounds[text + 1]
        while first < limit:
            last, cut = _longest_match(codes, atoms, lexicon, first, limit, opens, closes)
            if last < 0 or atoms.kind[first] != SYLLABLE:
                first += 1
                continue
            start, end = atoms.start[first], atoms.end[last]
            opens[start:end] = closes[start + 1 : end] = False
            opens[start] = closes[end] = True
            if first > atoms.bounds[text]:
                closes[atoms.end[first - 1]] = True
            if last + 1 < limit:
                opens[atoms.start[last + 1]] = True
            while 0 <= cut < atoms.body_end[last]:
                opens[cut] = closes[cut] = True
                cut = achung_affix(codes, cut, atoms.body_end[last])
            first = last + 1


_PER_TOKEN = {*TOKEN_EDGES, *(shape.column for shape in TOKEN_VALUES)}
_TOKEN_INDEXES = {shape.column: shape.token_indexes for shape in LABELLED if shape.token_indexes}


def with_affixes_kept(sentences: pa.Table) -> pa.Table:
    """A word has its host's tags and lemma. Tagging comes first, because the taggers know only split affixes."""
    tokens = tokens_in(sentences)
    is_host = np.isin(tokens.start, atoms_of(tokens.sentences).start, kind="table")
    before = np.append(0, np.cumsum(is_host))
    bounds = before[tokens.bounds].astype(np.int32)
    for name in _PER_TOKEN & set(sentences.column_names):
        kept, old = np.roll(is_host, -1) if name == "token_ends" else is_host, combined(sentences[name])
        if old.null_count:  # the layer had no model for these sentences
            present = np.repeat(old.is_valid().to_numpy(zero_copy_only=False), np.diff(tokens.bounds))
            kept, offsets = kept[present], np.append(0, np.cumsum(kept & present))[tokens.bounds].astype(np.int32)
            column = pa.ListArray.from_arrays(offsets, old.flatten().filter(kept), mask=old.is_null())
        else:
            column = pa.ListArray.from_arrays(bounds, old.flatten().filter(kept))
        sentences = sentences.set_column(sentences.column_names.index(name), name, column)
    for name in _TOKEN_INDEXES.keys() & sentences.column_names:
        column = _renumbered(combined(sentences[name]), _TOKEN_INDEXES[name], tokens.bounds, before)
        sentences = sentences.set_column(sentences.column_names.index(name), name, column)
    return sentences


def _renumbered(lists: pa.ListArray, indexes: tuple[str, ...], bounds: Array, hosts_before: Array) -> pa.ListArray:
    """Structs whose `indexes` now count hosts. One that would link a word to itself is dropped."""
    flat, first = lists.flatten(), bounds[pc.list_parent_indices(lists).to_numpy()]
    fields = {field.name: flat.field(field.name) for field in flat.type}
    for name in indexes:
        fields[name] = (hosts_before[first + fields[name].to_numpy() + 1] - 1 - hosts_before[first]).astype(np.int32)
    kept = fields[indexes[0]] != fields[indexes[1]] if indexes[1:] else np.ones(len(flat), bool)
    offsets = np.append(0, np.cumsum(kept))[lists.offsets.to_numpy() - lists.offsets[0].as_py()].astype(np.int32)
    values = pa.StructArray.from_arrays(list(fields.values()), fields=list(flat.type)).filter(kept)
    return pa.ListArray.from_arrays(offsets, values, mask=lists.is_null())
