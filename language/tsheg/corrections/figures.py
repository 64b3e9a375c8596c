"""How far new models follow a user's corrections, and how far they leave the rest alone."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Set
from dataclasses import dataclass
from typing import NamedTuple, TypeVar

from tsheg.corrections.sentences import Corrected, Labels
from tsheg.gold.documents import Link, Span
from tsheg.layers import BESIDE_TAGS, LINKS, SPANS

Item = TypeVar("Item")
_SYLLABLE = re.compile("[\u0f40-\u0fbc]+")


class Verdict(NamedTuple):
    layer: str
    correction: Hashable | None  # what was changed, without its place; None for what the user left
    is_followed: bool
    sides: int = 2  # of the file and the new models, how many have a label there


def verdicts_on(sentence: Corrected, new: Labels, marked: Set[str]) -> Iterator[Verdict]:
    """A word whose cut is lost is not counted against its tag and its lemma too."""
    _, _, right, earlier = sentence
    yield from _cuts(sentence, new)
    for word, tag in right.tags.items():
        if word in new.tags:
            is_old = word in earlier.tags and tag.admits(earlier.tags[word])
            yield Verdict("tags", None if is_old else (sentence.form(word), tag), tag.admits(new.tags[word]))
    for column in (shape.column for shape in BESIDE_TAGS):
        for word, value in right.values[column].items():
            if word in new.values[column]:
                correction = None if value == earlier.values[column].get(word) else (sentence.form(word), value)
                yield Verdict(column, correction, value == new.values[column][word])
    for column in (shape.column for shape in SPANS if shape.column in marked):
        yield from _spans(sentence, new, column)
    for column in (shape.column for shape in LINKS if shape.column in marked):
        yield from _links(sentence, new, column)


def _spans(sentence: Corrected, new: Labels, column: str) -> Iterator[Verdict]:
    def named(span: tuple[Span, str]) -> Hashable:
        return sentence.form(span[0]), span[1]

    def in_words(labels: Labels) -> set[tuple[Span, str]]:
        return {(sentence.right.whole_words(span[:2]), span.label) for span in labels.sure_spans(column)}

    return _compared(column, named, *map(in_words, (sentence.right, sentence.earlier, new)))


def _links(sentence: Corrected, new: Labels, column: str) -> Iterator[Verdict]:
    unjudged = sentence.unjudged(column)

    def named(link: Link) -> Hashable:
        return sentence.form(link.source), sentence.form(link.target), link.label

    def judged(labels: Labels) -> set[Link]:
        return {link for link in sentence.links(labels, column) if unjudged.isdisjoint(link[:2])}

    return _compared(column, named, *map(judged, (sentence.right, sentence.earlier, new)))


def _cuts(sentence: Corrected, new: Labels) -> Iterator[Verdict]:
    """A correction is a cut between two syllables, and what was left is whole words."""
    text, _, right, earlier = sentence

    def ends(words: list[Span]) -> set[int]:
        return {start + len(sentence.form((start, end))) for start, end in words}

    def around(cut: int) -> Hashable:
        return *_SYLLABLE.findall(text, max(cut - 12, 0), cut)[-1:], *_SYLLABLE.findall(text, cut, cut + 12)[:1]

    cuts = _compared("cuts", around, ends(right.words), ends(earlier.words), ends(new.words))
    yield from (verdict for verdict in cuts if verdict.correction)
    found = set(new.words)
    yield from (Verdict("cuts", None, word in found) for word in set(right.words) & set(earlier.words))


def _compared(layer: str, name: Callable[[Item], Hashable], *sides: Set[Item]) -> Iterator[Verdict]:
    right, earlier, new = sides
    for each in right | earlier | new:
        is_right, is_new = each in right, each in new
        correction = (name(each), is_right) if is_right != (each in earlier) else None
        yield Verdict(layer, correction, is_right == is_new, is_right + is_new)


THROUGHOUT = 3  # how often the same correction is made, at least


@dataclass
class Tally:
    count: int = 0
    held: int = 0


@dataclass
class Figures:
    """One layer's."""

    throughout: Tally
    rare: Tally
    untouched: Tally  # it counts the file's labels and the models' alike, so its share is an F

    @property
    def corrections(self) -> Tally:
        return Tally(self.throughout.count + self.rare.count, self.throughout.held + self.rare.held)

    @property
    def loss(self) -> float:
        """In points of F, against what the user left as it was."""
        return 100 * (self.untouched.count - self.untouched.held) / max(self.untouched.count, 1)


def figures_of(verdicts: Iterable[Verdict]) -> defaultdict[str, Figures]:
    counted = Counter(verdicts)
    times = Counter(verdict[:2] for verdict in counted.elements())
    figures = defaultdict[str, Figures](lambda: Figures(Tally(), Tally(), Tally()))
    for (layer, correction, is_followed, sides), count in counted.items():
        of_layer = figures[layer]
        if correction is None:
            tally, count = of_layer.untouched, count * sides
        else:
            tally = of_layer.throughout if times[layer, correction] >= THROUGHOUT else of_layer.rare
        tally.count += count
        tally.held += count * is_followed
    return figures
