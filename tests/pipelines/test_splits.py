"""A file gives the same records however it is split."""

import gzip
import json
import os
import random
from collections import Counter

import pytest

from archives import warc
from rough_files import MAKERS
from samples import made_up, write_jsonl
from tsheg.errors import InputError
from tsheg_pipelines.read import delimited as csv_rows
from tsheg_pipelines.read import records, streams, survey
from tsheg_pipelines.read.formats import read_file
from tsheg_pipelines.read.input_file import local_file
from tsheg_pipelines.read.read_stage import check_fields, read_split, to_read_instead
from tsheg_pipelines.read.splits import splits_of
from tsheg_schemas.settings import InputSettings

SEEDS = int(os.environ.get("TSHEG_SPLIT_SEEDS", "100"))


def surveyed(file, settings, size):
    ranges = survey.ranges_of(file, size / 1e6)
    return survey.survey_of([survey.survey_range(each, settings, size / 1e6) for each in ranges], size / 1e6)


def in_splits(file, settings, size, seen):
    _, header, stretches = surveyed(file, settings, size)
    while stretches:
        found, outcomes = zip(
            *(read_split(file, each, settings, list) for each in splits_of(stretches, header)), strict=True
        )
        if (instead := to_read_instead(stretches, outcomes)) is None:
            seen["split"] += len(stretches) > 1
            check_fields(outcomes)
            return [record for own in found for record in own]
        seen["read again"] += 1
        stretches = instead
    return list(read_file(file.path, settings))


def result_of(read, *arguments):
    try:
        return list(read(*arguments))
    except InputError as error:
        return str(error)


@pytest.mark.parametrize("kind", MAKERS)
def test_any_file_in_splits_of_any_size_gives_what_a_whole_reading_gives(tmp_path, monkeypatch, kind):
    path, seen = tmp_path / f"a.{kind}", Counter()
    for seed in range(SEEDS):
        chance = random.Random(seed)
        path.write_bytes(MAKERS[kind](chance))
        settings, size = InputSettings(id_field=chance.choice([None, None, "key"])), chance.choice([20, 300, 900, 2500])
        monkeypatch.setattr(survey, "RANGE", chance.choice([700, 3000, 1 << 26]))
        monkeypatch.setattr(csv_rows, "MOST_LINES", chance.choice([3, 1000]))
        whole = result_of(read_file, path, settings)
        assert result_of(in_splits, local_file(str(path)), settings, size, seen) == whole, seed
    assert seen["split"] > SEEDS / 6
    assert bool(seen["read again"]) == (kind != "jsonl")


def test_a_bomb_that_no_one_split_shows_is_still_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(streams, "BOMB_BYTES", 3_000_000)
    record = warc([("https://example.org/", "200 OK", {"Content-Type": "image/png"}, bytes(2_000_000))])
    second = record.index(b"WARC/1.", 1)
    (path := tmp_path / "a.warc.gz").write_bytes(gzip.compress(record[second:]) * 8)
    found = in_splits(local_file(str(path)), InputSettings(), 3000, Counter())
    assert (found, found[-1].reason) == (list(read_file(path, InputSettings())), "compression_bomb")


def test_rows_with_line_breaks_are_cut_right_the_first_time(tmp_path):
    texts = (made_up(seed).replace(" ", '\n""a"", ') + "\n" * (seed % 2) for seed in range(200))
    (path := tmp_path / "a.csv").write_text("id,text\n" + "".join(f'7,"{text}"\n' for text in texts), "utf-8")
    found = in_splits(local_file(str(path)), InputSettings(), 16_000, seen := Counter())
    assert (len(found), all(isinstance(each, records.Record) for each in found), seen) == (200, True, {"split": 1})


def test_the_rest_of_a_cell_that_is_too_large_is_not_taken_for_rows(tmp_path, monkeypatch):
    monkeypatch.setattr(csv_rows, "MOST_LINES", 30)
    cell = made_up(0, 55).replace(" ", "\n")
    (path := tmp_path / "a.csv").write_text(f'id,text\n1,"{cell}"\n' + f"2,{made_up(1, 1)}\n" * 40, "utf-8")
    for size in range(1000, 6000, 500):
        found = in_splits(local_file(str(path)), InputSettings(), size, Counter())
        assert [getattr(each, "reason", None) for each in found] == ["too_large"] + [None] * 40


def test_an_edit_moves_no_cut_but_those_beside_it(tmp_path, monkeypatch):
    def contents(rows):
        file = local_file(str(write_jsonl(tmp_path / "a.jsonl", rows)))
        _, header, stretches = surveyed(file, InputSettings(), 20_000)
        return {json.dumps(each.content) for each in splits_of(stretches, header)}

    monkeypatch.setattr(survey, "RANGE", 80_000)
    rows = [{"text": made_up(seed, 4)} for seed in range(2000)]
    before = contents(rows)
    assert len(before) > 50
    assert 0 < len(contents([*rows, {"text": "ཀ"}]) - before) <= 2
    assert 0 < len(contents([*rows[:9], {"text": made_up(0, 19)}, *rows[10:]]) - before) <= 4


@pytest.mark.parametrize("name", ["a.jsonl", "a.tsv", "indented.jsonl"])
def test_gzip_under_another_name_and_indented_json_are_read_whole(tmp_path, name):
    texts = [made_up(number, 2) for number in range(40)]
    content = {
        "a.jsonl": "\n".join(json.dumps({"text": text}) for text in texts),
        "a.tsv": "\n".join(["text", *texts]),
        "indented.jsonl": "\n".join(json.dumps({"text": text}, indent=1) for text in texts),
    }[name].encode()
    (path := tmp_path / name).write_bytes(content if "indented" in name else gzip.compress(content, 0))
    found = in_splits(local_file(str(path)), InputSettings(), 900, seen := Counter())
    assert ([record.text for record in found], seen) == (texts, {})
