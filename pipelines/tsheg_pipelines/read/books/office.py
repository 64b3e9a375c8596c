"""Word's DOCX and OpenDocument text, as they read with all changes accepted. A file's first bytes tell its kind."""

import codecs
import re
from typing import IO

from tsheg_pipelines.read.books.book import (
    ENCRYPTED,
    LARGEST_MARKUP,
    Element,
    Package,
    any_space,
    book_record,
    drop,
    linked,
    mark,
    opened_package,
    text_of,
    with_notes_last,
)
from tsheg_pipelines.read.books.rtf import rtf_record
from tsheg_pipelines.read.lines import LINE, PARAGRAPH, flowed, laid_out, scripted
from tsheg_pipelines.read.records import Broken, Record, Records, UnreadableError
from tsheg_pipelines.read.streams import seekable

# Word's DOCX, as it reads with all changes accepted. Headers and footers lie in other parts, and are not read.

_SIGNS = {"p": PARAGRAPH, "br": LINE, "cr": LINE, "tab": " ", "ptab": " ", "noBreakHyphen": "-"}
_WRITTEN = any_space(" ".join(["t", "sym", *_SIGNS]))
_UNSEEN_IN_DOCX = any_space("del moveFrom Fallback pPr rt")  # a Fallback repeats a text box for older programs
_SCRIPTS = {"superscript": "sup", "subscript": "sub"}


def docx_record(package: Package) -> Record | Broken:
    links = package.xml("_rels/.rels") if "_rels/.rels" in package else []
    mains = (link.get("Target", "") for link in links if link.get("Type", "").endswith("/officeDocument"))
    main = linked("", next(mains, "word/document.xml"))
    notes = [name for name in (linked(main, "footnotes.xml"), linked(main, "endnotes.xml")) if name in package]
    text = PARAGRAPH.join(_text(package.xml(name)) for name in (main, *notes))
    return book_record(laid_out(text), 1, **package.about("docProps/core.xml"))


def _text(root: Element) -> str:
    drop(root, _UNSEEN_IN_DOCX)
    _restyle_docx(root)
    boxes = []
    for box in reversed(list(root.iter("{*}txbxContent"))):  # each is anchored somewhere within a paragraph
        boxes.append(_written(box))
        box.clear()
    return "".join([_written(root), *reversed(boxes)])


def _restyle_docx(root: Element) -> None:
    for style in root.iter("{*}vanish", "{*}vertAlign"):
        if (owner := style.getparent()) is None or (run := owner.getparent()) is None:
            continue
        value = _attribute(style, "val")
        for text in run.iterchildren("{*}t"):
            if value in _SCRIPTS:
                text.text = scripted(text.text or "", _SCRIPTS[value])
            elif style.tag.endswith("vanish") and value not in ("0", "false", "off"):
                text.text = ""


def _written(root: Element) -> str:
    pieces = []
    for element in root.iter(*_WRITTEN):
        if (name := element.tag.rpartition("}")[2]) == "t":
            pieces.append(element.text or "")
        elif name == "sym":
            pieces.append(_symbol(_attribute(element, "char")))
        elif name != "br" or _attribute(element, "type") not in ("page", "column"):
            pieces.append(_SIGNS[name])
        else:  # a page may end in mid-sentence
            pieces.append("\n")
    return flowed("".join(pieces))


def _attribute(element: Element, name: str) -> str:
    return str(element.get(f"{element.tag.rpartition('}')[0]}}}{name}", "")) if "}" in element.tag else ""


def _symbol(code: str) -> str:
    """Only Tibetan ones: the others are bullets and ornaments in some font's own codes."""
    return chr(int(code, 16)) if re.fullmatch("0[fF][0-9a-fA-F]{2}", code) else ""


# OpenDocument text. Headers and footers lie in its styles, and are not read.

_MARKS = {"p": PARAGRAPH, "h": PARAGRAPH, "line-break": LINE, "s": " ", "tab": " "}
_UNSEEN_IN_ODT = any_space(
    "tracked-changes annotation note-citation ruby-text binary-data page-number table-of-content-source forms"
)
_IMAGE_LABELS = [f"{{urn:oasis:names:tc:opendocument:xmlns:svg-compatible:1.0}}{name}" for name in ("title", "desc")]
_STYLE, _TEXT = (f"{{urn:oasis:names:tc:opendocument:xmlns:{space}:1.0}}" for space in ("style", "text"))


def odt_record(package: Package) -> Record | Broken:
    manifest = "META-INF/manifest.xml"
    if manifest in package and b"encryption-data" in package.read(manifest):
        raise UnreadableError(ENCRYPTED, "encrypted")
    root = package.xml("content.xml")
    if (body := root.find("{*}body")) is None:
        raise UnreadableError("it is damaged: its content has no body")
    drop(body, [*_UNSEEN_IN_ODT, *_IMAGE_LABELS])
    _restyle_odt(root, body)
    mark(body, _MARKS)
    text = with_notes_last(body, any_space("note text-box custom-shape"))
    return book_record(laid_out(flowed(text)), 1, **package.about("meta.xml"))


def _restyle_odt(root: Element, body: Element) -> None:
    scripts = {}
    for style in root.iter(f"{_STYLE}text-properties"):
        if (position := style.get(f"{_STYLE}text-position", "0")[:3]) and position[0] != "0":
            scripts[style.getparent().get(f"{_STYLE}name")] = "sub" if position.startswith(("sub", "-")) else "sup"
    for span in body.iter(f"{_TEXT}span") if scripts else ():
        if not len(span) and (kind := scripts.get(span.get(f"{_TEXT}style-name"))):
            span.text = scripted(text_of(span), kind)


# A word processor's file. Such files are often misnamed, so its first bytes tell its kind.

_COMPOUND_FILE = b"\xd0\xcf\x11\xe0"  # an old Word file, or the wrapping of a new one that has a password


def records_of(stream: IO[bytes]) -> Records:
    with seekable(stream) as file:
        head = file.read(64)
        file.seek(0)
        if head.startswith(b"PK"):
            with opened_package(file) as package:
                is_open_document = "content.xml" in package or "encrypted-package" in package
                yield odt_record(package) if is_open_document else docx_record(package)
        elif head.removeprefix(codecs.BOM_UTF8).lstrip().startswith(rb"{\rtf"):
            yield rtf_record(file.read(LARGEST_MARKUP + 1).removeprefix(codecs.BOM_UTF8).lstrip())
        elif not head.startswith(_COMPOUND_FILE):
            raise UnreadableError("it is not a DOCX, ODT or RTF file. Open it, and save it as DOCX")
        elif "EncryptedPackage".encode("utf-16-le") in file.read(LARGEST_MARKUP):
            raise UnreadableError(ENCRYPTED, "encrypted")
        else:
            raise UnreadableError("it is in Word's old .doc format. Save it as DOCX", "old_format")
