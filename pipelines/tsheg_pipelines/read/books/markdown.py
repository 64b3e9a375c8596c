"""Markdown, by way of HTML. A line break is kept, since verse is typed with no mark at its line ends."""

import re
from dataclasses import replace
from functools import cache
from typing import IO, Any

from markdown_it import MarkdownIt
from mdit_py_plugins.footnote import footnote_plugin

from tsheg_pipelines.read.books.book import book_record
from tsheg_pipelines.read.html import TOO_DEEP, is_too_deep, tags_only
from tsheg_pipelines.read.html_text import all_text
from tsheg_pipelines.read.lines import read_plain
from tsheg_pipelines.read.records import Broken, Record, Records
from tsheg_schemas.settings import InputSettings

_FRONT_MATTER = re.compile(r"\A\s*(---|\+\+\+)[ \t]*\n(?=[\w-]+ ?[:=])(.{0,20000}?)\n\1[ \t]*(?:\n|\Z)", re.DOTALL)
_ABOUT = re.compile(r"^(title|author|date|url) ?[:=] *[\"'\[]*(.*?)[\"'\]]* ?$", re.MULTILINE | re.IGNORECASE)
# CommonMark wants a space beside emphasis that starts or ends in punctuation, which a tsheg is. This sign is neither.
_JOINER = "\ufdd3"
_SIGN = "[\u0f01-\u0f14\u0f3a-\u0f3d]"
_AFTER_A_SIGN, _BEFORE_A_SIGN = re.compile(f"([*~])(?<={_SIGN}.)"), re.compile(f"([*~])(?={_SIGN})")
_NO_NOTE = re.compile(r"\[\^(?![^\s\]\[]{1,60}\])")  # the plugin would search the whole paragraph for its end
_UNDERSCORED = re.compile("_(?<!__)(_{0,2})(?=[\u0f00-\u0fff])([^_\n]*+)(?<=[\u0f00-\u0fff])_\\1")
_NOTES = {"footnote_ref": "", "footnote_reference_open": '<div class="footnote">', "footnote_reference_close": "</div>"}


@cache
def _renderer() -> Any:
    renderer = MarkdownIt("commonmark", {"maxNesting": 40}).enable(["table", "strikethrough"])
    renderer.use(footnote_plugin, move_to_end=False, inline=False, always_match_refs=True)  # or unused notes are lost
    for token, html in _NOTES.items():
        renderer.add_render_rule(token, lambda *_, html=html: html)
    return renderer


def records_of(stream: IO[bytes], source: str, settings: InputSettings) -> Records:
    for record in read_plain(stream, source, settings):
        yield _rendered(record) if isinstance(record, Record) else record


def _rendered(plain: Record) -> Record | Broken:
    text, about = plain.text.replace("\r\n", "\n").replace("\r", "\n"), {}
    if front := _FRONT_MATTER.match(text):
        text, about = text[front.end() :], {name.lower(): value for name, value in _ABOUT.findall(front[2])}
    page = _renderer().render(_with_emphasis_mended(_NO_NOTE.sub(r"[\\^", text))).replace(_JOINER, "")
    page = tags_only(page) if "<" in text else page
    if is_too_deep(page):
        return Broken(1, "too_deep", TOO_DEEP, plain.text)
    if "title" not in about and (heading := re.match("<h1>(.*)</h1>", page)):
        about["title"] = all_text(heading[1], keep_lines=True)
    record = book_record(all_text(page, keep_lines=True), 1, **about)
    return replace(record, replaced_characters=plain.replaced_characters) if isinstance(record, Record) else record


def _with_emphasis_mended(text: str) -> str:
    if "_" in text:
        text = _UNDERSCORED.sub(lambda found: f"{(stars := '*' * (len(found[1]) + 1))}{found[2]}{stars}", text)
    if "*" in text or "~" in text:
        text = _BEFORE_A_SIGN.sub(rf"\1{_JOINER}", _AFTER_A_SIGN.sub(rf"{_JOINER}\1", text))
    return text
