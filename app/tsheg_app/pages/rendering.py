"""Templates to HTML, and sentences laid out for them. Every value is escaped and no page runs a script."""

import base64
from collections.abc import Iterator
from functools import cache
from itertools import count, groupby
from pathlib import Path
from typing import Any, NamedTuple

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from tsheg.columns import owned_tokens
from tsheg.document import Sentence
from tsheg.profiles import NAMES
from tsheg_app.records.fates import COPIES, meaning

_EDGES = ("start", "end")


class Piece(NamedTuple):
    """What one token carries of an arc. Drawn piece by piece, an arc wraps with its line."""

    lane: int
    shape: str  # opens, passes or closes
    role: str
    is_head: bool


def arcs(sentence: Sentence) -> list[list[Piece]]:
    """For each token. Shorter arcs take the lower lanes."""
    pieces: list[list[Piece]] = [[] for _ in sentence.tokens]
    for argument in sorted(sentence.arguments or (), key=lambda each: abs(each.verb - each.head)):
        first, last = sorted((argument.verb, argument.head))
        taken = {piece.lane for own in pieces[first : last + 1] for piece in own}
        lane = next(lane for lane in count(1) if lane not in taken)
        for at in range(first, last + 1):
            shape = "opens" if at == first else "closes" if at == last else "passes"
            pieces[at].append(Piece(lane, shape, argument.role, at == argument.head))
    return pieces


def runs(sentence: Sentence) -> Iterator[dict[str, Any]]:
    """Each run has its predicate or None."""
    edges = ([getattr(each, edge) for each in own] for own in (sentence.tokens, sentence.predicates) for edge in _EDGES)
    taken, pieces = map(range, *owned_tokens(*edges)), arcs(sentence)
    owners = {index: predicate for predicate, own in zip(sentence.predicates, taken, strict=True) for index in own}
    for predicate, indices in groupby(range(len(sentence.tokens)), owners.get):
        spans = predicate.parts if predicate else []
        parts = [(part.role, sentence.text[part.start - sentence.start : part.end - sentence.start]) for part in spans]
        yield {"predicate": predicate, "parts": parts, "tokens": [(sentence.tokens[at], pieces[at]) for at in indices]}


STATIC = Path(__file__).parent / "static"
FONT = "NotoSerifTibetan-Regular.woff2"
POLICY = "default-src 'none'; style-src 'unsafe-inline'; font-src 'self' data:; img-src data:; form-action 'self'"


@cache
def _templates() -> Environment:
    loader = FileSystemLoader([Path(__file__).parent / "templates", STATIC])
    templates = Environment(
        loader=loader, autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    templates.filters |= {"count": "{:,.0f}".format, "share": "{:.1%}".format, "runs": runs, "meaning": meaning}
    templates.filters["moment"] = lambda moment: f"{moment:%Y-%m-%d %H:%M:%S} UTC" if moment else "at an unknown time"
    templates.globals |= {"policy": POLICY, "profiles": list(NAMES), "copy_reasons": COPIES}
    return templates


def render(template: str, **values: object) -> str:
    return _templates().get_template(f"{template}.html").render(values)


def embedded_font() -> str:
    return f"data:font/woff2;base64,{base64.b64encode((STATIC / FONT).read_bytes()).decode()}"
