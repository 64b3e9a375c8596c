"""One small file of each kind, for tests that damage them and as seeds for fuzzing."""

import gzip
import io
import json

import pyarrow as pa
import pyarrow.parquet as pq

from archives import page, warc
from book_files import docx, epub, odt, pdf, rtf, run, tarred, tei, zipped

_TEXT = "ང་བོད་ནས་ཡིན། ཁོ་རེད།"
_ROWS = [{"id": 1, "text": _TEXT, "meta": {"url": "https://example.org/"}}, {"id": 2, "text": f"<p>{_TEXT}</p>"}]
_PAGE = page(f'<p>{_TEXT}<br>10<sup>3</sup><sup><a href="#n">1</a></sup></p><nav>ཀ</nav>', '<meta charset="utf-8">')
_LINES = "\n".join(json.dumps(row, ensure_ascii=False) for row in _ROWS)
pq.write_table(pa.Table.from_pylist(_ROWS), _PARQUET := io.BytesIO())

SAMPLES = {
    name: content if isinstance(content, bytes) else content.encode()
    for name, content in {
        "a.txt": _TEXT,
        "a.jsonl": _LINES,
        "a.jsonl.gz": gzip.compress(_LINES.encode(), mtime=0),
        "a.json": json.dumps({"data": _ROWS}),
        "a.csv": f'id,text\r\n1,"{_TEXT}\n""ཀ"""\r\n2,ཁ\r\n',
        "a.tsv": f'id\ttext\n1\t"{_TEXT}\n2\tཀ\rཁ"\n',
        "a.parquet": _PARQUET.getvalue(),
        "a.html": _PAGE,
        "a.warc": warc(
            [("https://example.org/", "200 OK", {"Content-Encoding": "gzip"}, gzip.compress(_PAGE.encode()))]
        ),
        "a.docx": docx(f"<w:p>{run(_TEXT)}<w:br/>" + run("3", '<w:vertAlign w:val="superscript"/>') + "</w:p>"),
        "a.odt": odt(f'<text:p>{_TEXT}<text:note>ཀ</text:note><text:span text:style-name="up">3</text:span></text:p>'),
        "a.rtf": rtf(rf"{_TEXT}{{\footnote ཀ}}\par\'e9{{\pict\bin2 ab}}{{\super 3}}\cell"),
        "a.epub": epub([f'<p>{_TEXT}</p><aside epub:type="footnote">ཀ</aside>']),
        "a.pdf": pdf([[(700, f"{_TEXT}^1^", 12), (680, _TEXT, 12), (90, "1 ཀ", 9), (30, "7", 12)], []]),
        "a.xml": tei(f"<p>{_TEXT}<lb/><choice><sic>ཀ</sic><corr>ཁ</corr></choice><note>ག</note></p>"),
        "a.md": f"---\ntitle: ཀ\n---\n# ཁ\n**{_TEXT}**[^1] _ག_\n\n[^1]: ང\n",
        "a.tmx": f'<tmx><body><tu><note>a</note><tuv xml:lang="bo"><seg>{_TEXT}<ph>b<sub>ཀ</sub></ph></seg></tuv>'
        '<tuv lang="en"><seg>I</seg></tuv></tu></body></tmx>',
        "a.srt": f"1\n00:00:01,000 --> 00:00:02,000\n<i>{_TEXT}</i>\n",
        "a.zip": zipped({"a.txt": _TEXT, "b.zip": zipped({"c.jsonl": _LINES})}),
        "a.tar": tarred({"དེབ.txt": _TEXT, "b.jsonl": _LINES})[:4096],
    }.items()
}
