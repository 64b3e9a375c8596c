"""Corrections to parts of speech: to a tagger's weights and, where those cannot make them, to its tags and words."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from tsheg.compiled import Array, Arrays
from tsheg.corrections.figures import THROUGHOUT
from tsheg.corrections.sentences import OPEN, Corrected, Tag, tokens_of
from tsheg.layers.entities import ENTITIES
from tsheg.layers.pos.tagger import SEEN, WORD, pos_from
from tsheg.layers.pos.training import MOST_TAGS
from tsheg.layers.pos.upos import own_upos_of, upos_of, upos_of_tags
from tsheg.learners.chain import LANES
from tsheg.learners.fine_tuning import FAR, UNKNOWN, Targets, chain_margins, fine_tuned_chain, usual_margin
from tsheg.profiles import PROFILES
from tsheg.scores import touches
from tsheg.text.lexicon import keys_of, keys_with, lexicon_of_keys

_NEARLY_ALL, _FEWEST_WORDS = 0.9, 3


def with_renamed_tags(
    arrays: Arrays, found: Array, wanted: Sequence[Tag], forms: Sequence[str], upos: list[str]
) -> Arrays:
    """A tag that was given one other UPOS nearly everywhere, in several words, has that UPOS from now on."""
    uses: defaultdict[int, Counter[str]] = defaultdict(Counter)
    words = defaultdict(set)
    for label, tag, form in zip(found.tolist(), wanted, forms, strict=True):
        if tag.upos:
            uses[label][upos[label] if tag.xpos else tag.upos] += 1
            words[label, tag.upos].add(form.rstrip("་༌"))
    renamed = own_upos_of(arrays)
    for label, counts in uses.items():
        ((new, count),) = counts.most_common(1)
        if new != upos[label] and count >= _NEARLY_ALL * counts.total() and len(words[label, new]) >= _FEWEST_WORDS:
            renamed[label] = new
    return arrays if renamed == own_upos_of(arrays) else arrays | {"own_upos": _packed(renamed)}


def with_copied_tags(arrays: Arrays, copies: Sequence[tuple[int, str]], handicap: float) -> Arrays:
    """No SOAS tag is a CCONJ, for one. So a tag gets a copy with that UPOS, which trails it by `handicap`."""
    names = pos_from(arrays).tags
    order: Array = np.array([*range(len(names)), *(label for label, _ in copies)])
    with_edge, is_copy = np.append(order, len(names)), np.arange(len(order)) >= len(names)
    return arrays | {
        "weights": np.pad(arrays["weights"].take(order, axis=1), ((0, 0), (0, -len(order) % LANES))),
        "dense_weights": arrays["dense_weights"].take(order, axis=1),
        "transitions": arrays["transitions"][with_edge].take(with_edge, axis=1),
        "masks": (arrays["masks"].take(order, axis=1) - handicap * is_copy).astype(np.float32),
        "tags": _packed([names[label] for label in order]),
        "own_upos": _packed([*own_upos_of(arrays), *(upos for _, upos in copies)]),
    }


def with_seen_words(arrays: Arrays, words: Sequence[str]) -> Arrays:
    """A word that the tagger has not seen can be no particle."""
    keys = {1 << bit: keys_with(arrays["lexicon"], 1 << bit) for bit in range(16)}
    return arrays | {"lexicon": lexicon_of_keys(keys | {SEEN: np.append(keys[SEEN], keys_of(words))})}


def _packed(names: Sequence[str]) -> Array:
    return np.frombuffer(" ".join(names).encode(), np.uint8)


_HANDICAP = 0.25  # of a tag's copy, in the usual margin
_OWN_WORD = 20
_GRAMMAR = ("ADP", "DET", "PART", "SCONJ")


def correct_tags(models: Mapping[str, Arrays], sentences: Sequence[Corrected]) -> dict[str, Arrays]:
    name = PROFILES[sentences[0].profile].pos
    return {name: _corrected_tagger(models[name], sentences)}


def _wanted_tags(sentence: Corrected) -> Iterator[Tag]:
    """A PROPN inside a name is the work of the entities' layer, and says nothing of the tagger."""
    names = [name[:2] for labels in (sentence.right, sentence.earlier) for name in labels.spans[ENTITIES.column]]
    for word in sentence.right.words:
        tag = sentence.right.tags.get(word, OPEN)
        yield OPEN if tag.upos == "PROPN" and touches(word, names) else tag


def _corrected_tagger(arrays: Arrays, sentences: Sequence[Corrected]) -> Arrays:
    tokens, tagger = tokens_of(sentences), pos_from(arrays)
    words, forms = tagger.describe(tokens), tokens.texts().to_pylist()
    wanted = [tag for each in sentences for tag in _wanted_tags(each)]
    found, auxiliary = tagger.tag(words), PROFILES[sentences[0].profile].auxiliary

    def targets() -> Targets:
        return _targets(list(map(Tag, upos_of_tags(arrays, auxiliary), pos_from(arrays).tags)), wanted)

    arrays = with_renamed_tags(arrays, found, wanted, forms, upos_of_tags(arrays, auxiliary))
    margins, known = chain_margins(tagger.chain, words, targets()), targets().wanted != UNKNOWN
    if len(barred := np.flatnonzero(known & (margins < -FAR))):
        arrays = with_seen_words(arrays, [forms[at] for at in barred])
    if copies := _copies(list(map(Tag, upos_of_tags(arrays, auxiliary), tagger.tags)), found, wanted):
        arrays = with_copied_tags(arrays, copies, _HANDICAP * usual_margin(margins[known]))
    tagger = pos_from(arrays)
    # A word that is corrected in one phrase alone is still corrected for what it is, and not for its neighbours.
    cells = tagger.chain.templates
    emphasis = np.where((cells[:, 0] == (WORD, 0)).all(axis=1) & (cells[:, 1, 0] < 0), _OWN_WORD, 1)
    return arrays | {
        "weights": fine_tuned_chain(tagger.chain, tagger.describe(tokens), targets()._replace(emphasis=emphasis))
    }


def _copies(tags: list[Tag], found: Array, wanted: list[Tag]) -> list[tuple[int, str]]:
    """Tags that need a copy with another UPOS. A grammar word so keeps its XPOS, which the later layers read."""
    asked = Counter((label, tag.upos) for label, tag in zip(found.tolist(), wanted, strict=True) if tag.upos)
    offered = {upos_of(tag.xpos, "VERB") for tag in tags}
    return [
        (label, upos)
        for (label, upos), times in asked.most_common()
        if Tag(upos, tags[label].xpos) not in tags
        and (upos not in offered or (times >= THROUGHOUT and (upos in _GRAMMAR or tags[label].upos == "AUX")))
    ][: MOST_TAGS - len(tags)]


def _targets(tags: list[Tag], wanted: list[Tag]) -> Targets:
    """Where no tag has both a word's UPOS and its XPOS, the UPOS decides."""
    groups: dict[Tag, list[bool]] = {}
    for each in sorted(set(wanted)):
        for choice in filter(any, (each._replace(xpos=""), each)):
            if any(group := [choice.admits(tag) for tag in tags]):
                groups[each] = group
    numbers = {each: number for number, each in enumerate(groups)}
    table = np.array([*groups.values(), [False] * len(tags)])
    return Targets(table, np.array([numbers.get(each, UNKNOWN) for each in wanted]))
