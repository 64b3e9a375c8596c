"""Templates to HTML. Every value is escaped, and no page runs a script."""

import base64
import re
from functools import cache
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from tsheg.layers import LABELLED
from tsheg.profiles import NAMES
from tsheg_app.pages.drawing import drawing_of
from tsheg_app.records.fates import COPIES, meaning
from tsheg_app.search.concordance import opening

STATIC = Path(__file__).parent / "static"
FONT = "NotoSerifTibetan-Regular.woff2"
POLICY = "default-src 'none'; style-src 'unsafe-inline'; font-src 'self' data:; img-src data:; form-action 'self'"


def _shortened(text: str | None, most: int) -> str:
    return (text or "") if len(text or "") <= most else opening(str(text), most) + "…"


def _around(text: str, word: str) -> list[str]:
    """The text in pieces, of which every second is that word."""
    return re.split(f"(?<![ཀ-\u0fbc])({re.escape(word)})(?![ཀ-\u0fbc])", text) if word else [text]


@cache
def _templates() -> Environment:
    loader = FileSystemLoader([Path(__file__).parent / "templates", STATIC])
    templates = Environment(
        loader=loader, autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    templates.filters |= {
        "count": "{:,.0f}".format,
        "share": "{:.1%}".format,
        "moment": lambda moment: f"{moment:%Y-%m-%d %H:%M:%S} UTC" if moment else "at an unknown time",
        "meaning": meaning,
        "shortened": _shortened,
        "around": _around,
        "drawing": drawing_of,
    }
    templates.globals |= {"policy": POLICY, "profiles": list(NAMES), "copy_reasons": COPIES, "labelled": LABELLED}
    return templates


def render(template: str, **values: object) -> str:
    return _templates().get_template(f"{template}.html").render(values)


def embedded_font() -> str:
    return f"data:font/woff2;base64,{base64.b64encode((STATIC / FONT).read_bytes()).decode()}"
