"""Markdown, by way of HTML. A line break is kept, since verse is typed with no mark at its line ends."""

import html
import re
from dataclasses import replace
from functools import cache
from typing import IO, Any

from markdown_it import MarkdownIt
from mdit_py_plugins.footnote import footnote_plugin

from tsheg_pipelines.read.books.book import book_record
from tsheg_pipelines.read.books.xhtml import draft_of
from tsheg_pipelines.read.cuts import boilerplate, uncut
from tsheg_pipelines.read.html import TOO_DEEP, is_too_deep, tags_only
from tsheg_pipelines.read.lines import LINE, laid_out, read_plain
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
# Tibetan would be lost in a link or a definition that holds no address, and after the sign that opens a block of code.
_NO_DEFINITION = re.compile(r"\[(?=(?!\^)[^\[\]]{1,1000}+\]:(?!\s*+(?:[#/<]|\S{0,100}?[./:][a-zA-Z0-9/])))")
_NO_ADDRESS = re.compile(r"\]\((?=[\u0f00-\u0fff][\u0f00-\u0fff ]*+\))")
_NO_FENCE = re.compile("^([ >]*+)(?=(?:```|~~~)[^\n\u0f00-\u0fff]*+[\u0f00-\u0fff])", re.MULTILINE)
_YEAR = re.compile(r"^( *[0-9]{3,4})(?=[.)] )", re.MULTILINE)  # as the number of an item, it would leave the text
_TABLE = re.compile(r"^(.++)\n( {0,3}(?=.*\|)(?=.*-)[|:-][ |:-]*+)\n((?:.++\n?)*+)", re.MULTILINE)
_DEEPEST = 40
_NOTES = {"footnote_ref": "", "footnote_reference_open": '<div class="footnote">', "footnote_reference_close": "</div>"}


@cache
def _renderer() -> Any:
    renderer = MarkdownIt("commonmark", {"maxNesting": _DEEPEST}).enable(["table", "strikethrough"])
    renderer.use(footnote_plugin, move_to_end=False, inline=False, always_match_refs=True)  # or unused notes are lost
    for kind, tag in _NOTES.items():
        renderer.add_render_rule(kind, lambda *_, tag=tag: tag)
    renderer.add_render_rule("image", lambda _, tokens, at, *__: _beside(tokens[at].content))
    renderer.add_render_rule("list_item_open", lambda _, tokens, at, *__: f"<li>{_beside(tokens[at].info)}")
    return renderer


def _beside(text: str) -> str:
    """A picture's caption, or an item's number."""
    return html.escape(boilerplate(text))


def records_of(stream: IO[bytes], source: str, settings: InputSettings) -> Records:
    for record in read_plain(stream, source, settings):
        yield _rendered(record) if isinstance(record, Record) else record


def _rendered(plain: Record) -> Record | Broken:
    text, front, about = plain.text.replace("\r\n", "\n").replace("\r", "\n"), "", {}
    if found := _FRONT_MATTER.match(text):
        text, front = text[found.end() :], boilerplate(found[2].replace("\n", LINE))
        about = {name.lower(): value for name, value in _ABOUT.findall(found[2])}
    renderer = _renderer()
    tokens = renderer.parse(_with_emphasis_mended(_with_text_escaped(text)))
    if any(token.level >= _DEEPEST - 1 for token in tokens):
        return Broken(1, "too_deep", f"its lists and quotations lie over {_DEEPEST // 2} deep", plain.text)
    page = renderer.renderer.render(tokens, renderer.options, {}).replace(_JOINER, "")
    page = tags_only(page) if "<" in text else page
    if is_too_deep(page):
        return Broken(1, "too_deep", TOO_DEEP, plain.text)
    if "title" not in about and (heading := re.match("<h1>(.*)</h1>", page)):
        about["title"] = uncut(draft_of(heading[1]))
    record = book_record(front + draft_of(page), about, laid_out)
    return replace(record, replaced_characters=plain.replaced_characters) if isinstance(record, Record) else record


def _with_text_escaped(text: str) -> str:
    """What only looks like markup that is never shown."""
    text = _YEAR.sub(r"\1\\", text)
    if "[" in text:
        text = _NO_DEFINITION.sub(r"\\[", _NO_NOTE.sub(r"[\\^", _NO_ADDRESS.sub(r"]\\(", text)))
    if "`" in text or "~" in text:
        text = _NO_FENCE.sub(r"\1\\", text)
    return _TABLE.sub(_widened, text) if "|" in text else text


def _widened(table: re.Match[str]) -> str:
    """The cells of a row that is longer than the header would be lost."""
    header, rule, rows = (part.rstrip() for part in table.groups())
    widths = [row.strip().strip("|").count("|") for row in (rule, *rows.split("\n"))]
    if not (more := max(widths) - widths[0]):
        return table[0]
    return f"{header.removesuffix('|')}|{' |' * more}\n{rule.removesuffix('|')}|{'-|' * more}\n{table[3]}"


def _with_emphasis_mended(text: str) -> str:
    if "_" in text:
        text = _UNDERSCORED.sub(lambda found: f"{(stars := '*' * (len(found[1]) + 1))}{found[2]}{stars}", text)
    if "*" in text or "~" in text:
        text = _BEFORE_A_SIGN.sub(rf"\1{_JOINER}", _AFTER_A_SIGN.sub(rf"{_JOINER}\1", text))
    return text
