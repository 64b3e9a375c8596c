"""Books drop, split and repeat nothing, and say what they leave out and where their pages start."""

import io
import zipfile

import pytest

from book_files import WORD, alto, docx, epub, odt, page_xml, pdf, rtf, run, tei, zipped
from reading import outcomes, read

SENTENCE = "ཁོང་གིས་བོད་ཡིག་སྦྱངས།"
HEAD, TAIL = "ཁོང་གིས་", "བོད་ཡིག་སྦྱངས།"


def shown(name, content):
    """The text with each cut in its place: [boilerplate], {hidden characters} and <page>."""
    (record,) = read(name, content)
    text = record.text
    for cut in reversed(record.cuts):
        signs = {
            "boilerplate": f"[{(cut.text or '').strip()}]",
            "hidden": f"{{{cut.count}}}",
            "marker": f"<{cut.label}>",
        }
        assert (cut.text is None) == (cut.kind == "hidden")
        text = text[: cut.start] + signs[cut.kind] + text[cut.start :]
    return text


def with_parts(package, **parts):
    with zipfile.ZipFile(io.BytesIO(package)) as archive:
        return zipped({name: archive.read(name) for name in archive.namelist()} | parts)


@pytest.mark.parametrize(
    ("body", "wanted"),
    [
        ('ཁོང་གིས་བོད་ཡིག་སྦྱ\n  <lb break="no"/>\n ངས།', SENTENCE),
        ('ཁོང་གི\n<pb n="7b" break="no"/><fw>དབུ།</fw>\n<lb/>ས་' + TAIL, f"ཁོང་གི<7b>[དབུ།]ས་{TAIL}"),
        (HEAD + '\n<milestone unit="folio" n="2a"/><milestone unit="line" n="1"/>' + TAIL, f"{HEAD}<2a>{TAIL}"),
        (
            f"{HEAD}<app>\n<rdg>ཀ་</rdg> <rdgGrp> <rdg>ཁ་</rdg><lem>བོད་</lem></rdgGrp></app>ཡིག",
            f"{HEAD}[ཀ་][ཁ་]བོད་ཡིག",
        ),
        (f"{HEAD}<app><lem/><rdg>ཀ་<del>ཁ་</del></rdg></app>{TAIL}", f"{HEAD}[ཀ་]{{2}}{TAIL}"),
        ("<choice><expan>ཐམས་ཅད</expan><abbr>ཐཾད</abbr></choice>།", "[ཐམས་ཅད]ཐཾད།"),
        ("<subst><add>བོད་</add>\n<del>བོན་</del> <add>ཡིག</add></subst>", "བོད་{4}ཡིག"),
        (f"<restore><del>{HEAD}</del></restore>{TAIL}", SENTENCE),
        (f'<s xml:id="1a">{HEAD}</s><s xml:id="b"/><s xml:id="b">{TAIL}</s>', SENTENCE),
        (f'{SENTENCE}<app from="#a"><lem>བོད་</lem><rdg>བོན་</rdg></app>', f"{SENTENCE}[བོད་][བོན་]"),
        ('<pb n="1"/>ཀ་<note>ག<note>ང</note></note><pb n="2"/>ཁ།', "<1>ཀ་<2>ཁ།\n\n<1>ག\n\nང"),
        ('ཀ་<delSpan spanTo="#a"/>ཁ་<hi>ག་</hi><anchor xml:id="a"/>ང།', "ཀ་{4}ང།"),
        ("<entry><form>གཡག</form><sense>ཕྱུགས</sense></entry>", "གཡག\n\nཕྱུགས"),
        ('10<hi rend="simple:superscript">3</hi>', "10³"),
    ],
)
def test_tei(body, wanted):
    assert shown("a.xml", tei(f"<p>{body}</p>")) == wanted


def test_a_tei_table_of_contents_and_a_transcription_by_pages():
    assert shown("a.xml", tei('<div type="contents"><p>ཀ།</p><p>ཁ།</p></div><p>ག</p>')) == "[ཀ།\n\nཁ།]ག"
    pages = f'<surface n="1a"><line>{HEAD}</line></surface><surface n="1b"><line>ང་། ཅ།</line></surface>'
    assert shown("a.xml", f"<TEI><sourceDoc>{pages}</sourceDoc></TEI>") == f"<1a>{HEAD}<1b>ང་། ཅ།"


def paragraph(content, properties=""):
    return f"<w:p><w:pPr>{properties}</w:pPr>{content}</w:p>"


def field(edge):
    return f'<w:r><w:fldChar w:fldCharType="{edge}"/></w:r>'


STYLES = (
    f'<w:styles {WORD}><w:style w:styleId="secret"><w:rPr><w:vanish/></w:rPr></w:style>'
    '<w:style w:styleId="heir"><w:basedOn w:val="secret"/></w:style></w:styles>'
)
COMMENTS = f'<w:comments {WORD}><w:comment w:id="4">{paragraph(run("མཆན།"))}</w:comment></w:comments>'


@pytest.mark.parametrize(
    ("body", "wanted"),
    [
        (paragraph(run("ཁོ"), '<w:framePr w:dropCap="margin"/>') + paragraph(run("ང་།")), "ཁོང་།"),
        (paragraph(run("ཀ།"), '<w:framePr w:w="9"/>') + paragraph(run("ཁ།")), "ཀ།\n\nཁ།"),
        (
            paragraph(run("ཁོང་"), "<w:rPr><w:del/></w:rPr>")
            + "<w:bookmarkEnd/>"
            + paragraph(run("གིས་"), "<w:rPr><w:moveFrom/></w:rPr>")
            + paragraph(run(TAIL)),
            SENTENCE,
        ),
        (paragraph(f"{run(HEAD)}<w:del><w:r><w:delText>ཀ་</w:delText></w:r></w:del>{run(TAIL)}"), f"{HEAD}{{2}}{TAIL}"),
        (paragraph(run(HEAD) + run("ཀ་", '<w:rStyle w:val="heir"/>') + run(TAIL)), f"{HEAD}{{2}}{TAIL}"),
        (paragraph(run("ཀ་") + run("ཁ།", '<w:vanish w:val="0"/>'), '<w:pStyle w:val="heir"/>'), "{2}ཁ།"),
        (paragraph(run("ཁ།", "<w:rPrChange><w:rPr><w:vanish/></w:rPr></w:rPrChange>")), "ཁ།"),
        (f"<w:tr><w:trPr><w:del/></w:trPr>{paragraph(run('ཀ་'))}</w:tr>{paragraph(run('ཁ།'))}", "{2}ཁ།"),
        (paragraph(f'{run(HEAD)}<w:r><w:commentReference w:id="4"/></w:r>{run(TAIL)}'), f"{HEAD}[མཆན།]{TAIL}"),
        (
            paragraph(f"{field('begin')}<w:r><w:instrText> TOC \\o</w:instrText></w:r>{run('ཀ།')}")
            + paragraph(f"{field('begin')}<w:instrText>PAGEREF</w:instrText>{run('7')}{field('end')}{field('end')}")
            + paragraph(run("ཀ།")),
            "[ཀ།\n\n7]ཀ།",
        ),
        (paragraph(f"<w:ruby><w:rt>{run('ka')}</w:rt><w:rubyBase>{run('ཀ།')}</w:rubyBase></w:ruby>"), "[ka]ཀ།"),
    ],
)
def test_docx(body, wanted):
    parts = {"word/styles.xml": STYLES} | ({"word/comments.xml": COMMENTS} if "comment" in body else {})
    assert shown("a.docx", with_parts(docx(body), **parts)) == f"[དབུ]{wanted}"


@pytest.mark.parametrize(
    ("name", "chunk"),
    [
        ("c.htm", f"<p>{SENTENCE}"),
        ("c.txt", SENTENCE.encode("utf-16")),
        ("c.rtf", rtf(SENTENCE)),
        ("c.docx", docx(paragraph(run(SENTENCE)))),
        (
            "c.mht",
            'Content-Type: multipart/related; boundary="b"\n\n--b\nContent-Type: text/html; charset="utf-8"\n'
            f"Content-Transfer-Encoding: quoted-printable\n\n<p>={SENTENCE.encode().hex('=').upper()}\n--b--",
        ),
    ],
    ids=lambda each: each[:6] if each[:2] == "c." else "",
)
def test_a_file_that_a_docx_embeds_is_read_in_its_place(name, chunk):
    body = paragraph(run("ཀ།")) + '<w:altChunk xmlns:r="r" r:id="c"/>' + paragraph(run("ཁ།"))
    links = f'<Relationships><Relationship Id="c" Target="/word/{name}"/></Relationships>'
    parts = {"word/_rels/document.xml.rels": links, f"word/{name}": chunk}
    assert outcomes("a.docx", with_parts(docx(body), **parts)) == [f"ཀ།\n\n{SENTENCE}\n\nཁ།"]


@pytest.mark.parametrize(
    ("body", "wanted"),
    [
        (rf"{HEAD}\v ཀ་\v0 {TAIL}", f"{HEAD}{{2}}{TAIL}"),
        (rf"{HEAD}\v ཀ་{{\b ཁ་}}\par\plain {TAIL}", f"{HEAD}{{4}}{TAIL}"),
        (rf"{HEAD}{{\deleted ཀ་{{\footnote\pard\plain ཁ་}}\par}}{TAIL}", f"{HEAD}{{4}}{TAIL}"),
        (rf"{HEAD}{{\upr{{???}}{{\*\ud{{{TAIL}}}}}}}", SENTENCE),
        (rf"{HEAD}{{\*\atnauthor A}}\chatn{{\*\annotation མཆན།}}\page {TAIL}", f"{HEAD}[མཆན།]{TAIL}"),
        (rf"{{\*\cs7 {HEAD}}}\*\unknown {TAIL}{{\*\unknown ཀ}}", SENTENCE),
        (r"{\field{\*\fldinst TOC \\o}{\fldrslt ཀ། 7\par}}ཀ།", "[ཀ། 7]ཀ།"),
        (r"{\uc2\u3904\'81\'40\uc0\u3851 \u3905\uc1\u3853\'3f}{\pict\bin3 }}}}\u-10179?\u-8704?", "ཀ་ཁ།😀"),
        (
            r"\ansicpg936 \'81\'32\'e9\'38\'ba\'ba\{\\",
            "\u0f05汉{\\".replace("\u0f05", b"\x81\x32\xe9\x38".decode("gb18030")),
        ),
    ],
)
def test_rtf(body, wanted):
    assert shown("a.rtf", rtf(body)) == f"[དབུ\n\n7]{wanted}"


@pytest.mark.parametrize(
    ("body", "wanted"),
    [
        ('<text:p text:style-name="heir">ཀ་<text:span text:style-name="seen">ཁ།</text:span>ག</text:p>', "{2}ཁ།{1}"),
        ('<text:section text:display="none"><text:p>ཀ་</text:p></text:section><text:p>ཁ།</text:p>', "{2}ཁ།"),
        ('<text:p>ཀ་<text:hidden-paragraph text:is-hidden="true"/></text:p><text:p>ཁ།</text:p>', "{2}ཁ།"),
        (
            '<text:tracked-changes><text:changed-region text:id="c"><text:p>ཀ་</text:p></text:changed-region>'
            f'</text:tracked-changes><text:p>{HEAD}<text:change text:change-id="c"/>{TAIL}</text:p>',
            f"{HEAD}{{2}}{TAIL}",
        ),
        ("<text:table-of-content><text:p>ཀ།</text:p></text:table-of-content><text:h>ཀ།</text:h>", "[ཀ།]ཀ།"),
    ],
)
def test_odt(body, wanted):
    assert shown("a.odt", odt(body)) == f"[དབུ]{wanted}"


@pytest.mark.parametrize(
    ("chapters", "wanted"),
    [
        (["<p>ཀ་<![CDATA[<ཁ> & ག]]></p>"], "ཀ་<ཁ> & ག"),
        ([f'<p>{HEAD}\n<span epub:type="pagebreak" title="iv"/>{TAIL}</p>'], f"{HEAD}<iv>{TAIL}"),
        (['<p role="doc-pagebreak" id="page_7"/><p>ཀ་<i role="doc-pagebreak">[8]</i>ཁ།</p>'], "<7>ཀ་<8>ཁ།"),
        (['<p>ཀ་<b hidden="">ག་</b><b style="display: none">ང་</b>ཁ།</p>'], "ཀ་{4}ཁ།"),
        (['<p>ཀ་</p><aside epub:type="footnote" hidden="">ག</aside><p>ཁ།</p>'], "ཀ་\n\nཁ།\n\nག"),
        (["<nav><h1>ཐོ།</h1><a>ཀ།</a></nav><p>ཀ།</p>"], "[ཐོ།\n\nཀ།]ཀ།"),
        (['<p><a href="a.html">ཀ།</a></p><p><a href="b.html">ཁ།</a></p>', "<p>ཀ།</p>"], "[ཀ།\n\nཁ།]ཀ།"),
        (["<svg><title>ག</title><text>ཀ།</text><text>ཁ།</text></svg>"], "ཀ།\n\nཁ།"),
    ],
)
def test_epub(chapters, wanted):
    assert shown("a.epub", epub(chapters)) == wanted


@pytest.mark.parametrize(
    ("item", "menu"),
    [
        ('properties="nav"', '<nav epub:type="page-list"><a href="c.html#x">7</a></nav>'),
        (
            'media-type="application/x-dtbncx+xml"',
            '<navMap><text>7</text></navMap><pageTarget><text>7</text><content src="c.html#x"/></pageTarget>',
        ),
    ],
)
def test_an_epub_may_list_its_pages_apart(item, menu):
    index = f'<package><item id="m" href="m" {item}/><item id="c" href="c.html"/><itemref idref="c"/></package>'
    parts = {"book/index.opf": index, "book/m": menu, "book/c.html": f'<p>{HEAD}<a id="x"/>{TAIL}</p>'}
    assert shown("a.epub", with_parts(epub([]), **parts)) == f"[7]{HEAD}<7>{TAIL}"


@pytest.mark.parametrize(
    ("source", "wanted"),
    [
        ("[ཚེ་རིང་།]: ཕེབས།\n\n> [ཉི་མ།]:\n> ཡོང་།", "[ཚེ་རིང་།]: ཕེབས།\n\n[ཉི་མ།]:\nཡོང་།"),
        ("[བོད།][ཀ]\n\n[ཀ]: https://example.org/བོད\n[//]: # (ཁ)", "བོད།"),
        ("~~~ ཁ་བྱང་། ~~~\n\nཀ།", "~~~ ཁ་བྱང་། ~~~\n\nཀ།"),
        ("| ཀ |\n|---|\n| ཁ | ག | ང |", "ཀ\n\nཁ\n\nག\n\nང"),
        ("![པར།](a.png)\n\n1959. ཀ།", "[པར།]1959. ཀ།"),
        ("---\nsummary: ཁ།\n---\nཀ།", "[summary: ཁ།]ཀ།"),
    ],
)
def test_markdown(source, wanted):
    assert shown("a.md", source) == wanted


def test_markdown_that_lies_too_deep_to_render_is_refused():
    assert outcomes("a.md", f"ཀ།\n\n{'> ' * 50}ཁ།") == ["too_deep"]


@pytest.mark.parametrize(
    ("cues", "wanted"),
    [
        (["ཀ།", "ཀ།\nཁ།", "ཁ།\nག།", "ག།\nག།"], "ཀ།\n\nཁ།\n\nག།\n\nག།"),
        (["ཁོང་", "ཁོང་གིས་", SENTENCE, "ཀ།"], f"{SENTENCE}\n\nཀ།"),
        (["ཀ།", "ཁ།", "ཁ།", "ཀ།"], "ཀ།\n\nཁ།\n\nཁ།\n\nཀ།"),
        (["ཀ་ར", "ཀ་རེ།"], "ཀ་ར\n\nཀ་རེ།"),
        (["<A ཀ།> ཁ།<br>ག།"], "<A ཀ།> ཁ། ག།"),
    ],
)
def test_captions_that_roll_are_read_once_and_a_refrain_stays(cues, wanted):
    assert outcomes("a.srt", "".join(f"{at}\n00:01,000 --> 00:02,000\n{cue}\n\n" for at, cue in enumerate(cues))) == [
        wanted
    ]


def test_what_stands_beside_captions():
    captions = "WEBVTT\n\nNOTE མཆན།\n\n00:01.000 --> 00:02.000\n<v ཉི་མ།><ruby>ཀ<rt>ka</rt></ruby>།"
    assert shown("a.vtt", captions) == "{9}[ཉི་མ།]ཀ[ka]།"


def test_each_page_of_a_pdf_is_marked_where_it_starts_and_so_are_its_notes():
    bodies = ["ཀ་ཁ་ག་ང་། ཅ་ཆ་", "ཇ་ཉ་ཏ་ཐ། ད་ན་", "པ་ཕ་བ་མ། ཙ་ཚ།"]
    pages = [[(770, f"མིང་། {at}", 12), (700, body[:-4], 12), (680, body[-4:], 12)] for at, body in enumerate(bodies)]
    pages[0].append((100, "1 མཆན།", 9))
    labels = "/PageLabels<</Nums[0<</S/r>>2<</S/D/P(A-)>>]>>"
    assert "".join(shown("a.pdf", pdf(pages, catalog=labels)).split()) == (
        "<i>[མིང་།0]ཀ་ཁ་ག་ང་།ཅ་ཆ་<ii>[མིང་།1]ཇ་ཉ་ཏ་ཐ།ད་ན་<A-1>[མིང་།2]པ་ཕ་བ་མ།ཙ་ཚ།<i>1མཆན།"
    )
    assert shown("a.pdf", pdf([[], [(700, "ཀ།", 12)], [(600, "ཁ།", 12)]])).split() == ["<1><2>ཀ།", "<3>ཁ།"]


def test_a_comment_on_a_pdf():
    comment = f"/Annots[<</Subtype/FreeText/Rect[0 0 9 9]/Contents<{'མཆན།'.encode('utf-16').hex()}>>>]"
    assert shown("a.pdf", pdf([[(700, "ཀ།", 12)]], page_entries=comment)) == "<1>ཀ།[མཆན།]"


@pytest.mark.parametrize(
    ("glyphs", "wanted"),
    [
        ([("ག", 0), ("ི", -3), ("ས", 4), ("་", 8), ("ཀ", 12), ("ོ", 9), ("ད", 16)], "གིས་ཀོད"),
        ([("ག", 0), ("ི", -3), ("ས", 8), ("ོ", 5), ("།", 16)], "གི སོ །"),
        ([("ད", 0), ("ེ", -1), ("ེ", -2), ("་", 4)], "དེ་"),
        ([("ས", 0), ("ོ", -1), ("་", 4), ("ས", 8), ("ོ", 7)], "སོ་སོ"),
    ],
)
def test_a_pdf_has_a_space_where_its_glyphs_have_a_gap(glyphs, wanted):
    assert outcomes("a.pdf", pdf([[(700, glyphs, 12)]])) == [wanted]


REGIONS = [
    ("header", ["དབུ།"]),
    ("heading", ["ལེའུ་"]),
    ("paragraph", ["ཀ་ཁ། ག་སེམས་", "ཅན་ང་། ཅ་རྒྱལ་"]),
    ("marginalia", ["མཆན།"]),
    ("paragraph", ["པོ། ཆ་ཇ།", "ཉ། ཏ།"]),
]


def test_page_xml_is_read_in_its_reading_order():
    text = "ལེའུ་\n\nཀ་ཁ། ག་སེམས་ཅན་ང་། ཅ་རྒྱལ་པོ། ཆ་ཇ། ཉ། ཏ།\n\nམཆན།"
    assert shown("a.xml", page_xml(REGIONS)) == f"<leaf-7>[དབུ།]{text}"
    assert shown("a.xml", page_xml([("page-number", ["༡༢"]), ("", ["ཀ་ཁ།", "ག་ང་།"])])) == "<༡༢>[༡༢]ཀ་ཁ།\nག་ང་།"


def test_a_word_runs_across_the_lines_and_pages_of_alto():
    pages = [[["ཀ་ཁ། ག་ སེམས་", "ཅན་ང་། ཅ་རྒྱལ་"]], [["པོ། ཆ།"], ["ཇ།"]]]
    assert shown("a.xml", alto(pages)) == "<1>ཀ་ཁ། ག་སེམས་ཅན་ང་། ཅ་རྒྱལ་<2>པོ། ཆ།\n\nཇ།"


def test_years_that_head_the_pages_of_a_pdf_are_text():
    pages = [[(770, year, 12), (700, f"{letter}་ཁ།", 12)] for year, letter in zip(["1956", "1959"], "ཀག", strict=True)]
    assert shown("a.pdf", pdf(pages)).split() == ["<1>1956", "ཀ་ཁ།", "<2>1959", "ག་ཁ།"]


def test_a_refrain_that_ends_each_short_page_of_a_pdf_is_no_footer():
    pages = [[(700, f"{letter}་ཁ།", 12), (680, f"{letter}་ང་།", 12), (640, SENTENCE, 12)] for letter in "ཀགཅ"]
    assert outcomes("a.pdf", pdf(pages))[0].count(SENTENCE) == 3


def test_an_epub_with_a_style_sheet_and_notes_outside_its_spine():
    index = '<item id="a" href="a.html"/><item href="n.html"/><item href="s.css"/><itemref idref="a"/>'
    parts = {
        "META-INF/container.xml": '<container><rootfile full-path="i.opf"/></container>',
        "i.opf": f"<package>{index}</package>",
        "s.css": ".answer, .footnote { display: none }",
        "a.html": '<link rel="stylesheet" href="s.css"/><body>'
        '<p>ཀ།<span class="answer">གསང</span></p><p class="footnote">ཁ།</p>',
        "n.html": "<p>མཆན།</p>",
    }
    assert shown("a.epub", zipped(parts)) == "ཀ།{3}\n\n[མཆན།]ཁ།"


def test_the_labels_of_a_chart_in_a_docx_are_recorded():
    chart = "<chartSpace><p><t>གྲངས།</t></p><strCache><v>ལྷ་ས།</v></strCache><numCache><v>12</v></numCache></chartSpace>"
    book = with_parts(docx(paragraph(run(SENTENCE))), **{"word/charts/chart1.xml": chart})
    assert shown("a.docx", book) == f"[དབུ]{SENTENCE}[གྲངས།\n\nལྷ་ས།]"


def test_the_words_in_a_numbered_heading_of_a_docx_are_text():
    levels = '<w:lvl w:ilvl="0"><w:start w:val="4"/><w:pStyle w:val="h"/><w:lvlText w:val="ལེའུ་%1"/></w:lvl>'
    levels += '<w:lvl w:ilvl="1"><w:start w:val="1"/><w:lvlText w:val="ཚན་%1.%2"/></w:lvl>'
    numbering = (
        f'<w:numbering {WORD}><w:abstractNum w:abstractNumId="0">{levels}</w:abstractNum>'
        '<w:num w:numId="7"><w:abstractNumId w:val="0"/></w:num></w:numbering>'
    )
    chapter, section = '<w:pStyle w:val="h"/>', '<w:numPr><w:ilvl w:val="1"/><w:numId w:val="7"/></w:numPr>'
    body = "".join(paragraph(run("ཀ།"), each) for each in (chapter, section, section, chapter, section))
    (text,) = outcomes("a.docx", with_parts(docx(body), **{"word/numbering.xml": numbering}))
    assert text.split("\n\n") == [f"{label} ཀ།" for label in ("ལེའུ་4", "ཚན་4.1", "ཚན་4.2", "ལེའུ་5", "ཚན་5.1")]


def test_a_large_heading_of_a_pdf_is_no_running_head():
    pages = [
        [(770, f"ལེའུ་{at}", 24), (700, f"{each}་ཁ།", 12), (680, f"{each}་ང་།", 12)] for at, each in enumerate("ཀགཅ")
    ]
    assert outcomes("a.pdf", pdf(pages))[0].count("ལེའུ") == 3


def test_a_gloss_after_brackets_in_markdown_is_no_address():
    assert outcomes("a.md", "[མཆན](འགྲེལ་བ) [ཀ](ཁ.md)") == ["[མཆན](འགྲེལ་བ) ཀ"]
