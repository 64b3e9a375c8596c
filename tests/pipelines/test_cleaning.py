"""What cleaning takes out, and what it must leave. The samples are model-written."""

import re

import pytest

import tsheg
from builds import run_build
from cleaned import cleaned
from samples import NEWS, TALE, made_up, write_jsonl

PAGE = {"url": "https://news.example/1"}
PROSE = " ".join(TALE.split())


def wrapped(text, width=60):
    return re.findall(rf".{{{width - 10},{width + 10}}}?(?:་|།(?= ))|.+", text)


@pytest.mark.parametrize(
    "mark",
    [
        lambda number, line: line,
        lambda number, line: "\r\n[7b]\r\n" * (number == 3) + f"[7a.{number}]{line}",
        lambda number, line: f"{number + 1} {line}",
    ],
    ids=["plain", "folios", "numbered"],
)
def test_wrapped_text_reads_as_unwrapped_text_does(mark):
    def analysis(text):
        return [[token.text for token in sentence.tokens] for sentence in tsheg.annotate(text).sentences]

    lines = [mark(number, line) for number, line in enumerate(["གཏམ་རྒྱུད་", *wrapped(PROSE)])]
    assert len(lines) > 5
    assert analysis(cleaned("\r\n".join(lines))["text"]) == [*analysis("གཏམ་རྒྱུད་"), *analysis(PROSE)]


def test_verse_and_numbered_items_keep_their_lines():
    text = "\n".join(f"{number}. {made_up(number, 1)}" for number in range(1, 9))
    assert cleaned(text)["text"] == text


def test_dzongkha_is_rejected_unless_it_is_wanted():
    text = "ཨ་ལོ་ཚུ་ སློབ་གྲྭ་ལུ་ འགྱོ་དོ་ཡོདཔ་ཨིན།"
    assert (cleaned(text)["reason"], cleaned(text, keep_dzongkha=True)["language"]) == ("dzongkha", "dzo")


def test_a_page_that_repeats_its_body_is_collapsed():
    row = cleaned("\n\n".join(["ཁ་བྱང་།", NEWS[1], NEWS[1], NEWS[1], "མཇུག"]))
    assert row["text"] == f"ཁ་བྱང་།\n\n{NEWS[1]}\n\nམཇུག"
    assert [each["kind"] for each in row["removed"]] == ["repeat"]


def test_refrains_and_scripture_stay_whole_with_a_score(tmp_path):
    song = "\n\n".join(f"{made_up(number, 4)} {made_up('refrain', 3)}" for number in range(4))
    half = PROSE[: PROSE.index(" ", len(PROSE) * 3 // 4)]
    scripture = f"{PROSE} {half} {half}"
    built = run_build([write_jsonl(tmp_path / "a.jsonl", [{"text": song}, {"text": scripture}])], tmp_path / "out")
    assert {row["text"] for row in built.documents} == {song, scripture}
    assert all(0.25 < row["repetition"] < 0.7 for row in built.documents)


@pytest.mark.parametrize("verses", [2, 3, 5])
@pytest.mark.parametrize("between", ["\n", " "])
def test_a_refrain_stays_however_short_the_verses_are(verses, between):
    lines = ["་".join(made_up(number, 1).split("་")[:9]) + "།" for number in range(12)]
    song = [line for verse in lines[:verses] for line in [verse, *lines[5:]]]
    for text in (between.join(song), between.join(song + lines[5:])):
        assert cleaned(text, "modern", PAGE)["text"] == text


def test_a_song_that_is_sung_twice_is_collapsed_only_on_a_web_page():
    song = "\n".join("་".join(made_up(number, 1).split("་")[:9]) + "།" for number in range(8))
    assert cleaned(f"{song}\n{song}", "modern")["text"] == f"{song}\n{song}"
    assert cleaned(f"{song}\n{song}", "modern", PAGE)["text"] == song


def test_a_prayer_that_is_said_three_times_stays():
    prayer = " ".join("་".join(made_up(number, 1).split("་")[:9]) + "།" for number in range(8))
    for text, profile, fields in [(prayer, "modern", PAGE), (prayer, "modern", None), (NEWS[1], "classical", None)]:
        assert cleaned("\n".join([text] * 3), profile, fields)["text"] == "\n".join([text] * 3)


def test_an_answer_that_comes_back_after_each_question_stays():
    text = " ".join(f"{made_up(number, 1)} {NEWS[1]}" for number in range(3))
    assert cleaned(text, "modern", PAGE)["text"] == text


def test_two_drafts_of_an_article_get_no_holes():
    paragraphs = [made_up(number, 6) for number in range(6)]
    revised = [f"{each} {made_up(10 + number, 1)}" for number, each in enumerate(paragraphs)]
    text = "\n".join([*paragraphs, *revised])
    assert cleaned(text, "modern", PAGE)["text"] == text


def test_a_page_that_is_collapsed_keeps_what_its_body_says_twice():
    body = "\n".join(made_up(number, 4) for number in (0, 1, 2, 1, 3, 4))
    assert cleaned(f"{body}\n{body}", "modern")["text"] == body


def test_rows_of_a_table_that_differ_in_their_figures_are_no_repeats():
    text = "\n".join(f"{made_up(0, 1)[:-5]} {day} {made_up(1, 1)} {made_up(2, 1)[:-5]} {day * 7}།" for day in range(6))
    assert cleaned(text)["text"] == text


def test_cleaning_follows_the_profile():
    half = PROSE[: PROSE.index(" ", len(PROSE) * 3 // 4)]
    text = f"{PROSE} {half} {half}"
    assert [cleaned(text, profile, PAGE)["text"] for profile in ("auto", "modern")] == [text, PROSE]
    assert cleaned(text, "modern")["text"] == text
