"""Small books and archives, written byte by byte."""

import io
import tarfile
import zipfile
from itertools import pairwise

WORD = 'xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main" xmlns:mc="urn:mc"'
OFFICE = " ".join(
    f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"' for name in ("office", "text", "table", "style")
)
ABOUT = '<about xmlns:dc="http://purl.org/dc/elements/1.1/"><dc:title>མིང་།</dc:title><dc:creator>ཚེ་རིང་།</dc:creator></about>'


def zipped(files, method=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(out := io.BytesIO(), "w", method) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return out.getvalue()


def tarred(files, compression=""):
    with tarfile.open(fileobj=(out := io.BytesIO()), mode=f"w:{compression}") as archive:
        for name, content in files.items():
            member, data = tarfile.TarInfo(name), content if isinstance(content, bytes) else content.encode()
            member.size = len(data)
            archive.addfile(member, io.BytesIO(data))
    return out.getvalue()


def run(text, style=""):
    return f'<w:r><w:rPr>{style}</w:rPr><w:t xml:space="preserve">{text}</w:t></w:r>'


def docx(body, notes=""):
    return zipped(
        {
            "word/document.xml": f"<w:document {WORD}>\n <w:body>{body}</w:body></w:document>",
            "word/footnotes.xml": f"<w:footnotes {WORD}><w:footnote>{notes}</w:footnote></w:footnotes>",
            "word/header1.xml": f"<w:hdr {WORD}><w:p>{run('དབུ')}</w:p></w:hdr>",
            "docProps/core.xml": ABOUT,
        }
    )


def odt(body):
    style = '<style:style style:name="up"><style:text-properties style:text-position="super 58%"/></style:style>'
    content = f"<office:document-content {OFFICE}>{style}<office:body>{body}</office:body></office:document-content>"
    styles = (
        f'<office:document-styles {OFFICE}><office:styles><style:style style:name="heir" style:parent-style-name="a"/>'
        '<style:style style:name="a"><style:text-properties text:display="none"/></style:style>'
        '<style:style style:name="seen"><style:text-properties text:display="true"/></style:style></office:styles>'
        '<office:master-styles><style:master-page style:name="b"><style:header><text:p>དབུ</text:p></style:header>'
        "</style:master-page></office:master-styles></office:document-styles>"
    )
    parts = {"content.xml": content, "styles.xml": styles}
    entries = "".join(f'<m:file-entry m:full-path="{name}" m:media-type="text/xml"/>' for name in parts)
    manifest = f'<m:manifest xmlns:m="urn:oasis:names:tc:opendocument:xmlns:manifest:1.0">{entries}</m:manifest>'
    kind = "application/vnd.oasis.opendocument.text"
    return zipped({"mimetype": kind, "META-INF/manifest.xml": manifest, **parts, "meta.xml": ABOUT})


def rtf(body):
    info = r"{\info{\title མིང་།}{\author ཚེ་རིང་།}}{\fonttbl{\f0\fcharset0 Jomolhari;}}{\header དབུ{\shptxt 7}}"
    return "".join(each if each.isascii() else rf"\u{ord(each)}?" for each in rf"{{\rtf1\ansi{info}{body}}}")


def epub(chapters, **others):
    """Their names and their order in the file run against the spine."""
    names = [f"ལེའུ {9999 - number}.xhtml" for number in range(len(chapters))]
    items = "".join(f'<item id="c{at}" href="../text/{name.replace(" ", "%20")}"/>' for at, name in enumerate(names))
    spine = "".join(f'<itemref idref="c{at}"/>' for at in range(len(names)))
    return zipped(
        {
            **{
                f"text/{name}": f"<html><head><title/></head><body>{body}</body></html>"
                for name, body in sorted(zip(names, chapters, strict=True))
            },
            "META-INF/container.xml": '<container><rootfile full-path="book/index.opf"/></container>',
            "book/index.opf": f"<package>{ABOUT}{items}{spine}</package>",
            **{f"META-INF/{name}.xml": content for name, content in others.items()},
        }
    )


def tei(body):
    header = "<teiHeader><titleStmt><title>མིང་།</title><author><name>ཚེ་རིང་།</name></author></titleStmt></teiHeader>"
    return f'<TEI xmlns="http://www.tei-c.org/ns/1.0">{header}<text><body>{body}</body></text></TEI>'


def page_xml(regions):
    """A region is its type and its lines. Regions and lines are stored against their reading order."""

    def line(at, text):
        reading = f"<TextEquiv><Unicode>{text}</Unicode></TextEquiv>"
        return f'<TextLine custom="readingOrder {{index:{at};}}">{reading}</TextLine>'

    def region(at, kind, lines):
        content = "".join(line(*each) for each in reversed(list(enumerate(lines))))
        whole = f"<TextEquiv><Unicode>{' '.join(lines)}</Unicode></TextEquiv>"
        return f'<TextRegion id="r{at}" type="{kind}">{content}{whole}</TextRegion>'

    places = range(len(regions))[::-1]
    order = "".join(f'<RegionRefIndexed index="{at}" regionRef="r{at}"/>' for at in places)
    content = "".join(region(at, *regions[at]) for at in places)
    page = f'<Page imageFilename="scans/leaf-7.tif"><ReadingOrder><OrderedGroup>{order}</OrderedGroup></ReadingOrder>'
    return (
        f'<PcGts xmlns="http://schema.primaresearch.org/PAGE/gts/pagecontent/2019-07-15">{page}{content}</Page></PcGts>'
    )


def alto(pages):
    """A page is a list of blocks, and a block a list of lines."""

    def wrapped(name, contents):
        return "".join(f"<{name}>{content}</{name}>" for content in contents)

    def block(lines):
        return wrapped("TextLine", ("<SP/>".join(f'<String CONTENT="{w}"/>' for w in line.split()) for line in lines))

    spaces = (wrapped("PrintSpace", [wrapped("TextBlock", map(block, blocks))]) for blocks in pages)
    return f'<alto xmlns="http://www.loc.gov/standards/alto/ns-v4#"><Layout>{wrapped("Page", spaces)}</Layout></alto>'


def pdf(pages, trailer="", catalog="", page_entries=""):
    """A page is a list of lines, each its height, its pieces and its size. A piece may be raised by some points.

    The font has no glyphs, and each character is a third as wide as its size. An empty page is a picture.
    """
    ranges = "2 beginbfrange\n<0000> <00FF> <0000>\n<0F00> <0FFF> <0F00>\nendbfrange\n"
    objects = [
        f"<</Type/Catalog/Pages 2 0 R{catalog}>>",
        f"<</Type/Pages/Count {len(pages)}/Kids[{' '.join(f'{6 + 2 * at} 0 R' for at in range(len(pages)))}]>>",
        "<</Type/Font/Subtype/Type0/BaseFont/T/Encoding/Identity-H/ToUnicode 4 0 R/DescendantFonts"
        "[<</Type/Font/Subtype/CIDFontType2/BaseFont/T/DW 333>>]>>",
        _stream(f"begincmap 1 begincodespacerange <0000> <FFFF> endcodespacerange {ranges} endcmap"),
        f"<</Title<{'མིང་།'.encode('utf-16').hex()}>/Author<{'ཚེ་རིང་།'.encode('utf-16').hex()}>>>",
    ]
    for lines in pages:
        drawn = "".join(f"BT 50 {height} Td {_shown(text, size)} ET\n" for height, text, size in lines)
        page = "/Type/Page/Parent 2 0 R/MediaBox[0 0 500 800]/Resources<</Font<</F 3 0 R>>>>"
        objects.append(f"<<{page}{page_entries}/Contents {len(objects) + 2} 0 R>>")
        objects.append(_stream(drawn or "500 0 0 800 0 0 cm BI /W 1 /H 1 /BPC 8 /CS /G ID a EI"))
    content, table = "%PDF-1.4\n", "0000000000 65535 f \n"
    for number, body in enumerate(objects, 1):
        table += f"{len(content):010} 00000 n \n"
        content += f"{number} 0 obj\n{body}\nendobj\n"
    size = len(objects) + 1
    trailer = f"trailer<</Size {size}/Root 1 0 R/Info 5 0 R{trailer}>>"
    return f"{content}xref\n0 {size}\n{table}{trailer}\nstartxref\n{len(content)}\n%%EOF".encode()


def _shown(text, size):
    """What stands between carets is small and raised. A list holds glyphs, each with its distance from the margin."""
    if isinstance(text, list):
        steps = (before + size / 3 - x for (_, before), (_, x) in pairwise([("", -size / 3), *text]))
        glyphs = (f"{1000 * step / size:.0f}<{ord(glyph):04x}>" for step, (glyph, _) in zip(steps, text, strict=True))
        return f"/F {size} Tf [{' '.join(glyphs)}] TJ"
    pieces = [(piece.encode("utf-16-be").hex(), at % 2) for at, piece in enumerate(text.split("^")) if piece]
    return " ".join(f"/F {size * (1 - 0.4 * up)} Tf {4 * up} Ts <{piece}> Tj" for piece, up in pieces)


def _stream(content):
    return f"<</Length {len(content)}>>stream\n{content}\nendstream"
