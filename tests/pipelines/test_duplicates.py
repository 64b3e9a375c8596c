import random
import re

import numpy as np
import pytest

import tsheg
from archives import page, warc
from builds import run_build
from cleaned import prints_of
from samples import NEWS, made_up, write_jsonl
from tsheg.errors import InputError
from tsheg.text.atoms import atoms_of
from tsheg.text.codepoints import from_strings
from tsheg_pipelines.dedup.overlap import passages, read_held_out
from tsheg_pipelines.dedup.sketches import jaccard, sketches_of
from tsheg_pipelines.dedup.survivors import near_twins
from tsheg_schemas.settings import InputSettings


def exact_jaccard(*texts):
    one, other = (
        {tuple(words[at : at + 5]) for at in range(len(words) - 4)}
        for words in (re.findall("[ཀ-\u0fbc]+", text) for text in texts)
    )
    return len(one & other) / len(one | other)


def edited(text, edits, seed):
    chance, syllables = random.Random(seed), text.split("་")
    for at in chance.sample(range(len(syllables)), edits):
        syllables[at] = "ཛྙཱ"
    return "་".join(syllables)


@pytest.mark.parametrize(("sentences", "error"), [(30, 1e-9), (2000, 0.03)])
def test_the_sample_gives_the_jaccard(sentences, error):
    texts = [made_up(0, sentences), edited(made_up(0, sentences), sentences // 4, 0)]
    samples = [
        np.array(sample, np.uint32) for sample in sketches_of(atoms_of(from_strings(texts)))["sample"].to_pylist()
    ]
    assert (whole := jaccard(*samples, 0.0)) == pytest.approx(exact_jaccard(*texts), abs=error)
    assert (jaccard(*samples, whole), jaccard(*samples, 0.99)) == (whole, 0)


def test_near_duplicates_go_and_none_goes_through_a_chain(tmp_path):
    texts = {}
    for family in range(25):
        text = made_up(family, 40)
        for step in range(5):
            texts[f"{family}-{step}"] = text
            text = edited(text, 1 + family % 7, f"{family}-{step}")
    records = [{"id": name, "text": text} for name, text in texts.items()]
    built = run_build([write_jsonl(tmp_path / "a.jsonl", records)], tmp_path / "out", shard_megabytes=0.05)
    kept = {row["doc_id"]: row["text"] for row in built.documents}
    assert {row["reason"] for row in built.rejected} == {"near_duplicate"}
    assert min(exact_jaccard(texts[row["source_id"]], kept[row["detail"]]) for row in built.rejected) >= 0.8
    assert max(exact_jaccard(one, other) for one in kept.values() for other in kept.values() if one < other) < 0.85
    assert len(kept) > 25


def test_the_longer_twin_is_kept_and_every_copy_names_it(tmp_path):
    short, long = made_up(0, 30), made_up(0, 31)
    records = [{"id": 1, "text": short}, {"id": 2, "text": short}, {"id": 3, "text": long}]
    built = run_build([write_jsonl(tmp_path / "a.jsonl", records)], tmp_path / "out")
    assert [row["text"] for row in built.documents] == [long]
    assert [row["detail"] for row in built.rejected] == [built.documents[0]["doc_id"]] * 2


def test_what_overlaps_a_test_set_is_dropped(tmp_path):
    texts = [made_up(number) for number in range(4)]
    corpus = write_jsonl(tmp_path / "a.jsonl", [{"id": number, "text": text} for number, text in enumerate(texts)])
    (tmp_path / "test.txt").write_text(f"ཡོད།\r\n{texts[0].split()[3]}\r\n{NEWS[1]}", "utf-16")
    write_jsonl(tmp_path / "test.jsonl", [{"text": NEWS[2][:50] + "་" + texts[1][30:160].replace("། ", "་")}])
    built = run_build([corpus], tmp_path / "out", exclude=[f"{tmp_path}/test.*"])
    assert [(row["source_id"], row["reason"]) for row in built.rejected] == [("0", "excluded"), ("1", "excluded")]
    assert [row["detail"].split("/")[-1] for row in built.rejected] == ["test.txt, line 2", "test.jsonl, line 1"]
    (tmp_path / "test.jsonl").write_text("broken\n")
    with pytest.raises(InputError, match=r"test\.jsonl, line 1"):
        run_build([corpus], tmp_path / "out", exclude=[f"{tmp_path}/test.*"])


@pytest.mark.parametrize(
    ("one", "other", "alike"),
    [
        ("ཤ 64། མར 76། ཇ 84། ཚྭ 6།", "ཤ 47། མར 16། ཇ 88། ཚྭ 6།", False),
        ("ཤ 64། མར 76། ཇ 84།", "ཤ 76། མར 84། ཇ 64།", False),
        ("Good morning, how are you?", "Where does this road lead?", False),
        ("今天天气很好。", "这条路通向市场。", False),
        ("ཤ 64། མར 76། ཇ 84། Good Morning", "ཤ ༦༤། མར ༧༦། ཇ ༨༤། good morning", True),
        ("2021-04-09 12:30 ལྟ་མཁན 17", "2022-05-10 08:15 ལྟ་མཁན 2051", True),
    ],
)
def test_figures_and_foreign_words_tell_documents_apart_and_counters_do_not(one, other, alike):
    prints = prints_of([{"text": f"{made_up(0, 40)} {each}"} for each in (one, other)])
    assert near_twins(prints, np.arange(2), 0.8)[0].tolist() == [0, 0 if alike else 1]


SENTENCE = "ཁོས་ནམ་མཁའི་མཐར་ས་ཆ་གསར་པའི་ལམ་དུ་འགྲོའོ།"


@pytest.mark.parametrize(
    "written",
    [
        "ཁོ ས་ ནམ་མཁ འི་ མཐ ར་ ས་ཆ་ གསར་པ འི་ ལམ་ དུ་ འགྲོ འོ །",
        "ཁོ -ས ནམ་མཁའ -འི མཐའ -ར ས་ཆ གསར་པ -འི ལམ དུ འགྲོ -འོ",
        "ཁོ/PRON ས/ADP ནམ་མཁ/NOUN འི/ADP མཐར/ADV ས་ཆ/NOUN གསར་པ/ADJ འི/ADP ལམ/NOUN དུ/ADP འགྲོ/VERB འོ/PART",
        "ཁོས ནམ@@ མཁའི མཐར ས_ཆ གསར@@ པའི ལམ དུ འགྲོའོ",
        "\n".join(f"{token}\tn" for token in "ཁོ ས་ ནམ་མཁ འི་ མཐར་ ས་ཆ་ གསར་པ འི་ ལམ་ དུ་ འགྲོ འོ །".split()),
    ],
    ids=["tokens", "nanhai", "tagged", "bpe", "vertical"],
)
def test_a_tokenised_test_set_is_excluded_and_its_line_is_named(tmp_path, written):
    (tmp_path / "test.txt").write_text(f"{made_up(5, 1)}\n\n{written}\n\n{made_up(6, 1)}", "utf-8")
    known = passages(read_held_out([str(tmp_path / "test.txt")], InputSettings()))
    texts = [f"{made_up(0)} {each} {made_up(1)}" for each in (SENTENCE, SENTENCE.replace("ལམ", "ལུང"))]
    details = prints_of([{"text": text} for text in texts], known)["detail"].to_pylist()
    assert details == [f"it overlaps {tmp_path / 'test.txt'}, line 3", None]


def test_every_sentence_that_tsheg_tokenised_is_excluded(tmp_path):
    sentences = [each for text in NEWS for each in tsheg.annotate(text).sentences if each.text.count("་") > 8]
    write_jsonl(tmp_path / "test.jsonl", [{"text": " ".join(t.text for t in each.tokens)} for each in sentences])
    known = passages(read_held_out([str(tmp_path / "test.jsonl")], InputSettings()))
    assert set(prints_of([{"text": each.text} for each in sentences], known)["reason"].to_pylist()) == {"excluded"}


def test_fingerprints_and_test_sets_read_through_spellings(tmp_path):
    plain = "མི་རྣམས་ཀྱིས་རི་དྭགས་མཐོང་ནས་དགའ་བར་གྱུར་ཅིང་ཕོ་བྲང་དུ་གཤེགས་སོ། །"
    old = "མྱི་རྣམས༵་ཀྱྀས་རི་དགས་མཐ ོང་ནས་དགའ་བར་གྱུརད་ཅིང་ཕོ་བྲང་དུ་གཤེགསོ། །"
    (tmp_path / "test.txt").write_text(f"མྱི་མྱི་མྱི།\n{old}", "utf-8")
    known = passages(read_held_out([str(tmp_path / "test.txt")], InputSettings()))
    first, second = prints_of([{"text": plain}, {"text": old}], known).to_pylist()
    assert first["sample"] == second["sample"]
    assert first["detail"].endswith("test.txt, line 2")
    assert second["length"] == len(old)


@pytest.mark.parametrize(
    ("first", "corrected", "kept"),
    [
        ({"url": "https://a.org/1", "date": "2026-03-01"}, {"url": "https://a.org/1", "date": "2026-03-02"}, 2),
        ({"id": 7, "date": "9 March 2026"}, {"id": 7, "date": "10 March 2026"}, 2),
        ({"id": 7, "date": "2026-03-01T12:00+08:00"}, {"id": 7, "date": "2026-03-01T09:00Z"}, 2),
        ({"url": "http://a.org/1?utm_source=x", "date": "2026-03-01"}, {"url": "https://www.a.org/1/", "ts": 18e8}, 2),
        ({"id": 7, "date": "2026-03-01"}, {"id": 7, "date": "2026-03-01", "meta": {"Updated_At": "3 May 2026"}}, 2),
        ({"id": 7, "date": "2026-03-02"}, {"id": 7, "date": "2026-03-01"}, 1),
        ({"id": 7}, {"id": 7, "date": "2026-03-02"}, 1),
        ({"id": 7, "date": "2026"}, {"id": 7, "date": "2026-03-02"}, 1),
        ({"url": "https://a.org/1", "date": "2026-03-01"}, {"url": "https://a.org/2", "date": "2026-03-02"}, 1),
    ],
    ids=["url", "id", "hours", "respelt url", "updated", "longer is later", "one undated", "only a year", "two pages"],
)
def test_of_two_dated_versions_of_a_page_the_later_is_kept_though_it_is_shorter(tmp_path, first, corrected, kept):
    records = [first | {"text": made_up(0, 30)}, corrected | {"text": made_up(0, 29)}]
    built = run_build([write_jsonl(tmp_path / "a.jsonl", records)], tmp_path / "out")
    assert [row["line"] for row in built.documents] == [kept]
    assert [(row["reason"], row["detail"]) for row in built.rejected] == [
        ("near_duplicate", built.documents[0]["doc_id"])
    ]


@pytest.mark.parametrize("shard_megabytes", [16, 0.005])
def test_the_last_version_is_kept_among_copies_and_edits_that_were_undone(tmp_path, shard_megabytes):
    lengths = {"2026-03-02": 30, "2026-03-04": 29, "10 March 2026": 28, "2026-03-03": 28}
    records = [{"url": "https://a.org/1", "date": date, "text": made_up(0, size)} for date, size in lengths.items()]
    path = write_jsonl(tmp_path / "a.jsonl", [*records, {"text": made_up(0, 30)}, {"text": made_up(0, 28)}])
    built = run_build([path], tmp_path / "out", shard_megabytes=shard_megabytes)
    assert [row["date"] for row in built.documents] == ["10 March 2026"]


def test_of_two_captures_of_an_article_the_later_is_kept(tmp_path):
    def captured(sentences, day):
        body = page(f"<p>{made_up(0, sentences)}</p>", '<meta name="date" content="2026-03-01">').encode()
        return warc([("https://a.org/1", "200 OK", {"Content-Type": "text/html"}, body)], date=f"{day}T00:00:00Z")

    (tmp_path / "a.warc").write_bytes(captured(30, "2026-03-02") + captured(29, "2026-04-02"))
    (kept,) = run_build([tmp_path / "a.warc"], tmp_path / "out").documents
    assert (kept["text"], kept["date"]) == (made_up(0, 29), "2026-03-01")
