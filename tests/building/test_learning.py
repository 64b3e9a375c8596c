import time
from collections import Counter

import numpy as np
import psutil
import pyarrow.parquet as pq
import pytest
from gensim.models import KeyedVectors

from builds import run_build
from processes import named
from samples import CORPUS, made_up, write_jsonl
from tsheg.errors import SettingsError, TshegError
from tsheg_pipelines.learn.files import LearnerInput, word_counts
from tsheg_pipelines.learn.vectors import check_vectors
from tsheg_pipelines.learn.word2vec import learn_word2vec
from tsheg_schemas.settings import LearnSettings


def vocabulary(tmp_path, records, **learn):
    built = run_build(
        [write_jsonl(tmp_path / "a.jsonl", records)], tmp_path / "out", ["refine", "tag", "embeddings"], learn=learn
    )
    lines = (built.folder / "models" / "vocabulary.tsv").read_text("utf-8").splitlines()
    return {word: int(count) for word, count in map(str.split, lines)}


def test_words_come_from_distinct_tibetan_sentences_of_bounded_length(tmp_path):
    text = "\n\n".join(["ཇ་འདུག", "ཇ་འདུག", "མར་ 5 འདུག", "12 abc", "ཆུ་དང་" * 61])
    counts = vocabulary(tmp_path, [{"text": "ཇ་འདུག"}, {"text": text}])
    assert "ཆུ" not in counts
    assert "abc" not in counts
    assert (counts["ཇ"], counts["འདུག"], counts["5"]) == (1, 2, 1)


def test_a_large_corpus_is_counted_whole_and_learned_from_a_sample_whatever_its_shards(tmp_path, monkeypatch):
    def learner(_, given):
        seen.append((sorted(given.sentences.read_text("utf-8").splitlines()), word_counts(given.vocabulary)))

    def lines_and_vocabulary(name, most, **settings):
        seen.clear()
        built = run_build([path], tmp_path / name, ["refine", "tag", "bpe"], learn={"sample_words": most}, **settings)
        lines, counts = seen[0]
        assert Counter(" ".join(lines).split()) == counts
        assert built.manifest["totals"].get("sampled_words", built.manifest["totals"]["learning_words"]) == sum(
            counts.values()
        )
        return lines, word_counts(built.folder / "models" / "vocabulary.tsv")

    seen, path = [], write_jsonl(tmp_path / "a.jsonl", [{"text": made_up(number)} for number in range(30)])
    monkeypatch.setattr("tsheg_pipelines.learn.learner_stages._in_process", learner)
    everything, whole = lines_and_vocabulary("whole", 10**6)
    assert Counter(" ".join(everything).split()) == whole
    sample, counted = lines_and_vocabulary("sampled", most := sum(whole.values()) // 3)
    assert counted == whole
    assert set(sample) < set(everything)
    assert 0.8 < len(" ".join(sample).split()) / most < 1.2
    monkeypatch.setattr("tsheg_pipelines.learn.vocabulary_stage._PIECE_BYTES", 3000)
    assert lines_and_vocabulary("sharded", most, shard_megabytes=0.005, workers=3) == (sample, whole)


def test_the_documents_of_a_large_corpus_are_listed_in_several_files(tmp_path, monkeypatch):
    def build(pages):
        path = write_jsonl(tmp_path / "a.jsonl", [{"text": made_up(number)} for number in range(pages)])
        return run_build([path], tmp_path / "out", ["refine", "tag", "embeddings"], shard_megabytes=0.005)

    monkeypatch.setattr("tsheg_pipelines.learn.documents._SHARDS_IN_A_LIST", 2)
    first = build(12)
    assert len(lists := list(first.folder.glob("bpe-documents*.parquet"))) > 1
    assert sorted(pq.read_table(lists)["doc_id"].to_pylist()) == [row["doc_id"] for row in first.documents]
    assert build(13).manifest["learned"] == first.manifest["learned"]


def test_learners_run_while_other_stages_do_and_end_with_a_build_that_fails(tmp_path, monkeypatch):
    def failing(*_, **__):
        deadline = time.monotonic() + 60
        while not (found := named(psutil.Process().children(), "tsheg_pipelines.learn")):
            assert time.monotonic() < deadline
            time.sleep(0.05)
        learners.extend(found)
        raise TshegError("tagging failed")

    learners, endless = [], {"epochs": 10**7, "min_count": 1}
    monkeypatch.setattr("tsheg.loaded.Models.annotate", failing)
    with pytest.raises(TshegError, match="tagging failed"):
        run_build([CORPUS], tmp_path, ["refine", "bpe"], learn=endless, workers=2)
    assert psutil.wait_procs(learners, 60)[1] == []


def test_a_wrapped_word_is_one_word(tmp_path):
    assert vocabulary(tmp_path, [{"text": "ང་སློབ་\nགྲྭ་ལ་ཡིན།"}]) == {"ང": 1, "སློབ་གྲྭ": 1, "ལ": 1, "ཡིན": 1}


def test_a_word_keeps_the_achung_that_an_affix_hides(tmp_path):
    counts = vocabulary(tmp_path, [{"text": "ནམ་མཁའི་སྤྲིན་དང་ནམ་མཁའ་ལ་ཡོད།"}])
    assert (counts["ནམ་མཁའ"], counts.get("ནམ་མཁ")) == (2, None)


def test_sources_can_be_weighted(tmp_path):
    records = [
        {"source": source, "text": " ".join(f"{word}་ {number} འདུག" for number in range(400))}
        for source, word in {"thrice": "ཇ", "half": "མར", "never": "ཆུ", "plain": "ཤ"}.items()
    ]
    counts = vocabulary(tmp_path, records, weights={"thrice": 3, "ha*": 0.5, "never": 0})
    assert (counts["ཇ"], counts.get("ཆུ"), counts["ཤ"]) == (1200, None, 400)
    assert 160 < counts["མར"] < 240


def test_a_weight_that_matches_nothing_is_a_mistake(tmp_path):
    with pytest.raises(SettingsError, match=r'"cannon" matches no site or file\. Some are: .*canon'):
        vocabulary(tmp_path, [{"source": "canon", "text": "ཇ་འདུག"}], weights={"cannon": 2})


def test_a_corpus_weighted_to_nothing_learns_nothing(tmp_path):
    assert vocabulary(tmp_path, [{"text": "ཇ་འདུག"}], weights={"*": 0}) == {}


def test_word2vec_puts_each_word_near_those_of_its_own_topic(tmp_path):
    topics = [[f"{letter}{number}" for number in range(150)] for letter in "ཀཁག"]
    random = np.random.default_rng(0)
    lines = [random.choice(topics[line % 3], 30).tolist() for line in range(3000)] + [["ང"]]
    counts = Counter(word for line in lines for word in line).most_common()
    given = LearnerInput(tmp_path / "words.txt", tmp_path / "counts.tsv", tmp_path, LearnSettings(epochs=3), 2)
    given.sentences.write_text("".join(" ".join(line) + "\n" for line in lines), "utf-8")
    given.vocabulary.write_text("".join(f"{word}\t{count}\n" for word, count in counts), "utf-8")
    learn_word2vec(given)
    vectors = KeyedVectors.load_word2vec_format(tmp_path / "word2vec.txt")
    assert vectors.index_to_key == [word for word, _ in counts[:-1]]
    assert all(vectors.most_similar(word, topn=1)[0][0][0] == word[0] for word in vectors.index_to_key)


@pytest.mark.parametrize("bad", [0, np.nan, np.inf])
def test_broken_vectors_fail_the_build(bad):
    with pytest.raises(TshegError, match="1 of 2 vectors are NaN or zero"):
        check_vectors(np.array([[1, 0], [bad, 0]]), "fasttext.bin")
