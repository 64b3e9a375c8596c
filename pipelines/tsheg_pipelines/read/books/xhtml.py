"""The text of a book's HTML: an EPUB's chapters, rendered Markdown, and pages that a DOCX embeds."""

import html
import re
from collections.abc import Mapping

from selectolax.lexbor import LexborHTMLParser, LexborNode

from tsheg_pipelines.read.cuts import END_OF_NOTE, NOTE, boilerplate, page_mark, uncut
from tsheg_pipelines.read.html import TOO_DEEP, decoded_page, is_too_deep
from tsheg_pipelines.read.lines import LINE, PARAGRAPH
from tsheg_pipelines.read.records import LARGEST_RECORD, TOO_LARGE, UnreadableError
from tsheg_pipelines.read.shown_html import BLOCKS, apply_style_sheets, shown_body


def _of_type(kinds: str) -> str:
    return ", ".join(rf'[epub\:type~="{kind}"], [role~="doc-{kind}"]' for kind in kinds.split())


_BLOCKS = ", ".join(sorted({*BLOCKS, "text"} - {"body"}))  # the last is SVG's
_PAGE_BREAKS = _of_type("pagebreak")
_NOTES = f"{_of_type('footnote endnote rearnote')}, .footnote, .endnote, .rearnote"
_NOTE_LINKS = _of_type("noteref backlink")
_TO_A_CHAPTER = 'a[href*="htm" i]:not([href*=":"])'
_SPECIAL = rf"[epub\:type], [role], [class*=note], svg, pre, nav, {_TO_A_CHAPTER}"  # most chapters have none
_LONGEST_MARK = 30  # code points; an element that holds more is text, whatever it is called

_CDATA = re.compile(r"<!\[CDATA\[(.*?)(?:\]\]>|\Z)", re.DOTALL)
# To an HTML parser, XHTML's <title/> or <span/> stays open, and takes in all that follows.
_SELF_CLOSED = re.compile(r"<(?!br\b)([\w:]++)([^<>]*+)(?<=/)>")


def markup_of(content: bytes, content_type: str | None = None) -> str:
    """XHTML or HTML, in a form that an HTML parser reads rightly."""
    if len(content) > LARGEST_RECORD:
        raise UnreadableError(TOO_LARGE, "too_large")
    if "<![CDATA[" in (page := decoded_page(content, content_type)):
        page = _CDATA.sub(lambda section: html.escape(section[1]), page)
    if is_too_deep(page := _SELF_CLOSED.sub(r"<\1\2></\1>", page)):
        raise UnreadableError(TOO_DEEP, "too_deep")
    return page


def draft_of(page: str, labels: Mapping[str, str] | None = None, style_sheet: str = "") -> str:
    """`labels` gives the pages that start in it, by the id of an element."""
    tree = LexborHTMLParser(page)
    if style_sheet or "<style" in page:
        apply_style_sheets(tree, style_sheet)
    for node in tree.css(_BLOCKS):
        node.insert_before(PARAGRAPH)
        node.insert_after(PARAGRAPH)
    for node in (breaks := tree.css("br")):
        node.replace_with(LINE)
    if is_special := bool(labels or tree.css_first(_SPECIAL)):
        _mark_pages(tree, labels or {})
        _mark_notes(tree)
        tree.strip_tags(["desc", "metadata"])
        tree.unwrap_tags(["svg"])  # a title page, or all of a book with a fixed layout
    if not (body := shown_body(tree)):
        return ""
    for node in reversed(body.css("pre:not(pre *), nav:not(nav *)")) if is_special else ():
        node.replace_with(boilerplate(node.text()) if node.tag == "nav" else node.text().replace("\n", LINE))
    draft = body.text().replace(f"{LINE}\n", LINE) if breaks else body.text()
    return boilerplate(draft) if is_special and _is_contents(body, draft) else draft


def _is_contents(body: LexborNode, draft: str) -> bool:
    """An older book does not mark its table of contents, which is nearly all links to its chapters."""
    links = body.css(f"{_TO_A_CHAPTER}:not(a *)")
    return len(links) > 1 and 5 * sum(_letters(link.text()) for link in links) > 4 * _letters(draft)


def _letters(draft: str) -> int:
    return len("".join(uncut(draft).split()))


def _mark_notes(tree: LexborHTMLParser) -> None:
    for node in tree.css(_NOTES):
        node.insert_before(NOTE)
        node.insert_after(END_OF_NOTE)
        node.attrs["style"], node.attrs["hidden"] = "", "until-found"  # it may be hidden until its mark is tapped
    for node in reversed(tree.css(_NOTE_LINKS)):
        if len(mark := node.text()) <= _LONGEST_MARK:
            node.replace_with(boilerplate(mark))


def _mark_pages(tree: LexborHTMLParser, labels: Mapping[str, str]) -> None:
    if (body := tree.body) and (label := labels.get(body.id or "")) and (first := body.child):
        first.insert_before(page_mark(label))
    breaks = {node.mem_id for node in tree.css(_PAGE_BREAKS)}
    for node in reversed(tree.css(f"body :is([id], {_PAGE_BREAKS})") if labels or breaks else []):
        label = labels.get(node.id or "", "")
        if node.mem_id in breaks and len(shown := node.text().strip()) <= _LONGEST_MARK:
            node.replace_with(page_mark(label or _label_of(node, shown), shown))
        elif label or node.mem_id in breaks:
            node.insert_before(page_mark(label or _label_of(node, "")))


def _label_of(node: LexborNode, shown: str) -> str:
    attributes = node.attributes
    label = attributes.get("title") or attributes.get("aria-label") or shown.strip("[](){}༼༽ ") or node.id or ""
    return re.sub(r"(?i)^(?:page|pg|p)[\W_]*", "", label) or label
