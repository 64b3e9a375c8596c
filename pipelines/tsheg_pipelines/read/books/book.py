"""What the readers of books share: the record, XML that is parsed safely, and the ZIP file round it."""

import io
import posixpath
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import IO, Any
from urllib.parse import unquote
from zipfile import ZipFile

from lxml import etree

from tsheg_pipelines.clean.font_damage import CURE, is_legacy_font
from tsheg_pipelines.read.archives import member_name, open_member, opened_zip
from tsheg_pipelines.read.cuts import END_OF_NOTE, NOTE, with_cuts
from tsheg_pipelines.read.lines import PARAGRAPH, flowed, laid_out
from tsheg_pipelines.read.records import (
    LARGEST_RECORD,
    MARK_UNDECODABLE,
    TOO_LARGE,
    Broken,
    Record,
    UnreadableError,
    mended,
)


def as_paragraphs(draft: str) -> str:
    return laid_out(flowed(draft))


def book_record(
    draft: str, about: Mapping[str, str], layout: Callable[[str], str] = as_paragraphs, line: int = 1
) -> Record | Broken:
    """`about` holds its title, author and date."""
    text, cuts = with_cuts(draft, layout)
    whole = "".join([text, *(cut.text or "" for cut in cuts)]) if len(draft) > LARGEST_RECORD // 4 else ""
    if len(whole.encode(errors="replace")) > LARGEST_RECORD:
        return Broken(line, "too_large", TOO_LARGE, text)
    if is_legacy_font(text):
        return Broken(line, "font_damage", f"it holds a legacy font's codes, not Unicode Tibetan. {CURE}", text)
    text, replaced = mended(text)
    fields = {name: " ".join(mended(value)[0].split()) for name, value in about.items() if value.strip()}
    return Record(line, text, fields=fields, replaced_characters=replaced, cuts=cuts)


def with_pairs_joined(text: str) -> str:
    """RTF and PDFium give a character past 16 bits as two."""
    return text.encode("utf-16", "surrogatepass").decode("utf-16", MARK_UNDECODABLE)


LARGEST_MARKUP = 256_000_000  # bytes in one book. Word can spend a hundred on each syllable
TOO_MUCH_MARKUP = f"over the limit of {LARGEST_MARKUP // 1_000_000} MB, or ten million tags, for one book's markup"
_MOST_TAGS = 10_000_000

Element = Any  # lxml's
_NOT_IN_XML = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


class _NothingOutside(etree.Resolver):
    """A parser that does not collect ids, so as to allow one twice, would load a DTD from the disk."""

    def resolve(self, url: str, public_id: str, context: Any) -> Any:
        return self.resolve_string(" ", context)


def parsed(content: bytes) -> Element:
    if len(content) > LARGEST_MARKUP or (len(content) > 4 * _MOST_TAGS and content.count(b"<") > _MOST_TAGS):
        raise UnreadableError(TOO_MUCH_MARKUP, "too_large")
    # `huge_tree` allows long texts. libxml2 still limits depth, and how far entities may expand.
    parser = etree.XMLParser(
        resolve_entities="internal",
        collect_ids=False,
        no_network=True,
        huge_tree=True,
        remove_comments=True,
        remove_pis=True,
    )
    parser.resolvers.add(_NothingOutside())
    try:
        return etree.fromstring(content.lstrip(b" \t\r\n"), parser)
    except etree.XMLSyntaxError as error:
        reason = "too_deep" if "depth" in error.msg else "unreadable"
        cause = re.sub(r",? (?:see|use|try) (?:xml|XML_)\w+(?: option)?\.?", "", error.msg)[:200]
        raise UnreadableError(f"its XML cannot be read ({cause})", reason) from error


def any_space(names: str) -> list[str]:
    """Tags that match in any namespace, since each format has several."""
    return [f"{{*}}{name}" for name in names.split()]


def text_of(element: Element | None) -> str:
    return "" if element is None else str(etree.tostring(element, method="text", encoding=str, with_tail=False))


def drop(root: Element, tags: Iterable[str]) -> None:
    etree.strip_elements(root, *tags, with_tail=False)


def mark(root: Element, marks: Mapping[str, str]) -> None:
    """Writes into the text what elements of these names stand for. A paragraph's mark goes to both its sides."""
    for name, sign in marks.items():
        for element in root.iter(f"{{*}}{name}"):
            if sign != PARAGRAPH:
                element.text = sign + (element.text or "")
                continue
            element.tail = sign + (element.tail or "")
            if (before := element.getprevious()) is None:  # its own text is long, and slow to copy
                element.getparent().text = (element.getparent().text or "") + sign
            elif before.tail != sign:
                before.tail = (before.tail or "") + sign


def name_of(element: Element) -> str:
    return str(element.tag.rpartition("}")[2])


def rewrite(elements: Iterable[Element], draft_of: Callable[[Element], str]) -> None:
    """Each element becomes a `t` that holds only its draft. They come in order, and one within another goes with it."""
    inner: set[Element] = set()
    for element in list(elements):
        if element not in inner:
            inner.update(element.iterdescendants())
            draft = draft_of(element)
            element.clear(keep_tail=True)
            element.tag, element.text = "t", _NOT_IN_XML.sub(" ", draft)


def cut_out(elements: Iterable[Element], kind: Callable[[str], str]) -> None:
    """`kind` is `boilerplate` or `hidden`."""
    rewrite(elements, lambda element: kind(text_of(element)))


def mark_notes(elements: Iterable[Element]) -> None:
    for element in elements:
        element.text, element.tail = NOTE + (element.text or ""), END_OF_NOTE + (element.tail or "")


def inherited(values: Mapping[str, bool], parents: Mapping[str, str]) -> dict[str, bool]:
    """The styles that set a property, with those that are based on them."""
    children = defaultdict(list)
    for name, parent in parents.items():
        children[parent].append(name)
    found, waiting = dict(values), list(values)
    while waiting:
        parent = waiting.pop()
        heirs = [name for name in children[parent] if name not in found]
        found |= dict.fromkeys(heirs, found[parent])
        waiting += heirs
    return found


ENCRYPTED = "it is encrypted. Save a copy with no password or DRM"


class Package:
    def __init__(self, archive: ZipFile, stream: IO[bytes]) -> None:
        self._archive, self._stream, self._room = archive, stream, LARGEST_MARKUP
        self._parts = {member_name(part).lower(): part for part in archive.infolist()}

    def __contains__(self, name: str) -> bool:
        return name.lower() in self._parts

    def named(self, pattern: str) -> list[str]:
        return sorted(filter(re.compile(pattern, re.IGNORECASE).fullmatch, self._parts))

    def read(self, name: str) -> bytes:
        if not (part := self._parts.get(name.lower())):
            raise UnreadableError(f"it is damaged, or of another kind: it has no {name[:100]}")
        self._room -= part.file_size
        if self._room < 0:
            raise UnreadableError(TOO_MUCH_MARKUP, "too_large")
        return open_member(self._archive, part, self._stream).read(part.file_size + 1)

    def xml(self, name: str) -> Element:
        return parsed(self.read(name))

    @contextmanager
    def embedded(self, content: bytes) -> Iterator["Package"]:
        """A package within this one. What is read from it counts against the same limits."""
        with opened_zip(io.BytesIO(content)) as archive:
            inner = Package(archive, self._stream)
            inner._room = self._room
            yield inner
            self._room = inner._room

    def about(self, name: str) -> dict[str, str]:
        """The title and the author, from a part that may be missing."""
        return dublin_core(self.xml(name)) if name in self else {}


def dublin_core(root: Element) -> dict[str, str]:
    authors = root.findall(".//{*}initial-creator") or root.findall(".//{*}creator")
    return {"title": text_of(root.find(".//{*}title")), "author": "; ".join(filter(None, map(text_of, authors)))}


def linked(base: str, link: str) -> str:
    """The name of the part that a link in the part `base` leads to."""
    path = posixpath.join(posixpath.dirname(base), unquote(link.partition("#")[0]))
    return posixpath.normpath(path).lstrip("/")


@contextmanager
def opened_package(stream: IO[bytes]) -> Iterator[Package]:
    with opened_zip(stream) as archive:
        yield Package(archive, stream)
