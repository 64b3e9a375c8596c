"""Furniture, the quality columns and their limits. The samples are model-written."""

import random

import pytest
from pydantic import ValidationError

import tsheg
from builds import run_build
from cleaned import cleaned, prints_of
from samples import NEWS, ROOT, TALE, write_jsonl
from tsheg.errors import BundleError
from tsheg.fluency import fluency_of, train_fluency
from tsheg.text.atoms import atoms_of
from tsheg.text.codepoints import from_strings
from tsheg_schemas.settings import CleanSettings

PAGE = {"url": "https://news.example.org/1"}
BODY = "\n\n".join(NEWS[:4])
MENU = "གཙོ་ངོས།\nགསར་འགྱུར།\nརིག་གནས།\nཔར་རིས།\nང་ཚོའི་སྐོར།\nདཔེ་མཛོད།"


def shuffled(text):
    syllables = text.split("་")
    return "་".join(random.Random(0).sample(syllables, len(syllables)))


@pytest.mark.parametrize(
    "lines",
    [
        *("2021-04-09", "༢༠༢༡ལོའི་ཟླ་༤ཚེས་༩ཉིན།", "April 9, 2021", "སྤེལ་དུས། 2021-04-09 12:30:05", "ཀློག་གྲངས། 1,234"),
        *("དུས་ཚོད། 2021-04-09 ཡོང་ཁུངས། ཉིན་རེའི་ཚགས་པར། ལྟ་ཐེངས། ༡༢", "发布时间：2021年4月9日 浏览次数：17", "52 views"),
        *("མཉམ་སྤྱོད།", "Share on Facebook | Twitter", "分享到：\n微信\n新浪微博", "Facebook Twitter", "དཔྱད་མཆན (0)"),
    ],
)
def test_furniture_goes_from_a_web_page_and_is_recorded(lines):
    for text in (f"ཁ་བྱང་།\n\n{lines}\n\n{BODY}", f"ཁ་བྱང་།\n\n{BODY}\n\n{lines}\n\n3 views"):
        row = cleaned(text, fields=PAGE)
        assert row["text"] == f"ཁ་བྱང་།\n\n{BODY}"
        cut = lines + "\n3 views" * text.endswith("3 views")
        assert [(each["kind"], each["text"].strip()) for each in row["removed"]] == [
            ("furniture", line) for line in cut.split("\n")
        ]
        assert cleaned(text)["text"] == cleaned(text, fields=PAGE, strip_furniture=False)["text"] == text


@pytest.mark.parametrize(
    "text",
    [
        f"2021-04-09\n\n{NEWS[0]}\n\n2021-04-10\n\n{NEWS[1]}",
        f"{BODY}\n\n2021-04-09\n\nམཉམ་སྤྱོད།\n\n{TALE[:40]}།\n\nཀ།\n\nཁ།",
        f"{BODY}\n\nསློབ་གྲྭ་ནས།\n\n2021ལོའི་ཟླ10ཚེས12ཉིན།",
        f"ཚོགས་འདུ།\n\nདུས་ཚོད། 2021-04-09 10:00\n\nས་ཆ། སློབ་གྲྭ།\n\n{NEWS[0]}",
        f"༢༠༢༡ལོའི་ཟླ་༤ཚེས་༩ཉིན་ཆར་པ་བབས་སོང་།\n\n{NEWS[0]}\n\nཀློག་གྲངས་ 1234 ལྷག་བྱུང་སོང་།\n\n1959\n\nFacebook",
    ],
    ids=["diary", "among paragraphs", "signature", "event", "sentences"],
)
def test_the_writers_own_dates_and_words_stay(text):
    assert cleaned(text, fields=PAGE)["text"] == text


@pytest.mark.parametrize(
    ("text", "column", "value"),
    [
        ("སློབ་གྲྭའི་དགེ་རྒན་ཟྐིཁ་རེད། 12 abc", "known_share", 3 / 4),
        ("ཨོཾ་བཛྲ་སཏྭ་ཧཱུྃ། ལྷ་ཡི་བསྒྲུབས་གྲྭ་ལུཊ་ཕྱྭ།", "sanskrit_share", 4 / 10),
        ("ཁ་བྱང་།\n\nཆར་པ་བབས་ནས། ཞིང་པ་དགའ་པོ་བྱུང་། རྒྱལ་པོ་གཤེགས་སོ། །\n\nགཙོ་ངོས།", "finished_share", 2 / 4),
        ("ཇ་ 1 ཡོད།\n\n***\n\nཇ་ 2 ཡོད།\n\n***\n\nཇ་ 1 ཡོད\n\nམར་ཡོད།", "repeated_line_share", 1 / 4),
    ],
)
def test_each_share_counts_what_it_says(text, column, value):
    assert prints_of([{"text": NEWS[0]}, {"text": text}])[column][1].as_py() == pytest.approx(value)


def test_a_long_document_is_measured_from_its_start_to_its_end():
    text = "ཁོ་འགྲོ་གི་རེད། " * 4000 + "ཨོཾ་བཛྲ་སཏྭ་ཧཱུྃ། " * 1000
    assert prints_of([{"text": text}, {"text": "ཨོཾ།"}])["sanskrit_share"].to_pylist() == pytest.approx(
        [0.2, 1], abs=0.01
    )


def test_fluency_parts_prose_from_shuffled_misread_and_menu_text():
    real = [*NEWS, TALE]
    misread = [text.translate(str.maketrans("ངདཔབ", "དངབཔ")) for text in real]
    scores = prints_of([{"text": text} for text in [*real, *map(shuffled, real), *misread, MENU]])["fluency"]
    assert min(scores[: len(real)].to_pylist()) > max(scores[len(real) :].to_pylist())


def test_a_model_learns_the_order_of_its_own_text():
    model = train_fluency([[TALE], [TALE]])
    own, mixed, other = fluency_of(atoms_of(from_strings([TALE, shuffled(TALE), NEWS[0]])), model)
    assert own > 0.85 > 0.7 > mixed > other


@pytest.mark.parametrize(
    ("limit", "text", "reason"),
    [
        ({"min_syllables": 20}, "ཇ་ཡོད།", "few_syllables"),
        ({"min_known_share": 0.8}, "ཟྐིཁ་པྒོཅ་རེད།", "unknown_words"),
        ({"max_sanskrit_share": 0.5}, "ཨོཾ་བཛྲ་སཏྭ་ཧཱུྃ།", "sanskrit"),
        ({"min_finished_share": 0.5}, MENU, "unfinished"),
        ({"max_repeated_line_share": 0.3}, "ཇ་ཡོད།\nཇ་ཡོད།", "repeated_lines"),
        ({"min_fluency": 0.42}, shuffled(NEWS[1]), "not_fluent"),
    ],
)
def test_a_measure_rejects_only_when_a_setting_asks(limit, text, reason):
    records = [{"text": NEWS[0]}, {"text": text}]
    assert prints_of(records)["reason"].to_pylist() == [None, None]
    assert prints_of(records, **limit)["reason"].to_pylist() == [None, reason]


def test_a_bundle_of_the_first_release_gives_no_fluency_and_cannot_filter_by_it():
    models = tsheg.Annotator(ROOT / "tests" / "fixtures" / "format-1" / "bundle").models
    assert prints_of([{"text": NEWS[0]}], models=models)["fluency"].to_pylist() == [None]
    with pytest.raises(BundleError, match="no fluency model"):
        prints_of([{"text": NEWS[0]}], models=models, min_fluency=0.4)


def test_a_build_blocks_sites_and_obeys_limits(tmp_path):
    urls = ["https://WWW.spam.example/1", "http://m.spam.example:8080/2", "https://notspam.example/3", None]
    records = [*({"url": url, "text": text} for url, text in zip(urls, NEWS, strict=False)), {"text": MENU}]
    settings = {"clean": {"blocked_sites": [" https://www.Spam.example/ "]}, "quality": {"min_fluency": 0.42}}
    built = run_build([write_jsonl(tmp_path / "a.jsonl", records)], tmp_path / "out", **settings)
    assert [row["reason"] for row in built.rejected] == ["blocked_site", "blocked_site", "not_fluent"]
    assert [row["fluency"] > 0.42 for row in built.documents] == [True, True]
    plot = (built.folder / "report.html").read_text().partition('id="fluency"')[2].partition("</section>")[0]
    lowest = min(built.documents, key=lambda row: row["fluency"])
    assert plot.index("<rect") < plot.index(f"Lowest: {lowest['fluency']:.2f}") < plot.index(lowest["text"][:50])
    with pytest.raises(ValidationError, match="not a whole site"):
        CleanSettings(blocked_sites=["example.org/forum"])
