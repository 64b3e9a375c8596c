import json
import re
import subprocess
import sys

import conllu

from builds import COMMAND, command, tsheg
from samples import NEWS, ROOT, squeezed, write_jsonl
from tsheg import __version__


def test_text_from_standard_input():
    assert tsheg("annotate", "--skip", "tag", input="ཁོའི་ཇ་འདུག ང་ཡིན།").stdout == "ཁོ འི་ ཇ་ འདུག\nང་ ཡིན །\n"


def test_jsonl_keeps_the_text_unchanged(tmp_path):
    text = " ང་ཡིན།\r\n\u2028😀 ཁོ\u0f7c་རེད།"
    (tmp_path / "a.txt").write_bytes(text.encode())
    write_jsonl(tmp_path / "b.jsonl", [{"id": 7, "text": ""}, {"text": text}])
    printed = tsheg("annotate", "a.txt", "b.jsonl", "--to", "jsonl", cwd=tmp_path).stdout
    first, empty, last = map(json.loads, printed.splitlines())
    assert [document["id"] for document in (first, empty, last)] == ["a.txt", 7, "b.jsonl:2"]
    assert (first["text"], first["language"], empty["sentences"]) == (text, "bod", [])
    tokens = [token for sentence in first["sentences"] for token in sentence["tokens"]]
    assert "".join(text[token["start"] : token["end"]] for token in tokens) == squeezed(text)


def test_conllu_reads_back():
    sentences = conllu.parse(tsheg("annotate", "--to", "conllu", input=NEWS[1]).stdout)
    misc = [(token["form"], token["misc"] or {}) for sentence in sentences for token in sentence]
    assert "".join(form + " " * ("SpaceAfter" not in notes) for form, notes in misc).strip() == NEWS[1]
    assert [(form, notes["Predicate"]) for form, notes in misc if "Predicate" in notes][:2] == [
        ("བབས་", "B-verbal"),
        ("སོང་", "I-verbal"),
    ]


def test_conllu_holds_lemmas_and_each_predicates_structure():
    (sentence,) = conllu.parse(tsheg("annotate", "--to", "conllu", input="ཁོས་ཕྱིར་ལོག་མ་ཐུབ། ").stdout)
    parts = [role for token in sentence for role in (token["misc"] or {}).get("PredicatePart", "").split(",") if role]
    assert list(dict.fromkeys(parts)) == ["adverb", "verb", "negation", "auxiliary"]
    (head,) = (token for token in sentence if "PredicateHead" in (token["misc"] or {}))
    assert (head["misc"]["Negated"], head["lemma"][-3:]) == ("Yes", "ལོག")


def test_own_tokens_and_own_words(tmp_path):
    (tmp_path / "names.txt").write_text("ཇ་མར\r\n", "utf-16")
    options = ["--skip", "tag", "--words", tmp_path / "names.txt", "--keep-affixes"]
    assert tsheg("annotate", *options, input="ཁོའི་ཇ་མར་འདུག").stdout == "ཁོའི་ ཇ་མར་ འདུག\n"
    printed = tsheg("annotate", "--pretokenized", input="ཁོ ས ཇ་མར མ་བཏུངས །\n").stdout
    assert printed == "ཁོ/PRON{arg1:མ་བཏུངས} ས/ADP ཇ་མར/NOUN{arg2:མ་བཏུངས} [མ་བཏུངས/VERB]{verbal,negated} །/PUNCT\n"


def test_a_broken_record_fails_the_run_after_the_others_are_printed(tmp_path):
    (tmp_path / "a.jsonl").write_text('{"text": "ང"}\nnonsense\n{"text": "ཁོ"}\n', "utf-8")
    result = tsheg("annotate", "a.jsonl", "--skip", "tag", cwd=tmp_path)
    assert (result.returncode, result.stdout) == (1, "ང\nཁོ\n")
    assert result.stderr == "error: a.jsonl, line 2: Expecting value at column 1.\n"


def test_a_closed_pipe_is_no_error_message(tmp_path):
    path = write_jsonl(tmp_path / "a.jsonl", [{"text": NEWS[0]}] * 500)
    with subprocess.Popen([*COMMAND, "annotate", path], stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.readline()
        process.stdout.close()
        assert process.stderr.read() == b""


def test_the_readme_shows_what_the_command_prints():
    text, shown = re.search(
        r'\$ echo "(.*)" \| tsheg annotate\n([^`]*)', (ROOT / "README.md").read_text("utf-8")
    ).groups()
    assert tsheg("annotate", input=text).stdout == shown


def test_the_python_examples_in_the_manual():
    subprocess.run(
        [sys.executable, "-m", "doctest", ROOT / "docs" / "annotating.md", ROOT / "docs" / "botok.md"], check=True
    )


def test_the_version():
    assert command("--version").stdout == f"tsheg {__version__}\n"


def test_words_in_wylie_are_read_back_as_they_were_written():
    options = ["--pretokenized", "--from-wylie", "--to-wylie", "--skip", "tag"]
    assert tsheg("annotate", *options, input="rgyal_po chen_po 'dug").stdout == "rgyal_po chen_po 'dug\n"
