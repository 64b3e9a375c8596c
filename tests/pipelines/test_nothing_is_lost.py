"""Every syllable that a record shows its reader is in its text or in its cuts, by a second, independent extraction."""

import csv
import gzip
import io
import json
import random
import re
import tarfile
import zipfile
from html.parser import HTMLParser
from xml.etree import ElementTree

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from warcio.archiveiterator import ArchiveIterator

from archives import page, warc, wet
from book_files import tarred, zipped
from cleaned import MODELS
from reading import read
from tsheg_pipelines.clean.documents import clean
from tsheg_pipelines.read.batches import record_row
from tsheg_schemas.settings import CleanSettings
from tsheg_schemas.tables import RECORDS

SEEDS = 40
SYLLABLES = "བོད ཀྱི ལོ རྒྱུས སློབ གྲྭ ཆེན པོ རེད ཡིན རི ཆུ མཚོ ནགས ཚལ དཔེ དེབ ཁང པ གངས".split()
SECRET = "གསང"  # only ever hidden
TAGS = (
    "div div div section article main nav footer aside header blockquote center pre noscript details figure span b "
    "sup rt svg object".split()
)
ATTRIBUTES = ["", "", "", ' class="menu"', ' class="widget comment"', ' role="navigation"', ' id="footer"']


def words(chance):
    return "་".join(chance.choices(SYLLABLES, k=chance.choice([1, 2, 3, 9, 30]))) + chance.choice(["་", "། ", "།\n"])


def markup(chance, depth=0):
    def part():
        match chance.randrange(12 if depth < 4 else 7):
            case 0 | 1:
                return words(chance)
            case 2:
                return f"<p>{chance.choice(['', '© '])}{words(chance)}<br>{words(chance)}</p>"
            case 3:
                return "<ul>" + "".join(f'<li><a href="/">{words(chance)}</a></li>' for _ in range(3)) + "</ul>"
            case 4:
                return chance.choice(['<a href="#a">{}</a>', "<button>{}</button>", "<h2>{}</h2>"]).format(
                    words(chance)
                )
            case 5:
                forms = [
                    "<select><option>{}</option></select>",
                    "<textarea>{}</textarea>",
                    "<table><td>{}</td></table>",
                ]
                return chance.choice(forms).format(words(chance))
            case 6:
                forms = ["<script>{}</script>", "<!--{}-->", "<i hidden>{}</i>", '<div style="display:none">{}</div>']
                return chance.choice(forms).format(f"{SECRET}་")
        tag = chance.choice(TAGS)
        inner = words(chance) if tag in ("svg", "rt") else markup(chance, depth + 1)
        return f"<{tag}{chance.choice(ATTRIBUTES)}>{inner}</{tag}>"

    return "".join(part() for _ in range(chance.randint(1, 5)))


def shown(html):
    """By the standard library's parser."""
    parser, texts = HTMLParser(), []
    parser.handle_data = texts.append
    parser.feed(re.sub("<title>.*?</title>", "", html))
    parser.close()
    return "".join(texts).replace(f"{SECRET}་", "")


def field(chance):
    return chance.choice([words(chance) + words(chance), page(markup(chance)), f"<p></p>{markup(chance)}"])


def lines(chance):
    return json.dumps({"text": chance.choice([field(chance), [words(chance) for _ in range(6)]])})


def table(chance, separator):
    csv.writer(out := io.StringIO(), delimiter=separator).writerows([("id", "text"), (1, field(chance))])
    return out.getvalue()


def parquet(chance):
    pq.write_table(pa.table({"text": [field(chance)]}), out := io.BytesIO())
    return out.getvalue()


def tmx(chance):
    segment = f"{words(chance)}<bpt>a</bpt><hi>{words(chance)}</hi><ph>b<sub>{words(chance)}</sub></ph>"
    return f'<tmx><tu><tuv xml:lang="bo"><seg>{segment}</seg></tuv><tuv xml:lang="en"><seg>A</seg></tuv></tu></tmx>'


def json_text(content):
    return "".join(json.loads(content)["text"])


def cell(content, separator):
    return next(csv.DictReader(io.StringIO(content, newline=""), delimiter=separator))["text"]


def payloads(content):
    return "".join(record.content_stream().read().decode() for record in ArchiveIterator(io.BytesIO(content)))


def member(content):
    with tarfile.open(fileobj=io.BytesIO(content)) as archive:
        return archive.extractfile("a.html").read().decode()


# For each kind of file: how to write one, and how another library reads it.
KINDS = {
    "a.txt": (lambda chance: shown(markup(chance)), str),
    "a.html": (lambda chance: page(markup(chance)), str),
    "a.warc": (lambda chance: warc([("https://a.example/", "200 OK", {}, page(markup(chance)).encode())]), payloads),
    "a.wet.gz": (lambda chance: wet({"https://a.example/": shown(markup(chance))}), payloads),
    "a.jsonl": (lines, json_text),
    "a.json.gz": (lambda chance: gzip.compress(lines(chance).encode()), lambda each: json_text(gzip.decompress(each))),
    "a.csv": (lambda chance: table(chance, ","), lambda content: cell(content, ",")),
    "a.tsv": (lambda chance: table(chance, "\t"), lambda content: cell(content, "\t")),
    "a.parquet": (parquet, lambda content: pq.read_table(io.BytesIO(content))["text"][0].as_py()),
    "a.tmx": (tmx, lambda content: "".join(ElementTree.fromstring(content).itertext())),
    "a.tar": (lambda chance: tarred({"a.html": page(markup(chance))}), member),
    "a.zip": (
        lambda chance: zipped({"a.html": page(markup(chance))}),
        lambda content: zipfile.ZipFile(io.BytesIO(content)).read("a.html").decode(),
    ),
}


def syllables(text):
    return re.findall("[\u0f40-\u0fbc]+", text)


def restored(text, cuts):
    for start, cut in reversed(cuts):
        text = text[:start] + (cut or "") + text[start:]
    return text


@pytest.mark.parametrize("name", KINDS)
def test_the_text_and_its_cuts_give_back_all_that_was_shown_in_its_order(name):
    write, extract = KINDS[name]
    files = [write(random.Random(seed)) for seed in range(SEEDS)]
    wanted = [syllables(shown(extract(content))) for content in files]
    records = [record for content in files for record in read(name, content)]
    assert [syllables(restored(each.text, [(cut.start, cut.text) for cut in each.cuts])) for each in records] == wanted

    rows = pa.Table.from_pylist([record_row(each, name) | {"line": at} for at, each in enumerate(records)], RECORDS)
    documents = clean(rows, CleanSettings(), MODELS).documents.to_pylist()
    assert len(documents) > SEEDS / 2
    for document in documents:
        cuts = [(cut["start"], cut["text"]) for cut in document["removed"]]
        assert syllables(restored(document["text"], cuts)) == wanted[document["line"]]
