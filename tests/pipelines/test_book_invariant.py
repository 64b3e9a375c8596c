"""Each syllable that another library finds in a book is in its text or its cuts, once, unless its author hid it."""

import io
import random
import re
import zipfile
from collections import Counter
from itertools import product

import docx
import markdown
import pypdf
import pysubs2
import pytest
from lxml import etree, html
from odf import opendocument, teletype
from odf import text as odf_text
from striprtf.striprtf import rtf_to_text

import book_files as made
from reading import read

SYLLABLES = ["".join(each) for each in product(["ཀ", "ག", "སྐྱ", "བསྒྲ", "ཕྱ", "ད", "མཁ", "རྩ", "ལྷ", "ཞ"], "ིེོུ", "གངདནབམརལས")]
KINDS = ["plain"] * 4 + ["split", "note", "comment", "hidden", "page"]


def made_up_book(seed):
    """Paragraphs of pieces, each a kind and its text. No syllable comes twice."""
    chance = random.Random(seed)
    syllables = iter(chance.sample(SYLLABLES, len(SYLLABLES)))

    def piece(kind):
        return kind, "་".join(next(syllables) for _ in range(chance.randint(1, 3))) + chance.choice(["་", "་", "། "])

    kinds = ([*chance.choices(KINDS, k=chance.randint(0, 8)), "plain"] for _ in range(chance.randint(1, 6)))
    return [list(map(piece, each)) for each in kinds]


def written(book, paragraph, **forms):
    """A split piece changes its style within a syllable. A kind that the format lacks is plain text."""

    def piece(kind, text):
        return forms.get(kind, "{0}").format(text, text[:1], text[1:])

    return "".join(paragraph.format("".join(piece(*each) for each in pieces)) for pieces in book)


def as_docx(book):
    document = docx.Document()
    document.sections[0].header.paragraphs[0].text = "དབུ"
    for number, pieces in enumerate(book):
        paragraph = document.add_table(1, 1).cell(0, 0).paragraphs[0] if number % 3 == 2 else document.add_paragraph()
        for kind, text in pieces:
            if kind == "comment":
                document.add_comment(paragraph.add_run(), text)
            for part in {"split": [text[:1], text[1:]], "comment": []}.get(kind, [text]):
                paragraph.add_run(part).font.hidden = kind == "hidden"
    document.save(saved := io.BytesIO())
    document = docx.Document(saved)
    holders = [document, document.sections[0].header, *document.comments, *(t.cell(0, 0) for t in document.tables)]
    return saved.getvalue(), [paragraph.text for holder in holders for paragraph in holder.paragraphs]


def as_odt(book):
    body = written(
        book,
        "<text:p>{}</text:p>",
        split="{1}<text:span>{2}</text:span>",
        note="<text:note><text:note-body><text:p>{0}</text:p></text:note-body></text:note>",
        comment="<office:annotation><text:p>{0}</text:p></office:annotation>",
        hidden='<text:span text:style-name="heir">{0}</text:span>',
    )
    document = opendocument.load(io.BytesIO(content := made.odt(f"<office:text>{body}</office:text>")))
    return content, [
        teletype.extractText(document.text),
        *map(str, document.masterstyles.getElementsByType(odf_text.P)),
    ]


def as_rtf(book):
    forms = {"split": r"{1}{{\b {2}}}", "hidden": r"{{\v {0}}}", "page": r"\page {0}"}
    body = written(book, r"{}\par ", note=r"{{\footnote {0}}}", comment=r"{{\*\annotation {0}}}", **forms)
    content = made.rtf(body)
    # striprtf would pass over these groups.
    return content, [rtf_to_text(re.sub(r"\\(footnote|\*\\annotation|header|shptxt)", r"\\line", content) + " ")]


def as_epub(book):
    body = written(
        book,
        "<div>{}</div>",
        split="{1}<b><![CDATA[{2}]]></b>",
        note='<span epub:type="footnote">{0}</span>',
        comment="<ruby><rt>{0}</rt></ruby>",
        hidden='<span hidden="">{0}</span>',
        page='<span epub:type="pagebreak" title="{0}"/>{0}',
    )
    archive = zipfile.ZipFile(io.BytesIO(content := made.epub([f'<div xmlns:epub="e">{body}</div>'])))
    return content, ["".join(etree.fromstring(archive.read(archive.namelist()[0])).itertext())]


def as_tei(book):
    body = written(
        book,
        "<p>{}</p>",
        split='{1}<lb break="no"/>{2}',
        note="<note>{0}</note>",
        comment="<app><rdgGrp><lem/></rdgGrp><rdg>{0}</rdg></app>",
        hidden="<del>{0}</del>",
        page='<pb n="{0}"/>{0}',
    )
    return made.tei(body), ["".join(etree.fromstring(made.tei(body)).find("{*}text").itertext())]


def as_markdown(book):
    content = written(book, "{}\n\n", split="[{0}](a.html)", comment="![{0}](a.png)", hidden="<i hidden>{0}</i>")
    page = html.fromstring(markdown.markdown(content))
    return content, [page.text_content(), *page.xpath("//@alt")]


def as_captions(book):
    content = "WEBVTT\n\n" + written(book, "00:00:01.000 --> 00:00:02.000\n{}\n\n", split="{1}<i>{2}</i>")
    return content, [cue.plaintext for cue in pysubs2.SSAFile.from_string(content)]


def lines_of(book):
    return [[text.strip() for _, text in pieces] for pieces in book]


def as_pdf(book):
    pages = [
        [(770, f"དབུ། {number}", 10), *((700 - 20 * at, line, 12) for at, line in enumerate(lines))]
        for number, lines in enumerate(lines_of(book))
    ]
    return made.pdf(pages), [page.extract_text() for page in pypdf.PdfReader(io.BytesIO(made.pdf(pages))).pages]


def as_page_xml(book):
    content = made.page_xml(list(zip(["", "header", "marginalia"] * 2, lines_of(book), strict=False)))
    return content, [line.findtext(".//{*}Unicode") for line in etree.fromstring(content).iter("{*}TextLine")]


def as_alto(book):
    content = made.alto([[lines] for lines in lines_of(book)])
    return content, etree.fromstring(content).xpath("//@CONTENT")


FORMATS = {
    **{"a.docx": as_docx, "a.odt": as_odt, "a.rtf": as_rtf, "a.epub": as_epub, "tei.xml": as_tei, "a.md": as_markdown},
    **{"a.vtt": as_captions, "a.pdf": as_pdf, "page.xml": as_page_xml, "alto.xml": as_alto},
}
CANNOT_HIDE = ("a.vtt", "a.pdf", "page.xml", "alto.xml")


def syllables_of(texts):
    return re.findall("[\u0f40-\u0fbc]+", " ".join(texts))


@pytest.mark.parametrize("name", FORMATS)
def test_every_syllable_that_a_book_shows_is_in_its_text_or_its_cuts(name):
    for seed in range(25):
        pieces = [piece for paragraph in made_up_book(seed) for piece in paragraph]
        content, extracted = FORMATS[name](made_up_book(seed))
        (record,) = read(name, content)
        secret = Counter(syllables_of(text for kind, text in pieces if kind == "hidden" and name not in CANNOT_HIDE))
        found = syllables_of([record.text, *(cut.text or "" for cut in record.cuts)])
        assert Counter(found) == Counter(syllables_of(extracted)) - secret, seed
        assert bool(secret) == any(cut.kind == "hidden" for cut in record.cuts), seed
        starts = [cut.start for cut in record.cuts]
        assert [0, *starts, len(record.text)] == sorted([0, *starts, len(record.text)]), seed
        if name != "page.xml":  # there whole paragraphs are headers and notes
            body = syllables_of(text for kind, text in pieces if kind in ("plain", "split", "page"))
            assert [each for each in syllables_of([record.text]) if each in body] == body, seed
        if name in ("a.epub", "tei.xml"):  # each page is labelled with its first words
            marks = [cut for cut in record.cuts if cut.label][: sum(kind == "page" for kind, _ in pieces)]
            assert [cut.label for cut in marks] == [text.strip() for kind, text in pieces if kind == "page"], seed
            assert all(record.text.startswith(cut.label, cut.start) for cut in marks), seed
