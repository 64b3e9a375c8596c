"""Templates to HTML. Every value is escaped and no page runs a script, so crawled text stays text."""

import base64
from collections.abc import Iterator
from functools import cache
from itertools import groupby
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from tsheg.document import Sentence
from tsheg.profiles import NAMES
from tsheg_app.writers import predicate_tokens

STATIC = Path(__file__).parent / "static"
FONT = "NotoSerifTibetan-Regular.woff2"
POLICY = "default-src 'none'; style-src 'unsafe-inline'; font-src 'self' data:; img-src data:; form-action 'self'"


def runs(sentence: Sentence) -> Iterator[dict[str, Any]]:
    """A sentence's tokens in runs, each with its predicate or None."""
    owners = {index: predicate for predicate, own in predicate_tokens(sentence) for index in own}
    for predicate, indices in groupby(range(len(sentence.tokens)), owners.get):
        parts = (
            [
                (part.role, sentence.text[part.start - sentence.start : part.end - sentence.start])
                for part in predicate.parts
            ]
            if predicate
            else []
        )
        yield {"predicate": predicate, "parts": parts, "tokens": [sentence.tokens[index] for index in indices]}


@cache
def _templates() -> Environment:
    loader = FileSystemLoader([Path(__file__).parent / "templates", STATIC])
    templates = Environment(
        loader=loader, autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    templates.filters |= {"count": "{:,.0f}".format, "share": "{:.1%}".format, "runs": runs}
    templates.globals |= {"policy": POLICY, "profiles": list(NAMES)}
    return templates


def render(template: str, **values: object) -> str:
    return _templates().get_template(f"{template}.html").render(values)


def embedded_font() -> str:
    return f"data:font/woff2;base64,{base64.b64encode((STATIC / FONT).read_bytes()).decode()}"
