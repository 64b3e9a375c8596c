import random
import re

import numpy as np
import pytest

from builds import run_build
from samples import NEWS, made_up, write_jsonl
from tsheg.errors import InputError
from tsheg.text.atoms import atoms_of
from tsheg.text.codepoints import from_strings
from tsheg_pipelines.dedup.sketches import jaccard, sketches_of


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
    assert jaccard(*samples) == pytest.approx(exact_jaccard(*texts), abs=error)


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
    (tmp_path / "test.jsonl").write_text("broken\n")
    with pytest.raises(InputError, match=r"test\.jsonl, line 1"):
        run_build([corpus], tmp_path / "out", exclude=[f"{tmp_path}/test.*"])
