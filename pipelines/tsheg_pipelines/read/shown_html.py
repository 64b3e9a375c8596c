"""The text that HTML shows its reader. What it hides, and what is no part of any text, becomes a cut."""

import re
from functools import cache, lru_cache

from selectolax.lexbor import LexborHTMLParser, LexborNode

from tsheg_pipelines.read.cuts import boilerplate, hidden, with_cuts
from tsheg_pipelines.read.lines import LINE, PARAGRAPH, laid_out, scripted
from tsheg_pipelines.read.records import Cut

BLOCKS = set(
    "address article aside blockquote body caption center dd details dialog div dl dt fieldset figcaption figure "
    "footer form h1 h2 h3 h4 h5 h6 header hr legend li main menu nav noscript ol p pre section summary table td th tr "
    "ul".split()
)
_NEVER_SHOWN = ["script", "style", "template", "title", "iframe", "noembed", "noframes", "rp"]
_NOT_TEXT = ("select", "textarea", "svg", "canvas", "object", "rt")
_MAY_BE_HIDDEN = '[hidden], [style*="none" i], [style*="hidden" i], [style*="size:0" i], [style*="size: 0" i]'
_SPECIAL = f':is({_MAY_BE_HIDDEN}, {", ".join(_NOT_TEXT)}, input, sup, sub, a[href*="#"])'
_BREAKS = ", ".join(sorted({*BLOCKS, "br"} - {"body"}))
NOT_DISPLAYED = re.compile(r"(?<![\w-])display\s*:\s*none", re.IGNORECASE)
_INVISIBLE = re.compile(r"(?:^|[;\s])visibility\s*:\s*hidden", re.IGNORECASE)
_SIZELESS = re.compile(r"(?:^|[;\s])font-size\s*:\s*0[a-z]*\s*(?:[;!]|$)", re.IGNORECASE)
_SHORTEST_ARTICLE = 40  # syllables
_NOTE_MARK = re.compile(r"\s*(?:[\[(༼]?\d{1,4}[\])༽]?|\[\w{1,4}\]|[*†‡↩\ufe0e]{1,3})\s*")


def fragment_text(html: str) -> tuple[str, list[Cut]]:
    """All the text of a part of a page. A line break in its source is one in the text."""
    if not (body := shown_body(LexborHTMLParser(html))):
        return "", []
    for node in body.css(_BREAKS):
        if node.tag == "br":
            node.replace_with(LINE)
        else:
            node.insert_before(PARAGRAPH)
            node.insert_after(PARAGRAPH)
    return with_cuts(body.text().replace(f"{LINE}\n", LINE), laid_out)


def shown_body(tree: LexborHTMLParser) -> LexborNode | None:
    """The body, with a cut in place of each element that is hidden or is no part of any text."""
    tree.strip_tags(_NEVER_SHOWN)
    if not (body := tree.body):
        return None
    syllables = cache(lambda: body.text().count("་"))
    for node in reversed(body.css(_SPECIAL)):  # inner ones first
        if _is_hidden(node):
            # Many pages hide their whole article until a script has loaded.
            inside = (text := node.text()).count("་")
            if inside < _SHORTEST_ARTICLE or 4 * inside < 3 * syllables():
                node.replace_with(hidden(text))
        elif (draft := _stand_in(node)) is not None:
            node.replace_with(draft)
    return body


def _is_hidden(node: LexborNode) -> bool:
    attributes = node.attributes
    style = attributes.get("style") or ""
    if node.tag == "body":
        return False
    if attributes.get("hidden", "until-found") != "until-found" or NOT_DISPLAYED.search(style):
        return True
    if _INVISIBLE.search(style):  # unless it is to fade in, or a part of it is shown
        return "animation" not in style and not node.css_first('[style*="visibility" i][style*="visible" i]')
    return bool(_SIZELESS.search(style)) and not any(node.iter())  # an element within may have a size of its own


def _stand_in(node: LexborNode) -> str | None:
    tag, attributes = node.tag or "", node.attributes
    if tag == "textarea" and (text := node.text()).count("་") >= _SHORTEST_ARTICLE:
        return PARAGRAPH + text.replace("\n", LINE) + PARAGRAPH
    if tag in _NOT_TEXT:
        return boilerplate(node.text(separator=PARAGRAPH))
    if tag == "input" and (attributes.get("type") or "text").lower() in ("text", "submit", "button"):
        return boilerplate(attributes.get("value") or "")
    if _is_note_link(node) and _NOTE_MARK.fullmatch(mark := node.text()):
        return boilerplate(mark)
    return scripted(node.text(), tag) if tag in ("sup", "sub") else None


def _is_note_link(node: LexborNode) -> bool:
    """A link within the page that is raised or leads back, or whose class says so."""
    link = node if node.tag == "a" else node.parent if node.tag == "sup" else None
    if not link or link.tag != "a" or "#" not in (link.attributes.get("href") or ""):
        return False
    if "↩" in link.text():
        return True
    around = (node, parent := node.parent, parent and parent.parent)
    return any(each and each.tag == "sup" for each in around) or "note" in (link.attributes.get("class") or "").lower()


# Style sheets. A rule is followed only where nothing could undo it, since hidden text is not recorded.

_COMMENT = re.compile(r"/\*.*?(?:\*/|\Z)", re.DOTALL)
_NAME = re.compile(r"[.#][a-zA-Z_][\w-]*", re.ASCII)
_PLAIN_SELECTOR = re.compile(rf"(?:[a-z]+[1-6]?)?({_NAME.pattern})", re.ASCII)
_MOST_SELECTORS = 100


def apply_style_sheets(tree: LexborHTMLParser, linked: str = "") -> None:
    """Mark as `hidden` what the page's own sheets and the `linked` ones hide."""
    sheets = tree.css("style, script, link[rel=stylesheet]")
    if any(each.tag == "script" or (each.tag == "link" and not linked) for each in sheets):
        return
    own = (each.text() for each in sheets if each.attributes.get("media") in (None, "all", "screen"))
    if selector := _hiding_selector("".join([linked, *own])):
        for node in tree.css(selector):
            if "display" not in (node.attributes.get("style") or ""):
                node.attrs["hidden"] = ""


@lru_cache(maxsize=8)
def _hiding_selector(sheet: str) -> str:
    """The rules that hide one class or id on any device, and that no other rule displays."""
    hiding: list[str] = []
    displayed: set[str] = set()
    depth = 0
    for rule in _COMMENT.sub("", sheet).split("}") if "none" in sheet else ():
        *heads, declarations = rule.split("{")
        depth += len(heads)
        if heads and NOT_DISPLAYED.search(declarations):
            hiding += heads[-1].split(",") if depth == 1 else []
        elif heads and "display" in declarations:
            displayed.update(_NAME.findall(heads[-1]))
        depth = max(depth - 1, 0)
    plain = filter(None, (_PLAIN_SELECTOR.fullmatch(selector.strip()) for selector in hiding))
    return ", ".join([selector[0] for selector in plain if selector[1] not in displayed][:_MOST_SELECTORS])
