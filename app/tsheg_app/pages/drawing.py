"""A sentence laid out for a page, from the layers' shapes: values under tokens, spans as boxes, and links as arcs."""

import re
from collections.abc import Mapping, Sequence
from itertools import count, groupby
from typing import Any, NamedTuple

from tsheg.columns import owned_tokens
from tsheg.document import Sentence, Token
from tsheg.layers import LINKS, SPANS, TOKEN_VALUES
from tsheg.shapes import Spans

_ONLY_ON_HOVER = ("XPOS", "LEMMA")
_TWO_LETTERS = re.compile("[ཀ-\u0fbc]{2}")
_COLOURS = 7  # in the style sheet


class Arc(NamedTuple):
    """What one token carries of an arc. Drawn piece by piece, an arc wraps with its line."""

    lane: int
    course: str  # opens, passes or closes
    label: str
    colour: int
    is_target: bool


class Cell(NamedTuple):
    token: Token
    tags: list[str]
    title: str
    arcs: list[Arc]


class Box(NamedTuple):
    item: str  # such as predicate
    label: str
    colour: int
    caption: str
    title: str
    groups: list["Group"]


Cut = Mapping[str, Any]  # an item of `documents.removed`
Group = list[Cell | Box | Cut]  # a line never breaks inside one, as it would between a word and its affix


def _colour(labels: Sequence[str], label: str) -> int:
    return labels.index(label) % _COLOURS if label in labels else 0


def _arcs(sentence: Sentence) -> list[list[Arc]]:
    """For each token. Shorter arcs take the lower lanes."""
    links = [
        (getattr(link, shape.source), getattr(link, shape.target), getattr(link, shape.label), shape.labels)
        for shape in LINKS
        for link in shape.of(sentence)
    ]
    arcs: list[list[Arc]] = [[] for _ in sentence.tokens]
    for source, target, label, labels in sorted(links, key=lambda link: abs(link[0] - link[1])):
        first, last = sorted((source, target))
        taken = {arc.lane for passing in arcs[first : last + 1] for arc in passing}
        lane = next(lane for lane in count(1) if lane not in taken)
        for at in range(first, last + 1):
            course = "opens" if at == first else "closes" if at == last else "passes"
            arcs[at].append(Arc(lane, course, label, _colour(labels, label), at == target))
    return arcs


def _cells(sentence: Sentence) -> list[Cell]:
    columns, cells = {shape: shape.of(sentence) for shape in TOKEN_VALUES}, []
    for at, (token, arcs) in enumerate(zip(sentence.tokens, _arcs(sentence), strict=True)):
        values = {shape: value for shape, column in columns.items() if (value := column[at])}
        tags = [value for shape, value in values.items() if shape.conllu not in _ONLY_ON_HOVER]
        title = " · ".join(value for shape, value in values.items() if shape.conllu in _ONLY_ON_HOVER)
        cells.append(Cell(token, tags, title, arcs))
    return cells


def _holders(sentence: Sentence, shape: Spans) -> dict[int, int]:
    """For each token in a span, that span's number."""
    both = sentence.tokens, shape.of(sentence)
    edges = ([getattr(item, edge) for item in items] for items in both for edge in ("start", "end"))
    return {at: number for number, tokens in enumerate(map(range, *owned_tokens(*edges))) for at in tokens}


def _box(sentence: Sentence, shape: Spans, number: int, groups: list[Group]) -> Box:
    span = shape.of(sentence)[number]
    label, flags = getattr(span, shape.label), [flag.replace("_", " ") for flag in shape.flags if getattr(span, flag)]
    title = shape.item
    if shape.parts:
        for part in span.parts:
            text = sentence.text[part.start - sentence.start : part.end - sentence.start]
            title += f" · {getattr(part, shape.parts.label)}: {text}"
    return Box(shape.item, label, _colour(shape.labels, label), ", ".join([label, *flags]), title, groups)


def drawing_of(sentence: Sentence, cuts: Sequence[Cut] = ()) -> list[Group]:
    """The spans of a later layer lie within those of an earlier one, and are drawn in two where they cross its edge."""
    cells, tokens, pending = _cells(sentence), sentence.tokens, list(cuts)
    holders = {shape: _holders(sentence, shape) for shape in SPANS}

    def continues_a_syllable(at: int) -> bool:
        touches = at and tokens[at - 1].end == tokens[at].start
        return bool(touches and _TWO_LETTERS.fullmatch(tokens[at - 1].text[-1] + tokens[at].text[0]))

    def add(groups: list[Group], indexes: list[int], shapes: Sequence[Spans]) -> list[Group]:
        runs = groupby(indexes, holders[shapes[0]].get) if shapes else ((None, [at]) for at in indexes)
        for number, run in ((number, list(run)) for number, run in runs):
            if shapes and number is None:
                add(groups, run, shapes[1:])
                continue
            if not (groups and continues_a_syllable(run[0])):
                while pending and pending[0]["start"] <= tokens[run[0]].start:
                    groups.append([pending.pop(0)])
                groups.append([])
            piece = cells[run[0]] if number is None else _box(sentence, shapes[0], number, add([], run, shapes[1:]))
            groups[-1].append(piece)
        return groups

    drawing = add([], list(range(len(tokens))), SPANS)
    drawing.extend([cut] for cut in pending)
    return drawing
