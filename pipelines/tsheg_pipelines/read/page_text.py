"""Which of a page's blocks are boilerplate.

Stock extractors count words between spaces and trust class names, and so drop Tibetan. Here a block is judged by its
text and its links. What goes is written into the draft as a cut.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum, auto

from selectolax.lexbor import LexborHTMLParser, LexborNode

from tsheg_pipelines.read.cuts import boilerplate, uncut, with_cuts
from tsheg_pipelines.read.lines import LINE, PARAGRAPH, flowed, laid_out
from tsheg_pipelines.read.records import Cut
from tsheg_pipelines.read.shown_html import BLOCKS, apply_style_sheets, shown_body

_SPACES = re.compile("  +")


def page_text(tree: LexborHTMLParser) -> tuple[str, list[Cut]]:
    """A whole page's text, without its boilerplate. The tree is changed."""
    apply_style_sheets(tree)
    if not (body := shown_body(tree)):
        return "", []
    outline = _Outline(body)
    pieces, done = outline.pieces, len(outline.pieces)
    for block in reversed(outline.blocks):  # from the page's end, and each before those within it
        if block.first < min(done, block.limit) and _is_boilerplate(block, outline.blocks[-1]):
            left_out, done = boilerplate("".join(pieces[block.first : block.limit])), block.first
            pieces[block.first : block.limit] = [left_out, *[""] * (block.limit - block.first - 1)]
    text, cuts = with_cuts("".join(pieces), _as_a_browser_shows)
    for cut in cuts:
        if cut.text and (cut.start in (0, len(text)) or text[cut.start - 1] == "\n"):
            cut.text = f"\n{cut.text}" if cut.start == len(text) else f"{cut.text}\n"  # so it joins no syllable
    return text, cuts


def _as_a_browser_shows(draft: str) -> str:
    return laid_out(_SPACES.sub(" ", flowed(draft.replace("\t", " "))))


class _Role(Enum):
    """What a page's author says of a block. It only sets how much evidence a cut needs."""

    FRAME = auto()  # the site's navigation or footer
    ASIDE = auto()  # something beside the text
    NAMED = auto()  # its class or id sounds like a menu


_FRAMES = {"nav", "footer", "navigation", "contentinfo"}  # tags and ARIA roles
_ASIDES = {"aside", "form", "noscript", "dialog", "banner", "complementary", "search"}
_ARTICLES = {"main", "article", "blockquote", "figure"}  # a footer in one of these is its own, and not the site's
_APPARATUS = {"ol", "table", "figure", "aside"}  # in an article, these are its references, captions and glosses
_MENU_NAME = re.compile(
    r"(?<![a-z])(?:nav|navbar|navigation|menu|sidebar|footer|breadcrumbs?|share|sharing|related|cookies?|pagination)"
    r"(?![a-z])",
    re.IGNORECASE,
)
_LINK = "\ufffc"  # stands for a link's text, as one syllable
# Writing is a run of seven syllables, a finished clause, a line of verse, a clause that goes on after a link, or more
# than a phrase in any script.
_WRITING = re.compile(
    f"་(?:(?:[^་།༔\\s]++[་༌]){{5}}[ཀ-ཬ{_LINK}]|(?:རེད|ཡིན|ཡོད|འདུག|སོང་?|བྱུང་?|མེད|མིན|ཤོག)(?:[།༔\\s]|$))"
    f"|[།ཀག{_LINK}] །|{_LINK}་?[ཀ-ཬ]"
)
_NOTICE = re.compile(r"©|[Cc]opyright\W{1,6}(?:c\W+)?\d{4}|版权所有")
_RIGHTS = "པར་དབང"  # an article may speak of copyright too, so the word counts only in a site's frame
_LONGEST_PHRASE = 80  # letters
_TITLE, _LONGEST_LABEL = 25, 200  # a shorter link is a menu's, and a longer one is a paragraph


@dataclass(slots=True)
class _Block:
    """Its counts are of all that lies within it."""

    tag: str
    role: _Role | None
    in_article: bool
    in_apparatus: bool
    first: int  # among the page's pieces
    limit: int = 0
    letters: int = 0  # outside links
    linked: int = 0
    in_titles: int = 0  # linked letters, of links that are headings, or as long as a title
    links: int = 0
    has_writing: bool = False
    is_notice: bool = False  # one of its own lines claims a copyright
    names_rights: bool = False


def _is_boilerplate(block: _Block, page: _Block) -> bool:
    # A tag that was left open, or a name on a wrapper, takes in the text too. So most of that is never boilerplate.
    is_minor = 2 * block.letters < page.letters or not block.letters
    if block.role is _Role.FRAME and is_minor and (block.links or block.names_rights or not block.has_writing):
        return True
    is_apparatus = block.in_apparatus and not (block.role and block.links)
    if block.has_writing or is_apparatus or block is page:
        return False
    if is_minor and block.letters < _LONGEST_LABEL and (block.is_notice or block.role is _Role.ASIDE):
        return True
    if block.role and block.links and 3 * block.linked >= block.letters and is_minor:
        return True
    if block.linked <= 2 * block.letters:
        return False
    if block.links < 2:  # a list decides for its items
        return block.links == 1 and not block.in_titles and block.tag not in ("li", "td", "th", "tr", "dt", "dd")
    is_catalogue = 2 * block.in_titles > block.linked and (block.in_article or not page.has_writing)
    return not is_catalogue


class _Outline:
    """A page's text in pieces, and its blocks in the order in which they close. The last is the body."""

    def __init__(self, body: LexborNode) -> None:
        self.pieces: list[str] = []
        self.blocks: list[_Block] = []
        self._open = [_Block("", None, False, False, 0)]
        self._line: list[str] = []  # since the last break, with one syllable for each link
        self._links: list[int] = []  # the letters of each that is open
        todo: list[LexborNode | Callable[[], None]] = [body]
        while todo:
            if callable(node := todo.pop()):
                node()
            elif (tag := node.tag) == "-text":
                self._add_text(node.text_content or "")
            elif tag == "br":
                self._end_line(LINE)
            else:
                if tag in BLOCKS:
                    self._open_block(tag, node.attributes)
                    todo.append(self._close_block)
                elif tag == "button" or (tag == "a" and "href" in node.attributes):
                    self._links.append(0)
                    todo.append(self._close_link)
                todo += reversed(list(node.iter(include_text=True)))

    def _add_text(self, text: str) -> None:
        block = self._open[-1]
        self.pieces.append(text.replace("\n", LINE) if block.tag == "pre" else text)
        if not (letters := len((text := uncut(text)).strip())):
            self._line += [" "] * bool(self._line)
        elif self._links and block.tag not in ("h1", "h2"):  # a headline often links to its own page
            self._links[-1] += letters
            block.linked += letters
            self._line.append(_LINK + "་" * text.endswith("་"))
        else:
            block.letters += letters
            self._line.append(text)

    def _end_line(self, mark: str) -> None:
        self.pieces.append(mark)
        if not self._line:
            return
        line, block = "".join(self._line).strip(), self._open[-1]
        is_short = len(line) < _LONGEST_LABEL
        if is_short and _NOTICE.search(line):
            block.is_notice = block.names_rights = True
        elif _WRITING.search(line) or len(" ".join(line.split())) >= _LONGEST_PHRASE:
            block.has_writing = True
        block.names_rights |= is_short and _RIGHTS in line
        self._line.clear()

    def _close_link(self) -> None:
        letters, block = self._links.pop(), self._open[-1]
        block.links += letters > 0
        block.in_titles += letters * (letters >= _TITLE or block.tag in ("h3", "h4", "h5", "h6"))
        block.has_writing |= letters >= _LONGEST_LABEL

    def _open_block(self, tag: str, attributes: dict[str, str | None]) -> None:
        self._end_line(PARAGRAPH)
        kind = attributes.get("role") or tag
        in_article = self._open[-1].in_article or kind in _ARTICLES
        in_apparatus = self._open[-1].in_apparatus or (in_article and kind in _APPARATUS)
        role = None
        if kind in _FRAMES and not (kind == "footer" and in_article):
            role = _Role.FRAME
        elif kind in _ASIDES:
            role = _Role.ASIDE
        elif attributes and _MENU_NAME.search(f"{attributes.get('class')} {attributes.get('id')}"):
            role = _Role.NAMED
        self._open.append(_Block(tag, role, in_article, in_apparatus, len(self.pieces)))

    def _close_block(self) -> None:
        self._open[-1].limit = len(self.pieces)
        self._end_line(PARAGRAPH)
        self.blocks.append(block := self._open.pop())
        outer = self._open[-1]
        outer.letters += block.letters
        outer.linked += block.linked
        outer.in_titles += block.in_titles
        outer.links += block.links
        outer.has_writing |= block.has_writing
        outer.names_rights |= block.names_rights
