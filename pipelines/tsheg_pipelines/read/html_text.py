"""The text of some HTML: all of it, for books and fragments, or a page's main text."""

import re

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
