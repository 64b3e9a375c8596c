"""The text of some HTML: all of it, for books and fragments, or a page's main text."""

import re
from dataclasses import dataclass

from selectolax.lexbor import LexborHTMLParser, LexborNode

from tsheg_pipelines.read.lines import LINE, PARAGRAPH, flowed, laid_out, scripted

NO_TEXT = set("script style noscript template svg iframe object select button textarea rt rp title canvas".split())
BLOCKS = set(
    "address article aside blockquote body caption center dd details div dl dt fieldset figcaption figure "
    "footer form h1 h2 h3 h4 h5 h6 header hr li main nav ol p pre section summary table td th tr ul".split()
)
_NOTE_MARK = re.compile(r"\s*(?:[\[(༼]?\d{1,4}[\])༽]?|\[\w{1,4}\]|[*†‡↩\ufe0e]{1,3})\s*")
_UNSEEN = ", ".join(
    [
        *sorted(NO_TEXT),
        "[hidden]",
        *(rf'[epub\:type~="{kind}"], [role~="doc-{kind}"]' for kind in ("pagebreak", "noteref", "backlink")),
    ]
)
_NOTES = ", ".join(
    rf'[epub\:type~="{kind}"], [role~="doc-{kind}"], .{kind}' for kind in ("footnote", "endnote", "rearnote")
)
_BLOCKS = ", ".join(sorted(BLOCKS - {"body"}))


def mend_scripts(body: LexborNode) -> None:
    """Superscripts and subscripts become text of their own kind, and links to notes go."""
    for link in body.css('sup a[href*="#"], a[href*="#"] > sup, a[href*="#"][class*="note" i]'):
        if link.parent and _NOTE_MARK.fullmatch(link.text()):
            link.decompose(recursive=False)
    for node in reversed(body.css("sup, sub")):
        node.replace_with(scripted(node.text(), node.tag or "sup"))


def all_text(html: str, keep_lines: bool) -> str:
    """Notes follow the text. With `keep_lines`, a line break in the source is one in the text."""
    if not (body := LexborHTMLParser(html).body):
        return ""
    for node in reversed(body.css(_UNSEEN)):
        node.decompose()
    mend_scripts(body)
    for node in body.css(_BLOCKS):
        node.insert_before(PARAGRAPH)
        node.insert_after(PARAGRAPH)
    for node in body.css("br"):
        node.replace_with(LINE)
    for node in reversed(body.css("pre")):
        node.replace_with(node.text().replace("\n", LINE))
    notes = []
    for node in reversed(body.css(_NOTES)):
        notes.append(node.text())
        node.decompose()
    text = PARAGRAPH.join([body.text(), *reversed(notes)]).replace(f"{LINE}\n", LINE)
    return laid_out(text if keep_lines else flowed(text))


# A page's main text. Stock extractors count words between spaces, and so drop Tibetan. This counts letters.

_FURNITURE = {"nav", "aside", "footer"}
_FURNITURE_ROLES = {"navigation", "banner", "contentinfo", "complementary", "search", "dialog"}
_FURNITURE_NAMES = re.compile(
    r"(?:^|[\s_-])(?:nav|navbar|navigation|menu|sidebar|footer|foot|breadcrumbs?|crumbs?|share|sharing|social|comments?"
    r"|related|advert|ads?|cookies?|copyright|pagination|pager|widget|editsection)(?:$|[\s_-])",
    re.IGNORECASE,
)
_HIDDEN = re.compile(r"display\s*:\s*none", re.IGNORECASE)
_WRAP = re.compile("(?<=[་༌])[ \t]?\n")  # in the source, where a browser would show a space
_SPACES = re.compile(r"[ \t\r\n\f]+")
_PARAGRAPH = "\n\n"


@dataclass(slots=True)
class _Element:
    tag: str
    furniture: bool
    first: int  # its pieces of text
    letters: int  # how many came before it, until it closes; then its own
    linked: int
    limit: int = 0


def main_text(body: LexborNode) -> str:
    mend_scripts(body)
    pieces, elements = _flatten(body)
    prose = elements[-1].letters - elements[-1].linked
    dropped = [0] * (len(pieces) + 1)
    for element in elements:
        own_prose = element.letters - element.linked
        menu = element.tag in BLOCKS and own_prose * 3 < element.linked
        # Sites give such names to the whole page's wrapper too, so most of the prose is never furniture.
        if (menu and own_prose * 2 <= prose) or (element.furniture and own_prose * 2 < prose):
            dropped[element.first] += 1
            dropped[element.limit] -= 1
    kept, depth = [], 0
    for piece, change in zip(pieces, dropped, strict=False):
        if not (depth := depth + change):
            kept.append(piece)
    return laid_out("".join(kept))


def _flatten(body: LexborNode) -> tuple[list[str], list[_Element]]:
    """The text in pieces, and the elements in the order in which they close."""
    pieces: list[str] = []
    closed: list[_Element] = []
    letters = linked = in_link = in_pre = in_headline = 0
    todo: list[LexborNode | _Element] = [body]
    while todo:
        node = todo.pop()
        if isinstance(node, _Element):
            node.limit, node.letters, node.linked = len(pieces), letters - node.letters, linked - node.linked
            in_link, in_pre = in_link - (node.tag == "link"), in_pre - (node.tag == "pre")
            in_headline -= node.tag == "h1"
            closed.append(node)
            pieces += [_PARAGRAPH] * (node.tag in BLOCKS)
        elif node.is_text_node:
            text = node.text_content or ""
            pieces.append(text if in_pre else _SPACES.sub(" ", _unwrapped(text)))
            size = len(pieces[-1].strip())
            letters, linked = (
                letters + size,
                linked + size * (in_link > 0 and not in_headline),
            )  # it may link to its own page
        elif node.tag == "br":
            pieces.append("\n")
        elif node.is_element_node and node.tag not in NO_TEXT:
            tag, attributes = node.tag or "", node.attributes
            if node is not body and ("hidden" in attributes or _HIDDEN.search(attributes.get("style") or "")):
                continue
            names = f"{attributes.get('class') or ''} {attributes.get('id') or ''}"
            named = attributes.get("role") in _FURNITURE_ROLES or bool(_FURNITURE_NAMES.search(names))
            tag = "link" if tag == "a" and attributes.get("href") else tag
            pieces += [_PARAGRAPH] * (tag in BLOCKS)
            todo.append(_Element(tag, tag in _FURNITURE or named, len(pieces), letters, linked))
            in_headline += tag == "h1"
            in_link, in_pre = in_link + (tag == "link"), in_pre + (tag == "pre")
            todo += reversed(list(node.iter(include_text=True)))
    return pieces, closed


def _unwrapped(text: str) -> str:
    first, *rest = _WRAP.split(text)
    return first + "".join(line.lstrip(" \t\n") for line in rest)
