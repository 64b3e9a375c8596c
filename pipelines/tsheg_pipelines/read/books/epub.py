"""An EPUB book: its chapters in the order of its spine."""

import posixpath
import re
from collections import defaultdict
from typing import IO
from urllib.parse import unquote

from selectolax.lexbor import LexborHTMLParser

from tsheg_pipelines.read.books.book import (
    ENCRYPTED,
    Element,
    Package,
    book_record,
    dublin_core,
    linked,
    opened_package,
    text_of,
)
from tsheg_pipelines.read.books.xhtml import draft_of, markup_of
from tsheg_pipelines.read.cuts import boilerplate, page_mark
from tsheg_pipelines.read.lines import PARAGRAPH
from tsheg_pipelines.read.records import Broken, Records, UnreadableError
from tsheg_pipelines.read.shown_html import NOT_DISPLAYED

_PAGE = re.compile(r"\.x?html?$", re.IGNORECASE)
Labels = defaultdict[str, dict[str, str]]  # by chapter, and by the id at which the page starts


def records_of(stream: IO[bytes]) -> Records:
    with opened_package(stream) as package:
        paths = package.xml("META-INF/container.xml").xpath("//*[local-name() = 'rootfile']/@full-path")
        index = package.xml(index_name := linked("", paths[0] if paths else "content.opf"))
        names = {item: linked(index_name, item.get("href", "")) for item in index.iter("{*}item")}
        chapters = _chapters(index, names)
        if _encrypted(package) & set(chapters):  # fonts often are, and that does no harm
            raise UnreadableError(ENCRYPTED, "encrypted")
        menus = [name for item, name in names.items() if _is_menu(item) and name in package]
        labels, drafts = Labels(dict), []
        for name in sorted(menus, key=lambda name: name.endswith(".ncx"))[:1]:  # an NCX repeats it for older programs
            contents = _read_menu(package, name, labels)
            drafts += [boilerplate(contents)] * (name not in chapters)
        sheets = _hiding_sheets(package)
        for name in filter(package.__contains__, chapters):
            drafts += [page_mark(labels[name].pop("", "")), _chapter(package, name, labels[name], sheets)]
        # A link may lead to a page that the spine does not list.
        others = set(filter(_PAGE.search, names.values())) - {*chapters, *menus} - _encrypted(package)
        drafts += [boilerplate(_chapter(package, name, {}, sheets)) for name in sorted(others) if name in package]
        yield book_record(PARAGRAPH.join(drafts), dublin_core(index) | {"date": text_of(index.find(".//{*}date"))})
        if missing := [name for name in chapters if name not in package]:
            yield Broken(2, "unreadable", f"it lacks {len(missing)} of its chapters, such as {missing[0][:100]}")


def _chapter(package: Package, name: str, labels: dict[str, str], sheets: dict[str, str]) -> str:
    page = markup_of(package.read(name))
    head = page[: max(page.find("<body"), 0)].lower()
    return draft_of(page, labels, "".join(sheets[each] for each in sheets if each in head))


def _hiding_sheets(package: Package) -> dict[str, str]:
    """A book's style sheets by their files' names, if any may hide text."""
    names = set(package.named(r".*\.css")) - {name.lower() for name in _encrypted(package)}
    sheets = {posixpath.basename(name): package.read(name).decode(errors="replace") for name in sorted(names)}
    return sheets if any(map(NOT_DISPLAYED.search, sheets.values())) else {}


def _chapters(index: Element, names: dict[Element, str]) -> list[str]:
    """Each once, and without pictures."""
    texts = {item.get("id"): name for item, name in names.items() if not _is_picture(item.get("media-type", ""))}
    wanted = (each.get("idref") for each in index.iter("{*}itemref"))
    return list(dict.fromkeys(texts[each] for each in wanted if each in texts))


def _is_picture(media_type: str) -> bool:
    return media_type.startswith("image/") and "svg" not in media_type


def _is_menu(item: Element) -> bool:
    return "nav" in item.get("properties", "").split() or "dtbncx" in item.get("media-type", "")


def _read_menu(package: Package, name: str, labels: Labels) -> str:
    """Gives the table of contents, and adds its list of pages to `labels`. A fault in it must not refuse the book."""
    menu = LexborHTMLParser(markup_of(package.read(name)))
    for page in menu.css(r'[epub\:type~="page-list"] a, [role~="doc-pagelist"] a, pagetarget'):
        target = page.css_first("content") or page
        link = target.attributes.get("src") or target.attributes.get("href") or ""
        labels[linked(name, link)][unquote(link.partition("#")[2])] = page.text()
    return PARAGRAPH.join(entry.text() for entry in menu.css("navmap text, nav :is(a, h1, h2, li > span)"))


def _encrypted(package: Package) -> set[str]:
    references = package.xml(name).iter("{*}CipherReference") if (name := "META-INF/encryption.xml") in package else []
    return {linked("", each.get("URI", "")) for each in references}
