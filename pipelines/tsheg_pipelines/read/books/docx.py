"""Word's DOCX, as it reads with all changes accepted."""

import email
import io
import posixpath
import re
from functools import cached_property

from lxml import etree

from tsheg_pipelines.read.books import rtf
from tsheg_pipelines.read.books.book import (
    Element,
    Package,
    any_space,
    book_record,
    drop,
    inherited,
    linked,
    name_of,
    parsed,
    rewrite,
    text_of,
)
from tsheg_pipelines.read.cuts import boilerplate, hidden, note
from tsheg_pipelines.read.lines import LINE, PARAGRAPH, scripted
from tsheg_pipelines.read.records import Broken, Record, UnreadableError, decoded

_SIGNS = {"p": PARAGRAPH, "br": LINE, "cr": LINE, "tab": " ", "ptab": " ", "noBreakHyphen": "-"}
_ASIDES = {"footnote": note, "endnote": note, "comment": boilerplate}  # each lies in a part of its own
_REFERENCES = {f"{kind}Reference": kind for kind in _ASIDES}
_WRITTEN = any_space(" ".join(["t delText sym fldChar instrText textpath altChunk", *_SIGNS, *_REFERENCES]))
_NO_TEXT = any_space("Fallback rPrChange pPrChange tabs")  # a Fallback repeats a text box for older programs
_PROPERTIES = any_space("del moveFrom vanish framePr vertAlign pStyle rStyle docPartGallery")
_SCRIPTS = {"superscript": "sup", "subscript": "sub"}
_DEEPEST_FIELD = 20  # Word allows no more
_WORD, _LONGEST_LABEL = re.compile("[ཀ-ཬ]"), 255
_OFF = ("0", "false", "off")


def record_of(package: Package) -> Record | Broken:
    return book_record(_Document(package).draft(), package.about("docProps/core.xml"))


class _Document:
    def __init__(self, package: Package, is_embedded: bool = False) -> None:
        self._package, self._is_embedded = package, is_embedded
        links = package.xml("_rels/.rels") if "_rels/.rels" in package else []
        mains = (link.get("Target", "") for link in links if link.get("Type", "").endswith("/officeDocument"))
        self._main = linked("", next(mains, "word/document.xml"))
        self._asides: dict[tuple[str, str], str] = {}  # by kind and id, until the text refers to them

    def draft(self) -> str:
        parts = self._package.named(r"[^/]*/?(?:header\d*|footer\d*|diagrams/data\d*)\.xml")
        charts = [_labels_of(self._package.xml(name)) for name in self._package.named(r"[^/]*/charts/chart\d*\.xml")]
        for kind, set_aside in reversed(_ASIDES.items()):
            if (name := linked(self._main, f"{kind}s.xml")) in self._package:
                for aside in self._settled(name).iterchildren(f"{{*}}{kind}"):
                    self._asides[kind, _attribute(aside, "id")] = set_aside(self._written(aside))
        headers, diagrams, footers = (
            [self._written(self._settled(name)) for name in parts if kind in name]
            for kind in ("header", "diagrams/", "footer")
        )
        body = self._written(self._settled(self._main))
        last = [*self._asides.values(), *map(note, diagrams), *map(boilerplate, [*charts, *footers])]
        return "".join([*map(boilerplate, headers), body, PARAGRAPH, *last])

    def _settled(self, part: str) -> Element:
        """The part, with all that its properties hide, join or set aside written as such."""
        root = self._package.xml(part)
        drop(root, _NO_TEXT)
        if part == self._main and (numbering := linked(part, "numbering.xml")) in self._package:
            _write_numbers(root, self._package.xml(numbering))
        unseen: set[Element] = set()
        contents = []
        for element in list(root.iterdescendants(*_PROPERTIES)):
            name, properties = name_of(element), element.getparent()
            if (owner := properties.getparent()) is None:
                continue
            if name == "docPartGallery":
                contents += element.xpath("self::*[@* = 'Table of Contents']/../../parent::*[local-name() = 'sdt']")
            elif name == "vertAlign" and (script := _SCRIPTS.get(_attribute(element, "val"))):
                for text in owner.iterchildren("{*}t"):
                    text.text = scripted(text.text or "", script)
            elif name == "framePr" and _attribute(element, "dropCap") in ("drop", "margin"):
                _run_on(owner)
            elif name == "pStyle" and self._hiding_styles.get(_attribute(element, "val")):
                unseen.update(run for run in owner.iter("{*}r") if not self._is_shown(run))
            elif name in ("del", "moveFrom") and name_of(properties) not in ("rPr", "trPr"):
                unseen.add(element)
            elif name in ("del", "moveFrom") or (name in ("vanish", "rStyle") and self._hides(properties)):
                if name_of(owner) == "pPr":
                    _run_on(owner.getparent())
                else:
                    unseen.add(owner)
        if unseen:
            rewrite(filter(unseen.__contains__, root.iterdescendants()), lambda each: hidden(self._written(each)))
        rewrite([*contents, *root.iterdescendants("{*}rt")], lambda each: boilerplate(self._written(each)))
        rewrite(root.iterdescendants("{*}txbxContent"), lambda box: note(self._written(box)))
        return root

    @cached_property
    def _hiding_styles(self) -> dict[str, bool]:
        name = linked(self._main, "styles.xml")
        if name not in self._package or b"vanish" not in (content := self._package.read(name)):
            return {}
        styles = {_attribute(style, "styleId"): style for style in parsed(content).iter("{*}style")}
        signs = {name: style.find("{*}rPr/{*}vanish") for name, style in styles.items()}
        hides = {name: _attribute(sign, "val") not in _OFF for name, sign in signs.items() if sign is not None}
        return inherited(hides, {name: _value(style, "basedOn") for name, style in styles.items()})

    def _hides(self, properties: Element | None) -> bool | None:
        """What a run's own properties say, or else its style. None if neither says."""
        if properties is None:
            return None
        if (sign := properties.find("{*}vanish")) is not None:
            return _attribute(sign, "val") not in _OFF
        return self._hiding_styles.get(_value(properties, "rStyle"))

    def _is_shown(self, run: Element) -> bool:
        return self._hides(run.find("{*}rPr")) is False

    def _written(self, root: Element) -> str:
        pieces: list[str] = []
        fields: list[tuple[int, list[str]]] = []  # where each open one starts, and its instruction
        for element in root.iter(*_WRITTEN):
            if (name := element.tag.rpartition("}")[2]) in ("t", "delText"):
                pieces.append(element.text or "")
            elif name == "br" and _attribute(element, "type") in ("page", "column"):
                pieces.append("\n")  # a page may end in mid-sentence
            elif name in _SIGNS:
                pieces.append(_SIGNS[name])
            elif name in _REFERENCES:
                pieces.append(self._asides.pop((_REFERENCES[name], _attribute(element, "id")), ""))
            elif name == "sym":
                pieces.append(_symbol(_attribute(element, "char")))
            elif name == "textpath":  # WordArt
                pieces.append(note(element.get("string", "")))
            elif name == "altChunk":
                pieces += [PARAGRAPH, self._chunk(element), PARAGRAPH]
            elif name == "instrText" and fields:
                fields[-1][1].append(element.text or "")
            elif (edge := _attribute(element, "fldCharType")) == "begin":
                fields.append((len(pieces), []))
            elif edge == "end" and fields:
                start, instruction = fields.pop()
                if len(fields) < _DEEPEST_FIELD and rtf.FURNITURE_FIELD.match("".join(instruction)):
                    pieces[start:] = [rtf.as_furniture("".join(pieces[start:]))]
        return "".join(pieces)

    @cached_property
    def _links(self) -> dict[str, str]:
        folder, name = posixpath.split(self._main)
        links = self._package.xml(posixpath.join(folder, "_rels", f"{name}.rels"))
        return {link.get("Id"): linked(self._main, link.get("Target", "")) for link in links}

    def _chunk(self, element: Element) -> str:
        """A file of another format that Word shows at this place."""
        from tsheg_pipelines.read.books.xhtml import draft_of, markup_of

        name = self._links.get(next(iter(element.attrib.values()), ""), "embedded file")
        content = self._package.read(name)
        if content.startswith(b"PK"):
            if self._is_embedded:
                raise UnreadableError("it embeds a document that embeds another. Save it again in Word", "too_deep")
            with self._package.embedded(content) as package:
                return _Document(package, is_embedded=True).draft()
        if rtf.is_rtf(content):
            return rtf.draft_of(content)[0]
        if name.lower().endswith(".txt"):
            return PARAGRAPH.join("".join(decoded(io.BytesIO(content))).splitlines())
        if name.lower().endswith((".mht", ".mhtml")):
            pages = (part for part in email.message_from_bytes(content).walk() if part.get_content_subtype() == "html")
            payloads = ((page.get_payload(decode=True), str(page["Content-Type"])) for page in pages)
            return PARAGRAPH.join(draft_of(markup_of(body, kind)) for body, kind in payloads if isinstance(body, bytes))
        return draft_of(markup_of(content))


def _labels_of(chart: Element) -> str:
    labels = chart.xpath("//*[local-name() = 'p' or local-name() = 'v' and ancestor::*[local-name() = 'strCache']]")
    return PARAGRAPH.join(dict.fromkeys(map(text_of, labels)))


def _write_numbers(root: Element, numbering: Element) -> None:
    """Word works out a label such as ལེའུ་%1 as it shows a paragraph. Those with no Tibetan words are left out."""
    lists = {_attribute(each, "abstractNumId"): each.findall("{*}lvl") for each in numbering.iter("{*}abstractNum")}
    lists = {key: levels for key, levels in lists.items() if any(_WORD.search(_value(e, "lvlText")) for e in levels)}
    by_number = {_attribute(each, "numId"): _value(each, "abstractNumId") for each in numbering.iter("{*}num")}
    by_style = {_value(level, "pStyle"): (key, depth) for key in lists for depth, level in enumerate(lists[key])}
    counts: dict[str, list[int]] = {}  # of the items so far, at each depth of a list
    for properties in list(root.iter("{*}pPr")) if lists else ():
        key, depth = by_style.get(_value(properties, "pStyle") or "no style", ("", 0))
        if (item := properties.find("{*}numPr")) is not None:
            key, depth = by_number.get(_value(item, "numId"), ""), _number(item, "ilvl")
        if depth < len(levels := lists.get(key, [])):
            *outer, count = [*counts.get(key, []), *[0] * len(levels)][: depth + 1]
            counts[key], label = [*outer, count + 1], _value(levels[depth], "lvlText")[:_LONGEST_LABEL]
            for at, (level, count) in enumerate(zip(levels, counts[key], strict=False), 1):
                label = label.replace(f"%{at}", str(_number(level, "start") + max(count - 1, 0)))
            if _WORD.search(label):
                run = properties.makeelement("r")
                etree.SubElement(run, "t").text = f"{label} "
                properties.addnext(run)


def _value(element: Element, child: str) -> str:
    return _attribute(element.find(f"{{*}}{child}"), "val")


def _number(element: Element, child: str) -> int:
    return int(digits) if (digits := _value(element, child)[:9]).isdecimal() else 0


def _run_on(paragraph: Element | None) -> None:
    """A paragraph whose mark is gone, or that is only a drop cap, is the start of the next."""
    following = [] if paragraph is None else paragraph.itersiblings(*any_space("p continued tbl sdt altChunk"))
    if (after := next(iter(following), None)) is not None and name_of(after) == "p":
        after.tag = "continued"


def _attribute(element: Element | None, name: str) -> str:
    if element is None or "}" not in element.tag:
        return ""
    return str(element.get(f"{element.tag.rpartition('}')[0]}}}{name}", ""))


def _symbol(code: str) -> str:
    """Only Tibetan ones: the others are bullets and ornaments in some font's own codes."""
    return chr(int(code, 16)) if re.fullmatch("0[fF][0-9a-fA-F]{2}", code) else ""
