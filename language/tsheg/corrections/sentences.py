"""A user's corrected sentences, each beside what the bundle made of it."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import repeat
from operator import itemgetter
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from tsheg.gold.documents import GoldDocument, LabelledSpan, Link, Span
from tsheg.layers import BESIDE_TAGS, LAYERS, LEMMAS, LINKS, SPANS, UPOS, XPOS
from tsheg.layers.pos.upos import upos_of
from tsheg.loaded import Models
from tsheg.profiles import AUTO, NAMES
from tsheg.segmenter.tokens import Tokens
from tsheg.shapes import BY_RULE
from tsheg.text.atoms import atoms_of
from tsheg.text.codepoints import from_strings, to_arrow
from tsheg.training.labelled import flat_spans


class Tag(NamedTuple):
    """Either may be left open, and is then empty."""

    upos: str
    xpos: str

    def admits(self, other: "Tag") -> bool:
        return self.upos in ("", other.upos) and self.xpos in ("", other.xpos)


OPEN = Tag("", "")


@dataclass
class Labels:
    """What a user's file, or a bundle, says of one sentence. Spans count its code points."""

    words: list[Span] = field(default_factory=list)
    tags: dict[Span, Tag] = field(default_factory=dict)
    # These three by their layers' columns.
    values: defaultdict[str, dict[Span, str]] = field(default_factory=lambda: defaultdict(dict))
    spans: defaultdict[str, list[LabelledSpan]] = field(default_factory=lambda: defaultdict(list))
    links: defaultdict[str, list[Link]] = field(default_factory=lambda: defaultdict(list))

    def sure_spans(self, column: str) -> list[LabelledSpan]:
        return [span for span in self.spans[column] if not span.is_unsure]

    def whole_words(self, span: Span) -> Span:
        """The words that a span touches. CoNLL-U can mark nothing finer."""
        first, limit = (
            bisect_right(self.words, span[0], key=itemgetter(1)),
            bisect_left(self.words, span[1], key=itemgetter(0)),
        )
        return self.words[first][0], self.words[limit - 1][1]

    def between_words(self, link: Link) -> Link:
        """The link, from and to the words in which its ends start."""
        source, target = (self.whole_words((start, start + 1)) for start, _ in link[:2])
        return Link(source, target, link.label)


def annotated(models: Models, texts: Sequence[str], profile: str) -> list[Labels]:
    """What the models make of each text."""
    return _labels_in(models.annotate(models.segment(pa.array(texts, pa.string()), profile), LAYERS), len(texts))


def _labels_in(sentences: pa.Table, documents: int) -> list[Labels]:
    found = [Labels() for _ in range(documents)]
    for row in sentences.to_pylist():
        labels, words = found[row["document"]], list(zip(row["token_starts"], row["token_ends"], strict=True))
        labels.words += words
        tags = (row[shape.column] or repeat("") for shape in (UPOS, XPOS))
        labels.tags |= zip(words, map(Tag, *tags), strict=False)
        for values in BESIDE_TAGS:
            labels.values[values.column] |= zip(words, row[values.column] or (), strict=False)
        for shape in SPANS:
            for span in row[shape.column] or ():
                label = "" if shape.label_by_rule else span[shape.label]
                labels.spans[shape.column].append(
                    LabelledSpan(span["start"], span["end"], label, span.get(BY_RULE, False))
                )
        for links in LINKS:
            for link in row[links.column] or ():
                source, target = (words[link[index]] for index in links.token_indexes)
                labels.links[links.column].append(Link(source, target, link[links.label]))
    return found


# People mend one column of a line, and leave the others as they were. Those must not be learned.


def without_stale_labels(right: Labels, earlier: Labels) -> Labels:
    tags, lemmas, earlier_lemmas = {}, right.values[LEMMAS.column], earlier.values[LEMMAS.column]
    for word, tag in right.tags.items():
        line = earlier.words[max(bisect_left(earlier.words, (word[0] + 1,)) - 1, 0)]  # the one that was edited
        old = earlier.tags[line]
        if word != line or (not tag.admits(old) and lemmas.get(word) == earlier_lemmas.get(word)):
            lemmas.pop(word, None)
        # A noun that is joined to what follows most often stays one.
        stale = word != line and tag.admits(old) and not (word[1] > line[1] and tag.upos in ("NOUN", "PROPN"))
        if not stale and tag != OPEN:
            tags[word] = tag._replace(xpos="") if _has_stale_xpos(tag, old) else tag
    right.tags = tags
    return right


def _has_stale_xpos(tag: Tag, old: Tag) -> bool:
    """Where the two disagree, the UPOS decides."""
    if tag.xpos == old.xpos:
        return tag.upos not in ("", old.upos)
    return tag.upos not in ("", upos_of(tag.xpos, "AUX"), upos_of(tag.xpos, "VERB"))


class Corrected(NamedTuple):
    text: str  # in the spelling that the models read
    profile: str
    right: Labels  # the user's
    earlier: Labels  # the bundle's

    def form(self, span: Span) -> str:
        return self.text[span[0] : span[1]].rstrip("་༌")

    def links(self, labels: Labels, column: str) -> set[Link]:
        """Between the user's words."""
        return set(map(self.right.between_words, labels.links[column]))

    def unjudged(self, column: str) -> set[Span]:
        """Words that were cut anew, and whose links were left as the old cut had them."""
        mended = {
            word for link in self.links(self.right, column) ^ self.links(self.earlier, column) for word in link[:2]
        }
        return set(self.right.words) - set(self.earlier.words) - mended


def tokens_of(sentences: Sequence[Corrected]) -> Tokens:
    """The user's words, as the taggers read them."""
    texts, words = from_strings([each.text for each in sentences]), [each.right.words for each in sentences]
    return Tokens(texts, np.cumsum([0, *map(len, words)]), *flat_spans(texts, words))


def corrected_sentences(gold: Sequence[GoldDocument], models: Models, profile: str = AUTO) -> list[Corrected]:
    """Unless `profile` names one, a sentence's profile is the one that its file names, or else its document's."""
    reading = models.read(from_strings([document.text for document in gold]))
    chosen = models.choose_profiles(atoms_of(reading.texts), profile)
    places = reading.as_read(np.arange(len(reading.written.codes) + 1, dtype=np.int32))
    by_profile: dict[str, list[tuple[str, Labels]]] = {}
    for number, (document, text) in enumerate(zip(gold, to_arrow(reading.texts).to_pylist(), strict=True)):
        name = document.profile if profile == AUTO and document.profile in NAMES else NAMES[chosen[number]]
        part = places[reading.written.bounds[number] :][: len(document.text) + 1] - reading.texts.bounds[number]
        by_profile.setdefault(name, []).extend(_sentences(document, text, part.tolist()))
    return [
        Corrected(text, name, without_stale_labels(right, earlier), earlier)
        for name, part in by_profile.items()
        for (text, right), earlier in zip(part, annotated(models, [text for text, _ in part], name), strict=True)
    ]


def _sentences(document: GoldDocument, text: str, places: list[int]) -> Iterator[tuple[str, Labels]]:
    """`places` gives each position of the document in `text`."""
    starts = [start for start, _ in document.sentences]
    labels = [Labels() for _ in starts]

    def placed(span: Span) -> tuple[Labels, Span]:
        sentence = bisect_right(starts, span[0]) - 1
        return labels[sentence], (
            places[span[0]] - places[starts[sentence]],
            places[span[1]] - places[starts[sentence]],
        )

    upos = {word[:2]: word.upos for word in document.tagged}
    for span, xpos in zip(document.words, document.xpos, strict=True):
        sentence, word = placed(span)
        if word[0] < word[1]:  # a mark on its own is not read
            sentence.words.append(word)
            sentence.tags[word] = Tag(upos.get(span, ""), xpos)
            for column, values in document.values.items():
                sentence.values[column] |= {word: values[span]} if span in values else {}
    for column, spans in document.spans.items():
        for labelled in spans:
            sentence, (start, end) = placed(labelled[:2])
            sentence.spans[column].append(labelled._replace(start=start, end=end))
    for column, links in document.links.items():
        for source, target, label in links:
            placed(source)[0].links[column].append(Link(placed(source)[1], placed(target)[1], label))
    for (start, end), sentence in zip(document.sentences, labels, strict=True):
        if sentence.words:
            yield text[places[start] : places[end]], sentence
