"""A predicate's kind, head and parts, by the formula (adverb) verb (auxiliary) (aspect marker) (mood word)."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa

from tsheg.compiled import Array, inner_kernel, kernel
from tsheg.layers.lemmas.model import Lemmatizer
from tsheg.layers.predicates import KINDS, PARTS, PREDICATES, ROLES, features
from tsheg.layers.predicates.features import (
    ADJECTIVE,
    DEGREE,
    DIRECTION,
    EXISTENTIAL,
    GENITIVE,
    LAST_MOOD,
    LINKING,
    NEGATIVE,
    PHRASE,
    QUALITY,
    TERMINATIVE,
)
from tsheg.segmenter.tokens import Tokens
from tsheg.text.atoms import SYLLABLE, Atoms
from tsheg.text.characters import IDEOGRAPH
from tsheg.text.lexicon import GRAMMAR, NEGATION, flags_of

_VERBAL, _LINKING, _EXISTENTIAL, _ADJECTIVAL, _QUOTATIVE = range(len(KINDS))
_ADVERB, _NEGATION, _VERB, _ADJECTIVE, _AUXILIARY, _ASPECT, _MOOD = range(len(ROLES))
_IS_ADVERB, _IS_MOOD = features.ADVERB, features.MOOD
_IS_ASPECT = features.ASPECT | LINKING | EXISTENTIAL
_ROLES, _KINDS = pa.array(ROLES), pa.array(KINDS)
_ACHUNG, _O, _MA = map(ord, "འ\u0f7cམ")


class Spans(NamedTuple):
    """Predicates in order, as runs of atoms."""

    first: Array
    last: Array
    adjective: Array  # whether the adjective rule found it


def predicates_of(
    spans: Spans,
    tokens: Tokens,
    atoms: Atoms,
    classes: Array,
    lemmatizer: Lemmatizer,
    origins: Array,
    by_rule: bool,
) -> pa.ListArray:
    """Each sentence's predicates, with offsets counted from its entry in `origins`."""
    sentence = np.searchsorted(atoms.bounds, spans.first, "right") - 1
    heads, kinds, negated, part_bounds, parts = _analyse(spans, sentence, tokens, atoms, classes)
    head_atoms = np.searchsorted(atoms.start, heads[:, 0])
    kinds[np.isin(atoms.key[head_atoms], lemmatizer.quotatives)] = _QUOTATIVE
    shift = (origins[sentence] - tokens.sentences.bounds[sentence]).astype(np.int32)
    edges = (parts[:, column] + np.repeat(shift, np.diff(part_bounds)) for column in (1, 2))
    flat_parts = pa.StructArray.from_arrays([_ROLES.take(parts[:, 0]), *edges], type=PARTS.item_type)
    fields = [
        atoms.start[spans.first] + shift,
        atoms.body_end[spans.last] + shift,
        _KINDS.take(kinds),
        (np.searchsorted(tokens.start, heads[:, 0], "right") - 1 - tokens.bounds[sentence]).astype(np.int32),
        lemmatizer.lemmas(tokens.sentences, heads[:, 0].copy(), heads[:, 1].copy(), kinds != _ADJECTIVAL),
        negated,
        (kinds == _ADJECTIVAL) | by_rule,
        pa.ListArray.from_arrays(part_bounds, flat_parts),
    ]
    bounds = np.searchsorted(spans.first, atoms.bounds).astype(np.int32)
    return pa.ListArray.from_arrays(bounds, pa.StructArray.from_arrays(fields, type=PREDICATES.item_type))


@inner_kernel
def _stem_end(codes: Array, atoms: Atoms, atom: int) -> int:
    """Where a syllable ends, less a final འོ or a questioning འམ."""
    end = atoms.body_end[atom]
    return int(end - 2 if atoms.cut[atom] and codes[end - 2] == _ACHUNG and codes[end - 1] in (_O, _MA) else end)


@inner_kernel
def _token_before(tokens: Tokens, sentence: int, position: int) -> int:
    """The sentence's last token that starts before `position`."""
    token, size = tokens.bounds[sentence], tokens.bounds[sentence + 1] - tokens.bounds[sentence]
    while size > 1:
        token, size = token + size // 2 * (tokens.start[token + size // 2] < position), size - size // 2
    return int(token)


@inner_kernel
def _adverb_start(tokens: Tokens, atoms: Atoms, classes: Array, sentence: int, first: int) -> int:
    """Where an adverb that stands just before the atom `first` starts, or -1."""
    begin = atoms.bounds[sentence]
    if first == begin or atoms.kind[first - 1] != SYLLABLE:
        return -1
    if flags_of(PHRASE, atoms.key[first - 1]) & DIRECTION:  # after a genitive, ཕྱིར means "because"
        return -1 if first - 1 > begin and flags_of(PHRASE, atoms.key[first - 2]) & GENITIVE else atoms.start[first - 1]
    token = _token_before(tokens, sentence, atoms.start[first])
    if tokens.end[token] > atoms.start[first]:
        return -1
    if classes[token] == TERMINATIVE and token > tokens.bounds[sentence]:
        return int(tokens.start[token - 1]) if classes[token - 1] in (_IS_ADVERB, DEGREE, ADJECTIVE) else -1
    return int(tokens.start[token]) if classes[token] in (_IS_ADVERB, DEGREE) else -1


@inner_kernel
def _ends_with_mood_word(atoms: Atoms, last: int, limit: int) -> bool:
    if last + 1 == limit or not flags_of(PHRASE, atoms.key[last + 1]) & LAST_MOOD:
        return False
    signs = last + 2
    while signs < min(limit, last + 5) and atoms.kind[signs] > IDEOGRAPH:
        signs += 1
    return bool(signs == limit)


@inner_kernel
def _add_part(parts: Array, count: int, first_part: int, role: int, start: int, end: int) -> int:
    """Neighbours with one role are one part. `first_part` is this predicate's first."""
    if count == first_part or parts[count - 1, 0] != role:
        parts[count, 0], parts[count, 1] = role, start
        count += 1
    parts[count - 1, 2] = end
    return count


@kernel
def _analyse(spans: Spans, sentences: Array, tokens: Tokens, atoms: Atoms, classes: Array) -> tuple[Array, ...]:
    codes, size = tokens.sentences.codes, len(spans.first)
    heads, kinds, negated = np.empty((size, 2), np.int32), np.zeros(size, np.uint8), np.zeros(size, np.bool_)
    parts = np.empty((spans.last.sum() - spans.first.sum() + 4 * size, 3), np.int32)
    bounds, count = np.zeros(size + 1, np.int32), 0
    for number in range(size):
        first, last, first_part = spans.first[number], spans.last[number], count
        head = first + (first < last and flags_of(GRAMMAR, atoms.key[first]) & NEGATION != 0)
        head_end = head
        if spans.adjective[number]:  # it may have several syllables
            token = _token_before(tokens, sentences[number], atoms.start[head] + 1)
            while head_end < last and atoms.start[head_end + 1] < tokens.end[token]:
                head_end += 1
        adverb = _adverb_start(tokens, atoms, classes, sentences[number], first)
        if adverb >= (atoms.end[spans.last[number - 1]] if number else 0):
            count = _add_part(parts, count, first_part, _ADVERB, adverb, atoms.body_end[first - 1])
        for atom in range(first, last + 1):
            end = _stem_end(codes, atoms, atom)
            key = atoms.key[atom] if end == atoms.body_end[atom] else atoms.stem[atom]
            flags = flags_of(PHRASE, key)
            if atom == head:
                copula = _LINKING if flags & LINKING else _EXISTENTIAL if flags & EXISTENTIAL else _VERBAL
                kinds[number] = _ADJECTIVAL if spans.adjective[number] or flags & QUALITY else copula
            if head <= atom <= head_end or key == atoms.key[head]:
                role = _ADJECTIVE if kinds[number] == _ADJECTIVAL else _VERB
            elif flags_of(GRAMMAR, key) & NEGATION:
                role = _NEGATION
            else:
                role = _MOOD if flags & _IS_MOOD else _ASPECT if flags & _IS_ASPECT else _AUXILIARY
            negated[number] |= role == _NEGATION or flags & NEGATIVE != 0
            count = _add_part(parts, count, first_part, role, atoms.start[atom], end)
            if end < atoms.body_end[atom] and atom == last:
                count = _add_part(parts, count, first_part, _MOOD, end, atoms.body_end[atom])
        if _ends_with_mood_word(atoms, last, atoms.bounds[sentences[number] + 1]):
            count = _add_part(parts, count, first_part, _MOOD, atoms.start[last + 1], atoms.body_end[last + 1])
        heads[number, 0], heads[number, 1] = atoms.start[head], _stem_end(codes, atoms, head_end)
        bounds[number + 1] = count
    return heads, kinds, negated, bounds, parts[:count]
