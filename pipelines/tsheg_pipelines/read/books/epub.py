"""An EPUB book: its chapters in the order of its spine."""

import re
from typing import IO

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
from tsheg_pipelines.read.html import TOO_DEEP, decoded_page, is_too_deep
from tsheg_pipelines.read.html_text import all_text
from tsheg_pipelines.read.records import LARGEST_RECORD, TOO_LARGE, Broken, Records, UnreadableError

# To an HTML parser, XHTML's <title/> or <span/> stays open, and takes in all that follows.
_SELF_CLOSED = re.compile(r"<(?!br\b)([\w:]++)([^<>]*+)(?<=/)>")


def records_of(stream: IO[bytes]) -> Records:
    with opened_package(stream) as package:
        paths = package.xml("META-INF/container.xml").xpath("//*[local-name() = 'rootfile']/@full-path")
        index = package.xml(index_name := linked("", paths[0] if paths else "content.opf"))
        chapters = _chapters(index, index_name)
        if _encrypted(package) & set(chapters):  # fonts often are, and that does no harm
            raise UnreadableError(ENCRYPTED, "encrypted")
        text = "\n\n".join(filter(None, (_text(package.read(name)) for name in chapters if name in package)))
        yield book_record(text, 1, **dublin_core(index), date=text_of(index.find(".//{*}date")))
        if missing := [name for name in chapters if name not in package]:
            yield Broken(2, "unreadable", f"it lacks {len(missing)} of its chapters, such as {missing[0][:100]}")


def _chapters(index: Element, index_name: str) -> list[str]:
    """Each once, and without pictures or the table of contents."""
    links = {
        item.get("id"): item.get("href", "")
        for item in index.iter("{*}item")
        if "nav" not in item.get("properties", "").split() and not item.get("media-type", "").startswith("image/")
    }
    wanted = (each.get("idref") for each in index.iter("{*}itemref"))
    return list(dict.fromkeys(linked(index_name, links[name]) for name in wanted if name in links))


def _encrypted(package: Package) -> set[str]:
    references = package.xml(name).iter("{*}CipherReference") if (name := "META-INF/encryption.xml") in package else []
    return {linked("", each.get("URI", "")) for each in references}


def _text(chapter: bytes) -> str:
    if len(chapter) > LARGEST_RECORD:
        raise UnreadableError(TOO_LARGE, "too_large")
    if is_too_deep(page := _SELF_CLOSED.sub(r"<\1\2></\1>", decoded_page(chapter, None))):
        raise UnreadableError(TOO_DEEP, "too_deep")
    return all_text(page, keep_lines=False)
