"""A user's own filters. They run on clusters in `clusters/test_engines.py`."""

import os
import subprocess
import sys
import threading

import pyarrow as pa
import pyarrow.compute as pc
import pytest

import tsheg
from builds import TABLES_ONLY, Published, run_build
from samples import CORPUS, ROOT, made_up, write_jsonl
from tsheg.errors import FilterError, SettingsError
from tsheg_pipelines.clean.user_filters import user_filter

SOURCE = """import threading
UNPICKLABLE = threading.Lock()
SITES = open(__file__ + ".txt").read().split()
def spam(documents):
    with UNPICKLABLE:
        return ["spam" if site in SITES else None for site in documents["site"].to_pylist()]
"""


def test_a_filter_is_reported_takes_no_copy_with_it_and_reruns_only_when_it_changes(tmp_path):
    pages = [
        {"id": site, "source": site, "text": made_up(seed)} for site, seed in zip("abcd", (0, 0, 1, 2), strict=True)
    ]
    path = write_jsonl(tmp_path / "a.jsonl", pages)
    (tmp_path / "a.toml").write_text("filters = ['own.py:spam']")

    def build(source, sites):
        (tmp_path / "own.py").write_text(source)
        (tmp_path / "own.py.txt").write_text(sites)
        tsheg.build(path, tmp_path / "out", config=tmp_path / "a.toml", skip=TABLES_ONLY, force=True)
        built = Published(tmp_path / "out")
        return built, [(row["source_id"], row["reason"]) for row in built.rejected]

    first, rejected = build(SOURCE, "a c")
    assert (rejected, first.rejected[0]["detail"]) == ([("a", "spam"), ("c", "spam")], "the filter spam rejected it")
    assert 'reason="spam"} 2.0' in (tmp_path / "out" / "metrics.prom").read_text()
    assert "spam" in (first.folder / "report.html").read_text("utf-8")
    assert build(SOURCE, "a c")[0].folder == first.folder

    edited, rejected = build(SOURCE.replace('["spam"', '["junk"'), "a c")
    assert (rejected, edited.manifest["totals"]["newly_segmented"]) == ([("a", "junk"), ("c", "junk")], 0)
    listed, rejected = build(SOURCE, "b")
    assert (rejected, listed.manifest["totals"]["newly_segmented"]) == ([("b", "spam")], 1)


def test_a_function_is_keyed_by_the_values_that_it_closes_over():
    def shorter_than(least):
        return lambda documents: ["short" if size < least else None for size in documents["length"].to_pylist()]

    keys = [user_filter(shorter_than(least), for_cluster=False).key for least in (5, 5, 6)]
    assert keys[0] == keys[1] != keys[2]


def test_the_example_filter():
    own = user_filter(f"{ROOT}/examples/my_filters.py:short", for_cluster=False)
    assert own.reasons(pa.table({"text": ["ཀ" * 199, "ཀ" * 200]})) == ["short", None]


def test_a_filter_may_answer_in_arrow_or_pandas():
    filters = [
        lambda rows: pc.if_else(pc.equal(rows["text"], "ཀ"), "ka", None),
        lambda rows: rows.to_pandas()["text"].map(lambda text: "ka" if text == "ཀ" else None),
    ]
    for function in filters:
        assert user_filter(function, for_cluster=False).reasons(pa.table({"text": ["ཀ", "ཁ"]})) == ["ka", None]


def test_a_filter_that_fails_publishes_nothing(tmp_path):
    def broken(documents):
        return documents["txt"]

    line = broken.__code__.co_firstlineno + 1
    with pytest.raises(FilterError, match=f"test_user_filters.py, line {line}: the filter broken raised KeyError"):
        run_build([CORPUS], tmp_path, filters=[broken])
    assert not (tmp_path / "CURRENT").exists()


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("return [None]", "line 2: the filter own returned 1 values for 2 documents"),
        ("return [False, True]", "line 2: the filter own returned False for a document"),
        ("return 'no'", "line 2: the filter own returned 'no'"),
        ("pass", "line 2: the filter own returned None"),
        ("yield 1 / 0", "line 3: the filter own raised ZeroDivisionError"),
        ("raise SystemExit(0)", "line 3: the filter own raised SystemExit"),
        ("return (", "line 3: loading the filter own raised SyntaxError"),
    ],
)
def test_a_faulty_filter_is_named_with_its_line(tmp_path, body, message):
    (tmp_path / "a.py").write_text(f"\ndef own(documents):\n    {body}\n")
    with pytest.raises(FilterError, match=f"a.py, {message}"):
        user_filter(f"{tmp_path}/a.py:own", for_cluster=False).reasons(pa.table({"text": ["ཀ", "ཁ"]}))


def test_a_filter_that_cannot_be_found_or_sent_says_why():
    for given, message in {
        "a.py": "FILE.py:NAME",
        "a.py:b": "no such file",
        "{}/my_filters.py:b": "it has: short",
    }.items():
        with pytest.raises(SettingsError, match=message):
            user_filter(given.format(ROOT / "examples"), for_cluster=False)
    lock = threading.Lock()
    with pytest.raises(FilterError, match="cannot be sent to workers"):
        user_filter(lambda documents: lock, for_cluster=False)


def test_a_filters_key_follows_the_file_beside_it_and_not_the_order_of_a_set(tmp_path):
    (tmp_path / "mine.py").write_text("from beside import check\ndef spam(rows): return check(rows)")
    code = "from tsheg_pipelines.clean.user_filters import user_filter as f; print(f('mine.py:spam', False).key)"

    def key(reason, seed):
        rule = f"class Rule:\n    bad = set('abcdefg')\n    def __call__(self, rows): return [{reason!r}]"
        (tmp_path / "beside.py").write_text(f"{rule}\ncheck = Rule()")
        environment = os.environ | {"PYTHONHASHSEED": seed}
        return subprocess.check_output([sys.executable, "-B", "-c", code], cwd=tmp_path, env=environment)

    assert key("spam", "1") == key("spam", "2") != key("rubbish", "1")
