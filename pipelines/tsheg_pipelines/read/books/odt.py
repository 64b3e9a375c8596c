"""OpenDocument text, as it reads with all changes accepted."""

from tsheg_pipelines.read.books.book import (
    ENCRYPTED,
    Element,
    Package,
    any_space,
    book_record,
    cut_out,
    drop,
    inherited,
    mark,
    mark_notes,
    parsed,
    rewrite,
    text_of,
)
from tsheg_pipelines.read.cuts import boilerplate, hidden
from tsheg_pipelines.read.lines import LINE, PARAGRAPH, scripted
from tsheg_pipelines.read.records import Broken, Record, UnreadableError

_STYLE, _TEXT, _SVG = (
    f"{{urn:oasis:names:tc:opendocument:xmlns:{space}:1.0}}" for space in ("style", "text", "svg-compatible")
)
_MARKS = {"p": PARAGRAPH, "h": PARAGRAPH, "line-break": LINE, "s": " ", "tab": " "}
_INDEXES = "table-of-content illustration-index table-index object-index user-index alphabetical-index".split()
_NO_TEXT = [
    *any_space("binary-data forms change-info creator-initials date-string"),
    *(f"{_TEXT}{index}-source" for index in _INDEXES),
    *(f"{_SVG}title", f"{_SVG}desc", "{http://purl.org/dc/elements/1.1/}*"),
]
_FURNITURE = any_space(" ".join([*_INDEXES, "annotation note-citation ruby-text page-number"]))
_NOTES = any_space("note text-box custom-shape rect ellipse")
_HEADERS, _FOOTERS = (any_space(f"{edge} {edge}-left {edge}-first") for edge in ("header", "footer"))


def record_of(package: Package) -> Record | Broken:
    manifest = "META-INF/manifest.xml"
    if manifest in package and b"encryption-data" in package.read(manifest):
        raise UnreadableError(ENCRYPTED, "encrypted")
    content = package.xml("content.xml")
    if (body := content.find("{*}body")) is None:
        raise UnreadableError("it is damaged: its content has no body")
    styles = package.xml("styles.xml") if "styles.xml" in package else parsed(b"<styles/>")
    # Each part has automatic styles of its own, under the same names.
    on_pages, in_body = _Styles([styles]), _Styles([*styles.iterchildren("{*}styles"), content])
    headers, footers = (
        "".join(
            boilerplate(_draft(part, on_pages))
            for page in styles.iter("{*}master-page")
            for part in page.iterchildren(*tags)
        )
        for tags in (_HEADERS, _FOOTERS)
    )
    return book_record(headers + _draft(body, in_body) + footers, package.about("meta.xml"))


class _Styles:
    def __init__(self, roots: list[Element]) -> None:
        self.scripts: dict[str, str] = {}
        hides, parents = {}, {}
        for style in (each for root in roots for each in root.iter(f"{_STYLE}style")):
            name = style.get(f"{_STYLE}name")
            parents[name] = style.get(f"{_STYLE}parent-style-name")
            for properties in style.iterchildren(f"{_STYLE}text-properties"):
                if display := properties.get(f"{_TEXT}display"):
                    hides[name] = display == "none"
                if (position := properties.get(f"{_STYLE}text-position")) and position[0] != "0":
                    self.scripts[name] = "sub" if position.startswith(("sub", "-")) else "sup"
        self.hides = inherited(hides, parents) if any(hides.values()) else {}


def _draft(body: Element, styles: _Styles) -> str:
    drop(body, _NO_TEXT)
    for span in body.iter(f"{_TEXT}span") if styles.scripts else ():
        if not len(span) and (kind := styles.scripts.get(span.get(f"{_TEXT}style-name"))):
            span.text = scripted(text_of(span), kind)
    _count_deleted(body)
    if styles.hides:
        _count_styled(body, styles.hides)
    cut_out(filter(_is_hidden, body.iter(*any_space("section hidden-text"))), hidden)
    cut_out((field.getparent() for field in body.iter("{*}hidden-paragraph") if _is_hidden(field)), hidden)
    mark(body, _MARKS)
    cut_out(body.iter(*_FURNITURE), boilerplate)
    mark_notes(body.iter(*_NOTES))
    return text_of(body)


def _count_deleted(body: Element) -> None:
    """Deleted text is kept apart, and a sign in the text names it."""
    deleted = {region.get(f"{_TEXT}id"): text_of(region) for region in body.iter(f"{_TEXT}changed-region")}
    drop(body, [f"{_TEXT}tracked-changes"])
    rewrite(body.iter(f"{_TEXT}change"), lambda change: hidden(deleted.pop(change.get(f"{_TEXT}change-id"), "")))


def _count_styled(body: Element, hides: dict[str, bool]) -> None:
    """A span may be shown within a hidden paragraph."""
    is_hidden: dict[Element, bool] = {}
    for styled in body.iterfind(f".//*[@{_TEXT}style-name]"):
        if hides.get(styled.get(f"{_TEXT}style-name")) and styled not in is_hidden:
            for element in styled.iter():
                is_outside_hidden = is_hidden.get(element.getparent(), False)
                is_hidden[element] = hides.get(element.get(f"{_TEXT}style-name"), is_outside_hidden)
                if element.text and is_hidden[element]:
                    element.text = hidden(element.text)
                if element.tail and is_outside_hidden:
                    element.tail = hidden(element.tail)


def _is_hidden(element: Element) -> bool:
    return bool(element.get(f"{_TEXT}display") == "none" or element.get(f"{_TEXT}is-hidden") == "true")
