"""HTML as a saved page, which is one document with its title, address and date, and HTML inside a field."""

import codecs
import html.entities
import re
from collections import Counter
from collections.abc import Sequence
from typing import IO, Any

import webencodings

from tsheg_pipelines.read.records import LARGEST_RECORD, TOO_LARGE, Broken, Cut, Record, Records
from tsheg_schemas.settings import InputSettings

_DEEPEST = 10_000  # the parser's time grows with the square of the depth
TOO_DEEP = f"over {_DEEPEST:,} elements are open at once"
_TAG = re.compile(r"<(/?)([a-zA-Z][^\s/<>]*)")
# These need no end tag, so an open one does not make the page deeper.
_NEVER_NESTED = set(
    "area base br col embed hr img input link meta param source track wbr p li dd dt tr td th tbody option a "
    "path use circle rect line polygon polyline ellipse stop".split()
)
_SAVED_FROM = re.compile(r"<!-- saved from url=\(\d+\)(\S+) -->")
_PLACES = {
    "url": 'link[rel="canonical" i], meta[property="og:url"]',
    "date": 'meta[property="article:published_time"], meta[name="date" i], meta[name="pubdate" i], time[datetime]',
}


def read_html(stream: IO[bytes], source: str, settings: InputSettings) -> Records:
    yield page_record(1, stream.read(LARGEST_RECORD + 1), None, None, {})


def decoded_page(body: bytes, content_type: str | None) -> str:
    """By its BOM or its declared charset, or else as UTF-8. A guess would turn on one stray byte."""
    from w3lib.encoding import html_body_declared_encoding, http_content_type_encoding

    # w3lib crashes on a page that stops inside a tag.
    name = http_content_type_encoding(content_type) or html_body_declared_encoding(body + b" >") or "utf-8"
    codec = codecs.lookup("gb18030" if name == "gbk" else name)  # as browsers do; only the wider has Tibetan
    return str(webencodings.decode(body, webencodings.Encoding(name, codec))[0])


def page_record(
    line: int, body: bytes, content_type: str | None, record_id: Any, known: dict[str, Any]
) -> Record | Broken:
    """`known` holds what an archive says of the page."""
    from selectolax.lexbor import LexborHTMLParser

    from tsheg_pipelines.read.page_text import page_text

    if len(body) > LARGEST_RECORD:
        return Broken(line, "too_large", TOO_LARGE, id=record_id, fields=known)
    page = decoded_page(body, content_type)
    if is_too_deep(page):
        return Broken(line, "too_deep", TOO_DEEP, page, record_id, fields=known)
    tree = LexborHTMLParser(page)
    fields = {}
    if title := tree.css_first("title:not(svg *)"):  # an image in <noscript> ends the head early
        fields["title"] = title.text().strip()
    if saved := _SAVED_FROM.search(page, 0, 2000):
        fields["url"] = saved.group(1)
    for name, selector in _PLACES.items():
        attributes = node.attributes if (node := tree.css_first(selector)) else {}
        if value := next(filter(None, map(attributes.get, ("href", "content", "datetime"))), None):
            fields.setdefault(name, value)
    if known:  # an archive knows the address best, and the page its own date
        fields = known | fields | {"url": known["url"]}
    text, cuts = page_text(tree)
    return Record(line, text, record_id, fields, text.count("\ufffd"), cuts=cuts)


def is_too_deep(page: str) -> bool:
    if page.count("<") <= _DEEPEST:
        return False
    depth, unclosed = 0, Counter[str]()
    for tag in _TAG.finditer(page):
        name, step = tag.group(2).lower(), -1 if tag.group(1) else 1
        if name not in _NEVER_NESTED and unclosed[name] + step >= 0:
            unclosed[name] += step
            if (depth := depth + step) > _DEEPEST:
                return True
    return False


# HTML inside a field's text. What only looks like a tag, such as <Lhasa>, is text.

_NAMES = (
    "a abbr address article aside b big blockquote body br button caption center cite code col colgroup dd del div dl "
    "dt em figcaption figure font footer form h[1-6] head header hr html i img input ins label li link main mark meta "
    "nav o:p ol option p pre q rp rt ruby s section small source span strike strong sub sup table tbody td tfoot th "
    "thead time tr tt u ul video audio wbr"
).replace(" ", "|")
_SWALLOWING = "script|style|noscript|iframe|object|select|svg|textarea|title"  # left open, they would hide the rest
_IS_HTML = re.compile(rf"<(?:/(?:{_NAMES}|script|style)\s*>|br\s*/?>|p>|(?:img|p|div|span) [a-z]+=)", re.IGNORECASE)
_IS_PAGE = re.compile(r"\s*<(?:!doctype html|html\b|\?xml[^>]*>\s*<(?:!doctype html|html\b))", re.IGNORECASE)
_ATTRIBUTES = r"\s*+(?:/?>|(?<=\s)[a-z][^<>]*+>)"
_NO_TAG = re.compile(rf"<(?!/?(?:{_NAMES}|{_SWALLOWING}){_ATTRIBUTES}|!--(?:[^<]|<(?!!--))*?-->)", re.IGNORECASE)
_SWALLOWS = re.compile(rf"<(/?)({_SWALLOWING})\b", re.IGNORECASE)
_MOST_ESCAPES = 2
_ENTITY = re.compile(r"&(?:#[0-9]{1,7}|#[xX][0-9a-fA-F]{1,6}|[a-zA-Z][a-zA-Z0-9]{1,8});")


def without_html(text: str) -> tuple[str, Sequence[Cut]]:
    """A field's text. Feeds and databases often hold HTML escaped, some twice over."""
    from selectolax.lexbor import LexborHTMLParser

    from tsheg_pipelines.read.page_text import page_text
    from tsheg_pipelines.read.shown_html import fragment_text

    markup, escapes = text, 0
    while not (is_html := _IS_HTML.search(markup)) and escapes < _MOST_ESCAPES and "&" in markup:
        markup, escapes = _ENTITY.sub(_character, markup), escapes + 1
    if not is_html or is_too_deep(markup):
        return _ENTITY.sub(_character, text), ()
    return page_text(LexborHTMLParser(markup)) if _IS_PAGE.match(markup) else fragment_text(tags_only(markup))


def tags_only(text: str) -> str:
    """Each `<` is escaped that starts no tag of HTML."""
    text = _NO_TAG.sub("&lt;", text)
    closes = {tag.group(2).lower(): tag.start() for tag in _SWALLOWS.finditer(text) if tag.group(1)}
    return _SWALLOWS.sub(
        lambda tag: tag[0] if tag.start() <= closes.get(tag[2].lower(), -1) else f"&lt;{tag[0][1:]}", text
    )


def _character(entity: re.Match[str]) -> str:
    return html.unescape(entity[0]) if entity[0][1] == "#" else html.entities.html5.get(entity[0][1:], entity[0])
