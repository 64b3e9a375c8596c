"""Into a model and back: encode, decode, the tokenizer, pinning, and the manual's page about them."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from tokenizers import ByteLevelBPETokenizer, Tokenizer

from builds import COMMAND, Published, command, run_build
from samples import ROOT, made_up, rough_text, write_jsonl
from takedown import URL, others, page_and_copies, traces_in
from tsheg import open_build
from tsheg.errors import SettingsError
from tsheg.text.detokenize import detokenize
from tsheg_pipelines.learn.tokenizer import tokenizer_for
from tsheg_schemas.manifest import PIECE_FILES
from tsheg_schemas.storage.output import Output

FOR_PIECES = ["refine", "tag", "embeddings"]
WORDS = {"རྒྱལ་པོ": 90, "འི": 80, "ས": 50, "ཁང་པ": 9, "ནམ་མཁའ": 5, "སྒྲུབ": 1, "tibet": 1, "<s>": 1}
TOKENIZER = Tokenizer.from_str(tokenizer_for(WORDS, 1000).to_str())


@pytest.mark.parametrize("to", ["bpe", "text"])
def test_encode_gives_what_an_export_has(tmp_path, to):
    (path := tmp_path / "a.txt").write_text(text := f"{made_up(0)} ཁོའི་ཁྱིམ་ལ་ཇ་མི་འདུག", "utf-8")
    run_build([path], tmp_path / "out", FOR_PIECES, keep_affixes=to == "text", learn={"bpe_merges": 30})
    assert (
        command("export", tmp_path / "out", "--to", to, "--test", 0, "--dev", 0, "--out", tmp_path / "e").exit_code == 0
    )
    exported = " ".join((tmp_path / "e" / "train.txt").read_text("utf-8").splitlines())
    built = open_build(tmp_path / "out")
    assert built.encode(["", text.replace("་", "\u0f0c\u200b"), " "], to) == ["", exported, ""]
    assert built.decode(built.encode("ཁོའི་ཁྱིམ།\n\nཇ་དང་།", to)) == "ཁོའི་ཁྱིམ།\n\nཇ་དང་།"


def test_both_answer_each_line_at_once_on_the_first_releases_build():
    stored = ROOT / "tests" / "fixtures" / "format-1" / "corpus"
    with (
        subprocess.Popen([*COMMAND, "encode", stored], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as encode,
        subprocess.Popen([*COMMAND, "decode", stored], stdin=encode.stdout, stdout=subprocess.PIPE) as decode,
    ):
        for line in ("རྒྱལ་པོས་ཇ་འཐུང་། །དེ་ནས་ཉལ།", "", "ཁོའི་ཁྱིམ།"):
            encode.stdin.write(f"{line}\r\n".encode())
            encode.stdin.flush()
            assert decode.stdout.readline().decode() == f"{line}\n"
        encode.stdin.close()
    assert (encode.returncode, decode.returncode) == (0, 0)


def test_bad_bytes_fail_encode_at_its_end_and_never_decode(corpus):
    encoded, decoded = (
        subprocess.run([*COMMAND, name, corpus.out], input=b"a\n\xff\nb@@", capture_output=True)
        for name in ("encode", "decode")
    )
    assert (encoded.returncode, encoded.stdout.count(b"\n"), b"line 2" in encoded.stderr) == (1, 3, True)
    assert (decoded.returncode, decoded.stdout.decode()) == (0, "a\n\ufffd\nb\n")


@pytest.mark.parametrize(
    ("pieces", "text"),
    [
        ("རྒྱལ་@@ པོ འི ཁང་པ ར ཕྱིན །", "རྒྱལ་པོའི་ཁང་པར་ཕྱིན།"),
        ("རྒྱལ་པོ འི་ ཁང་པ ར་ འདུག དེ་ ཡིན །", "རྒྱལ་པོའི་ཁང་པར་འདུག དེ་ཡིན།"),
        ("ནམ་མཁ འི འོ ། ། ང ས ཇ དང ། མར", "ནམ་མཁའིའོ། །ངས་ཇ་དང་། མར"),
        ("བོད ཀྱི ས དང ཆུ ས ལ འབབ", "བོད་ཀྱི་ས་དང་ཆུ་ས་ལ་འབབ"),
        ("ལུག དང ར འདུག ། དེ འོ་མ ཡིན", "ལུག་དང་ར་འདུག །དེ་འོ་མ་ཡིན"),
        ("ལོ ༢༠༡༤ ལ 《 དེབ 》 ཀློག ( The Book )", "ལོ་ ༢༠༡༤ ལ་《དེབ》ཀློག་ (The Book)"),
        ("ན་མཿ སརྦ", "ན་མཿསརྦ"),
        ("འི @@ ཇ@@", "འི་ཇ"),
    ],
)
def test_decoding(pieces, text):
    assert detokenize([pieces, pieces]) == [text, text]


@given(st.lists(st.lists(rough_text | st.just("@@ "), max_size=4).map(" ".join), max_size=3))
def test_decoding_keeps_every_line_and_every_letter(lines):
    def letters(line):
        return re.sub(r"[\s་@]", "", line)

    assert list(map(letters, detokenize(lines))) == list(map(letters, lines))


def test_the_tokenizers_pieces_are_words_and_whole_stacks():
    pieces = TOKENIZER.encode("རྒྱལ་པོའི་ཁང་པ། །ནམ་མཁས་སྒྲུག").tokens
    assert pieces == ["རྒྱལ་པོ", "འི་", "ཁང་པ", "། །", "ནམ་མཁ", "ས་", "སྒྲུ", "ག"]


@given(st.lists(rough_text | st.sampled_from(["<0x41>", "<unk>", "</s>", "<s>", "▁", "  "])).map("".join))
def test_the_tokenizer_gives_any_string_back(text):
    assert TOKENIZER.decode(TOKENIZER.encode(text).ids) == text


def pieces_of(built):
    return [built.manifest["checksums"][name] for name in PIECE_FILES]


def test_a_change_of_pieces_is_told_and_pinned_ones_stay(tmp_path):
    def rebuilt(week, pin, out="out"):
        path = write_jsonl(tmp_path / "a.jsonl", [{"text": made_up(10 * week + n)} for n in range(6)])
        (tmp_path / "a.toml").write_text(f"skip = {FOR_PIECES}\n[learn]\npin_pieces = {pin!r}")
        done = command("build", path, "--out", tmp_path / out, "--config", tmp_path / "a.toml", "--force")
        assert done.exit_code == 0, done.exception
        return Published(tmp_path / out), done.stdout

    first, second, third = (rebuilt(week, "published") for week in range(3))
    assert pieces_of(first[0]) == pieces_of(second[0]) == pieces_of(third[0])
    assert ("Changed" in third[1], "Pinned   bpe.codes, tokenizer.json" in third[1]) == (False, True)
    free, summary = rebuilt(2, [])
    assert "Changed  bpe.codes and tokenizer.json" in summary
    assert "Pieces changed: bpe.codes and tokenizer.json" in command("diff", tmp_path / "out").stdout
    assert pieces_of(rebuilt(2, first[0].folder.name)[0]) == pieces_of(rebuilt(2, "out", "b")[0]) == pieces_of(first[0])
    mixed = rebuilt(2, [f"{first[0].folder}/models/bpe.codes"])[0]
    assert (pieces_of(mixed), mixed.is_whole()) == ([pieces_of(first[0])[0], *pieces_of(free)[1:]], True)
    for wrong in (tmp_path / "none", tmp_path / "a.toml"):
        with pytest.raises(SettingsError, match="pin_pieces"):
            run_build([tmp_path / "a.jsonl"], tmp_path / "out", FOR_PIECES, learn={"pin_pieces": wrong})


def test_forget_reaches_pinned_pieces_that_learned_from_a_page_which_has_left_the_input(tmp_path):
    output, learn = Output(tmp_path / "out"), {"pin_pieces": "published"}
    for pages in ([*others(), page_and_copies()[0]], others()):
        run_build([write_jsonl(tmp_path / "a.jsonl", pages)], output.root, FOR_PIECES, force=True, learn=learn)
    assert f"builds/{output.current_id()}/models/tokenizer.json" in traces_in(output)
    assert command("forget", output.root, "--url", URL, "--yes").exit_code == 0
    assert (traces_in(output), len(pieces_of(Published(output.root)))) == (set(), 3)


def test_the_manuals_page_runs(tmp_path, monkeypatch):
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    monkeypatch.chdir(tmp_path)
    from transformers import GPT2Config, GPT2LMHeadModel, PreTrainedTokenizerFast

    (tmp_path / "examples").symlink_to(ROOT / "examples")
    page = (ROOT / "docs" / "pieces.md").read_text("utf-8")
    (script,) = re.findall(r"```sh\n([^`]*)", page)
    path = {"PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}
    printed = subprocess.check_output(["bash", "-eo", "pipefail", "-c", script], env=os.environ | path, text=True)
    assert re.fullmatch("རྒྱལ་པོའི་[ༀ-࿿ ]+", printed.splitlines()[-1])

    (english := ByteLevelBPETokenizer()).train_from_iterator(["a model that knows only English"], show_progress=False)
    PreTrainedTokenizerFast(tokenizer_object=english._tokenizer).save_pretrained("base-model")
    GPT2LMHeadModel(GPT2Config(vocab_size=300, n_embd=8, n_layer=1, n_head=1)).save_pretrained("base-model")
    exec("\n".join(re.findall(r"```python\n([^`]*)", page)), names := {})
    ids = names["theirs"](text := "རྒྱལ་པོ་ཞིག་ཧྲཱིཿ model", return_tensors="pt")["input_ids"]
    assert (names["theirs"].decode(ids[0]), ids.shape[1] < len(text.encode()) / 2) == (text, True)
    assert names["model"](ids).logits.shape[2] == len(names["theirs"])
    assert names["found"] == [text for text in names["texts"] if "རྒྱལ་པོ" in text] != []
