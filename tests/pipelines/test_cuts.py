"""Every syllable of a kept record is in its text, or in `removed` with its place. The samples are model-written."""

import json
import random
import re
import unicodedata

import pyarrow as pa
import pytest
from typer.testing import CliRunner

from builds import run_build
from cleaned import MODELS, cleaned
from samples import made_up, write_jsonl
from tsheg_app.build.summary import of_build
from tsheg_app.cli import app
from tsheg_pipelines.clean.documents import clean
from tsheg_pipelines.clean.footers import footer_cuts, without_footers
from tsheg_pipelines.clean.shares import cut_counts, cut_totals
from tsheg_pipelines.read.batches import record_row
from tsheg_pipelines.read.records import Cut, Record
from tsheg_pipelines.read.wylie import record_from_wylie
from tsheg_schemas.manifest import Manifest
from tsheg_schemas.settings import CleanSettings
from tsheg_schemas.storage.store import Shard
from tsheg_schemas.tables import DOCUMENTS, RECORDS

PAGE = {"url": "https://news.example/1"}
BYLINE = "རྩོམ་སྒྲིག་པ། བཀྲ་ཤིས་དོན་གྲུབ།"


def final(records):
    rows = pa.Table.from_pylist([record_row(record, "a") for record in records], RECORDS)
    documents, tails, _ = clean(rows, CleanSettings(), MODELS, "modern")
    return without_footers(documents, footer_cuts(tails, 8)).to_pylist()


def restored(text, cuts):
    for cut in reversed(cuts):
        text = text[: cut["start"]] + (cut["text"] or "") + text[cut["start"] :]
    return text


def visible(text):
    """All but white space, invisible signs, padding and contacts."""
    text = re.sub(r"<phone>|<email>|0891-6321234|bu@example\.org|[\s\u200b\ufeff]", "", text)
    return re.sub("་+", "་", unicodedata.normalize("NFC", text).replace("༌", "་"))


def untidy(rng):
    """A record with some of everything that cleaning cuts or rewrites."""
    noise = ["\u200b", "  ", "\xa0", "གྷ\u0f73༌", "\u0f43་", "e\u0301 ", "\u1112\u1161\u11ab ", "(ཡོད,ཡིན)", "[ཡོད་]", "#"]
    noise += [" ཁ་པར། 0891-6321234། ", " bu@example.org ", "<qཡོད། q>", "་་་\n"]
    lines = []
    for _ in range(rng.randint(1, 9)):
        syllables = re.findall("[^་]+་?", made_up(rng.random(), rng.randint(1, 4)))
        lines.append("".join(each + rng.choice(noise) * (rng.random() < 0.08) for each in syllables))
    lines *= rng.choice([1, 1, 3])
    mark = rng.choice(["", "[{0}a.1]", "\n[{0}b]\n\n", "@{0:03}A ༄༅། །", "\n-- page {0} --\n", "{0} "])
    lines = [mark.format(number) + line for number, line in enumerate(lines, 1)]
    for extra in rng.sample(["ཀློག་གྲངས། 12", "2021-04-09", "Share on Facebook"], rng.randint(0, 2)):
        lines.insert(rng.randint(0, len(lines)), extra)
    text = rng.choice(["\n", "\r\n", "\n\n\n", " "]).join([*lines, BYLINE * rng.randint(0, 1)])
    places = [0, len(text), *(found.end() for found in re.finditer("(?<=[ཀ-ྼ])་(?=[ཀ-ཬ])", text))]
    cuts = [Cut("boilerplate", place, f"ཟུར་{place}།", 6) for place in sorted(rng.sample(places, rng.randint(0, 2)))]
    return Record(1, text, fields=PAGE if rng.random() < 0.7 else {}, cuts=cuts)


@pytest.mark.parametrize("seed", range(4))
def test_putting_the_cuts_back_gives_the_record(seed):
    rng = random.Random(seed)
    records = [untidy(rng) for _ in range(100)]
    for number, record in enumerate(records):
        record.line = number
    rows = final(records)
    assert len(rows) > 90
    for row in rows:
        record, starts = records[row["line"]], [cut["start"] for cut in row["removed"]]
        shown = restored(record.text, [{"start": cut.start, "text": cut.text} for cut in record.cuts])
        assert starts == sorted(starts)
        assert all(0 <= start <= len(row["text"]) for start in starts)
        assert visible(restored(row["text"], row["removed"])) == visible(shown)
    kinds = {cut["kind"] for row in rows for cut in row["removed"]}
    assert kinds == {"marker", "furniture", "repeat", "footer", "email", "phone", "boilerplate"}


def test_each_mark_has_its_label_and_the_place_where_its_page_starts():
    pages = [made_up(number, 4) for number in range(3)]
    row = cleaned(f"[7a]\r\n{pages[0]}\r\n\r\n[7b.1]  {pages[1]}\r\n[8a.1]{pages[2]}")
    assert [(cut["label"], cut["text"]) for cut in row["removed"]] == [
        ("7a", "[7a]"),
        ("7b", "[7b.1]"),
        ("8a", "[8a.1]"),
    ]
    assert [cut["start"] for cut in row["removed"]] == [row["text"].index(page) for page in pages]


def test_contacts_and_hidden_text_are_only_counted_even_inside_other_cuts():
    body = made_up(0, 3)
    cuts = [Cut("hidden", 0, "གསང་བ", 5), Cut("boilerplate", 0, "Tel: 0891-6321234, bu@example.org", 33)]
    (row,) = final([Record(1, f"{body} bu@example.org", cuts=cuts)])
    assert [(cut["kind"], cut["start"], cut["text"], cut["count"]) for cut in row["removed"]] == [
        ("hidden", 0, None, 5),
        ("boilerplate", 0, "Tel: <phone>, <email>", 33),
        ("email", len(body) + 1, None, 1),
    ]


def test_a_long_cut_is_whole():
    body = made_up(0, 60)
    (cut,) = cleaned(f"{body}\n\n{body}", "modern")["removed"]
    assert (cut["start"], cut["text"].strip()) == (len(body), body)
    assert len(body) > 1000


def test_a_reader_s_cuts_keep_their_places_in_wylie():
    cuts = [Cut("boilerplate", 0, "dkar chag", 9), Cut("marker", 10, "[2a]", 4, "2a"), Cut("hidden", 12, None, 3)]
    (row,) = final([record_from_wylie(Record(1, "bkra shis bde legs/", cuts=cuts))])
    assert row["text"] == "བཀྲ་ཤིས་བདེ་ལེགས།"
    assert [(cut["start"], cut["text"]) for cut in row["removed"]] == [(0, "དཀར་ཆག"), (8, "[2a]"), (8, None)]


def test_the_manifest_and_the_summary_give_the_share_that_was_cut_and_forget_recounts_it(tmp_path):
    bodies, out = [made_up(number, 3) for number in range(3)], tmp_path / "out"
    records = [
        {"url": "https://a.example/1", "text": f"{bodies[0]}\n{BYLINE}"},
        {"url": "https://b.example/1", "text": f"ཀློག་གྲངས། 12\n{bodies[1]}"},
        {"url": "https://b.example/2", "text": bodies[2]},
    ]
    first, second, third = (len(re.findall("[ཀ-ྼ]+", record["text"])) for record in records)
    skip = ["refine", "tag", "bpe", "embeddings"]
    manifest = run_build([write_jsonl(tmp_path / "a.jsonl", records)], out, skip=skip).manifest
    assert manifest["syllables_read"] == first + second + third
    assert manifest["syllables_cut"] == {"footer": 7, "furniture": 2}
    sites = {"a.example": {"read": first, "cut": 7}, "b.example": {"read": second + third, "cut": 2}}
    assert manifest["cut_by_site"] == sites
    summary = "\n".join(of_build(Manifest(**manifest), out, True))
    assert f"9 syllables, {9 / (first + second + third):.2%}" in summary
    assert f"{7 / first:.2%} of a.example" in summary

    CliRunner().invoke(app, ["forget", str(out), "--url", "https://a.example/1", "--yes"], catch_exceptions=False)
    revised = json.loads((out / "current" / "manifest.json").read_text())
    assert (revised["syllables_read"], revised["syllables_cut"]) == (second + third, {"furniture": 2})
    assert list(revised["cut_by_site"]) == ["b.example"]


def test_a_corpus_of_very_many_sites_has_only_the_largest_counted():
    cut = [{"kind": "footer", "text": "ཀ་ཁ།"}]
    rows = [{"site": f"{number}.example", "syllable_count": number, "removed": cut} for number in range(500)]
    counts = cut_counts(pa.Table.from_pylist(rows, DOCUMENTS))
    totals = cut_totals([Shard(counts=counts)])
    assert (len(counts["read_by_site"]), len(totals["cut_by_site"])) == (100, 50)
    assert totals["syllables_cut"] == {"footer": 1000}
