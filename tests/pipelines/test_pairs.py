"""Translation pairs, from a file to aligned files. The samples are model-written."""

import gzip
import json
import re

import pytest

from builds import run_build, tsheg
from reading import outcomes, read
from samples import NEWS, made_up, squeezed, write_jsonl
from tsheg.errors import InputError
from tsheg_app.exporting.choice import Choice
from tsheg_app.exporting.export import export_build
from tsheg_schemas.storage.build import Build

FIELDS = {"text_field": "translation.bo", "translation_field": "translation.en"}
LONG = made_up(0, 20)
UNCUT = f"2021-04-09\n\n[1a]{NEWS[1]}\n\n{NEWS[1]}\n\nརྩོམ་སྒྲིག་པ། བཀྲ་ཤིས།"
KEPT = [
    *(("ཇ་ཡོད།", f"There is tea, {number}.") for number in range(12)),
    (LONG, "One reading."),
    (LONG, "Another reading."),
    (UNCUT, "A date, a body twice,\r\nand\u2028an editor."),
    *((made_up(number, 2), f"Line {number}") for number in range(1, 20)),
]


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    folder = tmp_path_factory.mktemp("pairs")
    others = [
        ("ཇ་ཡོད།", " there is  tea, 0."),
        (LONG.rpartition(" ")[0], "One reading."),
        ("ཁ་པར། 13800000001", "Call 13800000001"),
        ("མར་ཡོད།", " "),
    ]
    records = [
        {"url": f"https://a.example/{number}", "translation": {"bo": tibetan, "en": english}}
        for number, (tibetan, english) in enumerate([*KEPT, *others])
    ]
    path = write_jsonl(folder / "a.jsonl", records)
    return run_build([path], folder / "out", ["refine", "tag", "embeddings"], input=FIELDS, learn={"bpe_merges": 40})


def aligned(folder):
    def lines(file):
        return file.read_text("utf-8").splitlines()

    return {
        file.stem: list(zip(lines(file), lines(file.with_suffix(".en")), strict=True)) for file in folder.glob("*.bo")
    }


def test_pairs_are_copies_only_as_pairs_and_lose_nothing_on_one_side(built):
    assert sorted(row["reason"] for row in built.rejected) == ["duplicate", "near_duplicate"]
    found = {(row["text"], row["translation"]) for row in built.documents}
    assert found >= {*KEPT[1:], ("ཁ་པར། <phone>", "Call <phone>"), ("མར་ཡོད།", None)}
    assert len({row["doc_id"] for row in built.documents}) == len(KEPT) + 2


def test_the_files_are_aligned_and_one_tibetan_text_is_in_one_split(built, tmp_path):
    export_build(Build(built.folder), "pairs", Choice(dev=0.3, test=0.3), tmp_path / "a", False)
    splits = aligned(tmp_path / "a")
    assert sorted((squeezed(one), other) for own in splits.values() for one, other in own) == sorted(
        (squeezed(row["text"]), " ".join(row["translation"].split())) for row in built.documents if row["translation"]
    )
    assert sorted(sum(one == "ཇ་ ཡོད །" for one, _ in own) for own in splits.values()) == [0, 0, 12]


def test_bpe_cuts_the_tibetan_side_only(built, tmp_path):
    options = ["--to", "pairs", "--bpe", "--max-tokens", 50, "--where", "translation like 'Line%'", "--test", 0]
    done = tsheg("export", built.folder.parent.parent, *options, "--dev", 0, "--out", tmp_path / "a")
    assert "19 train, 0 dev, 0 test pairs" in done.stdout
    assert all("@@ " in one and other.startswith("Line ") for one, other in aligned(tmp_path / "a")["train"])


def test_a_field_that_no_record_has_is_named(tmp_path):
    (tmp_path / "a.csv").write_text("text,English\nཇ་ཡོད།,There is tea.\n", "utf-8")
    with pytest.raises(InputError, match=r'no "en" field \(it has: text, English\). Pass --translation-field'):
        run_build([tmp_path / "a.csv"], tmp_path / "out", input={"translation_field": "en"})


def tmx(*units, encoding="UTF-8"):
    """Each unit has its segments by language."""
    segments = ("".join(f'<tuv xml:lang="{code}"><seg>{text}</seg></tuv>' for code, text in unit) for unit in units)
    body = "\n".join(
        f'<tu tuid="u{at}"><prop type="x-domain">tea</prop>{each}</tu>' for at, each in enumerate(segments)
    )
    head = f'<?xml version="1.0" encoding="{encoding}"?><!DOCTYPE tmx SYSTEM "tmx14.dtd">'
    return f'{head}<tmx version="1.4"><header srclang="en"/><body>{body}</body></tmx>'


TEA = [("EN-GB", "There is tea."), ("bo_CN", "ཇ་ཡོད།")]


@pytest.mark.parametrize(
    "content",
    [
        tmx(TEA),
        tmx(TEA, encoding="UTF-16").encode("utf-16"),
        tmx(TEA, encoding="UTF-16").encode("utf-8-sig"),
        tmx(TEA).replace("xml:lang", "lang").replace("bo_CN", "bod"),
        "\n" + tmx(TEA).replace("<tmx", '<tmx xmlns="http://www.lisa.org/tmx14"'),
        tmx(TEA).replace("ཇ", '<bpt i="1">&lt;b&gt;</bpt><hi>ཇ</hi><ept i="1">&lt;/b&gt;</ept><ph/><!-- ཀ -->'),
    ],
    ids=range(6),
)
def test_a_translation_memory_as_tools_write_it(content):
    (record,) = read("a.tmx", content)
    assert (record.text, record.translation, record.id) == ("ཇ་ཡོད།", "There is tea.", "u0")
    assert record.fields == {"x-domain": "tea", "translation_language": "en"}


def test_no_segment_of_a_translation_memory_is_lost():
    footnote = [("bo", "ཀ<ph>{\\footnote <sub>ཁ།</sub>}</ph>་ག"), ("en-US", "A")]
    content = tmx(footnote, [("en", "B")], [("bo", "ང")], [("bo", "ཅ"), ("bo", "ཆ"), ("en", "C"), ("en", "D")])
    found = read("a.tmx", content)
    assert [(each.line, getattr(each, "reason", each.text), getattr(each, "translation", None)) for each in found] == [
        (1, "ཀ་ག\n\nཁ།", "A"),
        (2, "no_text", None),
        (3, "ང", None),
        (4, "ཅ", "C"),
        (4, "ཆ", "C"),
    ]
    assert found[-1].fields["other_translations"] == {"en": ["D"]}
    for damaged in (content[:-70], content.replace(">D<", "><<")):
        assert outcomes("a.tmx", damaged) == ["ཀ་ག\n\nཁ།", "no_text", "ང", "unreadable"]


def test_a_choice_of_languages_is_the_users():
    content = tmx(TEA, [*TEA, ("zh-CN", "有茶。"), ("zh-TW", "有茶")], [*TEA, ("de", "Es gibt Tee.")])
    with pytest.raises(InputError, match=r"a\.tmx: .* bo-cn, de, en-gb, zh-cn, zh-tw.* --translation-field"):
        read("a.tmx", content)
    assert [each.translation for each in read("a.tmx", content, translation_field="ZH-tw")] == [None, "有茶", None]
    with pytest.raises(InputError, match=r'no "fr".* bo-cn, de, en-gb'):
        read("a.tmx", content, translation_field="fr")
    with pytest.raises(InputError, match=r"no Tibetan.* de, en"):
        read("a.tmx", tmx([("en", "Tea"), ("de", "Tee")]))


SKIP = ["refine", "tag", "bpe", "embeddings"]


def test_a_translation_memory_needs_no_option_and_its_pairs_are_measured(tmp_path):
    sides = {"ཇ་ཡོད།": "There is tea.", "མར་ཡོད།": "མར་ཡོད།", "ཚྭ་མེད།": "Well, " * 9, "ཆུ་མེད།": "ཆུ is all gone"}
    (tmp_path / "a.tmx").write_text(tmx(*([("bo", one), ("en", other)] for one, other in sides.items())), "utf-8")
    built = run_build([tmp_path / "a.tmx"], tmp_path / "out", SKIP)
    measures = {row["text"]: (row["length_ratio"], row["untranslated_share"]) for row in built.documents}
    assert [measures[text] for text in sides] == [(1.5, 0), (1, 1), (4.5, 0), (2, 0.25)]
    export_build(Build(built.folder), "pairs", Choice(dev=0, test=0), tmp_path / "a", False)
    assert sorted(other for _, other in aligned(tmp_path / "a")["train"]) == sorted(map(str.strip, sides.values()))

    limits = {"max_length_ratio": 3, "max_untranslated_share": 0.5}
    built = run_build([tmp_path / "a.tmx"], tmp_path / "limited", SKIP, quality=limits)
    assert {row["line"]: row["reason"] for row in built.rejected} == {2: "untranslated", 3: "length_ratio"}


def two_files(folder, tibetan, english):
    (folder / "train.bo").write_bytes(tibetan.encode("utf-16"))
    (folder / "train.en.gz").write_bytes(gzip.compress(english.encode()))
    return [folder / "train.en.gz", folder / "train.bo"]


def test_two_files_are_aligned_by_line_and_an_edit_to_either_is_seen(tmp_path):
    for last in ("No salt.", "No salt at all."):
        files = two_files(tmp_path, "ཇ་ཡོད།\r\n\r\nམར་ཡོད།\r\n\r\nཚྭ་མེད།\r\n\r\n", f"Tea\ris\u2028here.\nA\n\n\n{last}")
        built = run_build(files, tmp_path / "out", SKIP, input={"aligned": True}, publish={"max_lost_share": 1})
        assert sorted((row["line"], row["text"], row["translation"]) for row in built.documents) == [
            (1, "ཇ་ཡོད།", "Tea is\u2028here."),
            (3, "མར་ཡོད།", None),
            (5, "ཚྭ་མེད།", last),
        ]
    assert [(row["line"], row["source"]) for row in built.rejected] == [(2, str(files[1]))]
    assert json.loads(built.documents[0]["metadata"]) == {"translation_language": "en"}


def test_files_of_unequal_length_are_an_error(tmp_path):
    files = two_files(tmp_path, "ཇ་ཡོད།\n" * 1200, "Tea.\n" * 1199)
    done = tsheg("build", *files, "--aligned", "--out", tmp_path / "out")
    assert re.search(r"train\.bo has 1,200 lines and .*train\.en\.gz has 1,199", done.stderr)
    with pytest.raises(InputError, match="two files"):
        run_build(files[:1], tmp_path / "out", input={"aligned": True})
