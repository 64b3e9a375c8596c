"""A saved page is one document: its main text, with its title, address and date."""

import codecs
import re
from collections import Counter
from typing import IO, Any

import webencodings

from tsheg_pipelines.read.records import LARGEST_RECORD, TOO_LARGE, Broken, Record, Records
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
    line: int, body: bytes, content_type: str | None, own_id: Any, known: dict[str, Any]
) -> Record | Broken:
    """`known` holds what an archive says of the page."""
    from selectolax.lexbor import LexborHTMLParser

    from tsheg_pipelines.read.html_text import main_text

    if len(body) > LARGEST_RECORD:
        return Broken(line, "too_large", TOO_LARGE, id=own_id, fields=known)
    page = decoded_page(body, content_type)
    if is_too_deep(page):
        return Broken(line, "too_deep", TOO_DEEP, page, own_id, fields=known)
    tree = LexborHTMLParser(page, scripting=True)  # or an image in <noscript> would end the head
    fields = {}
    if title := tree.css_first("head > title"):
        fields["title"] = title.text().strip()
    if saved := _SAVED_FROM.search(page, 0, 2000):
        fields["url"] = saved.group(1)
    for name, selector in _PLACES.items():
        attributes = node.attributes if (node := tree.css_first(selector)) else {}
        if value := next(filter(None, map(attributes.get, ("href", "content", "datetime"))), None):
            fields.setdefault(name, value)
    text = main_text(tree.body) if tree.body else ""
    # An archive knows the address best, and the page its own date.
    return Record(line, text, own_id, known | fields | {"url": known["url"]} if known else fields, text.count("\ufffd"))


def page_text(page: str) -> str:
    from selectolax.lexbor import LexborHTMLParser

    from tsheg_pipelines.read.html_text import main_text

    return main_text(body) if (body := LexborHTMLParser(page, scripting=True).body) else ""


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
