"""`tsheg datasets` against local git repositories of model-written files."""

import csv
import io
import json
import re
import subprocess
import zipfile
from itertools import pairwise

import pytest

from gold_files import LIM, LIM_TEXT, NANHAI, SOAS
from samples import ROOT, TALE
from tsheg.errors import InputError, PassingError
from tsheg.gold.brat import read_brat
from tsheg.gold.segmented import read_soas
from tsheg.gold.wordlists import read_words
from tsheg_app.commands.corpus import datasets
from tsheg_app.public_data import splits
from tsheg_app.public_data.fetch import DATASETS, fetch


def zipped(text):
    with zipfile.ZipFile(content := io.BytesIO(), "w") as archive:
        archive.writestr("words.txt", text.encode("utf-16"))
    return content.getvalue()


def brat(*stems):
    return {f"brat/{stem}.{kind}": text for stem in stems for kind, text in {"txt": LIM_TEXT, "ann": LIM}.items()}


CUT = LIM_TEXT.index("ང་མི")
TABLE = f"""set split path start end
lim train brat/tibettimes/a.ann
lim test brat/tibetcm/b.ann
headlines dev brat/tibettimes-titles/2014-01-01-1.ann 0 {CUT}
nanhai extra Nanhai/a.txt
soas test mila.txt 0 1
soas train mila.txt 1 2
soas test mila.txt 3 4
soas-links train brat/mila/001a.ann 0 {CUT}
soas-links test brat/mila/001a.ann {CUT} {len(LIM_TEXT)}
""".replace(" ", "\t")
REPOSITORIES = {
    "kangyur": {"text/001_ཀ.txt": f"[1a]\n[1b.1]{{D1}}{TALE}\n[1b.2]{{D2}}ཇ་འདུག་གོ། །", "scripts/errors.txt": "ཀ"},
    "lim": brat("tibettimes/a", "tibettimes/withheld", "tibetcm/b", "tibettimes-titles/2014-01-01-1", "tibetcm-raw/c"),
    "nanhai": {
        **{"Nanhai/a.txt": NANHAI, "Nanhai/HISTORY/a.txt": "ཀ"},
        **{"Childrens_Stories/a.txt": "ང འི ཁྱི རེད", "WebCrawl/a.txt": "ཁོ ས ཇ བཏུངས"},
    },
    "bdrc": {"www_src/data/persons/P1.json": '{"name": ["བློ་བཟང་གྲགས་པ", "ཁྲི་པ ༠༡"]}'},
    "soas": {"mila.txt": f"{SOAS}\n{SOAS}"},
    "soas-links": brat("mila/001a"),
    "silver": {f"corpus/conllu/{name}.conllu": "" for name in ("train", "dev")},
    "monlam": {"monlam-lexicon-1.txt": "ཇ\n"},
    "verbs": {"db.csv": "བྱེད,བྱས,བྱ,བྱོས\n"},
    "dzongkha": {"seed/dzo_Tibt": "ཨིན།"},
    "botok": {f"dialect_packs/{pack}/dictionary/words/tsikchen.tsv": "ཇ\tNOUN\n" for pack in ("general", "other")},
    "monlam-phrases": {"index 367011 words.txt.zip": zipped("ཇ་ཁང\n")},
}


@pytest.fixture
def small_table(tmp_path, monkeypatch):
    monkeypatch.setattr(splits, "TABLE", tmp_path / "splits.tsv")
    splits.TABLE.write_text(TABLE)


def repository(mirror, name, files):
    """The dataset, pinned to the first of two commits."""
    folder = mirror / DATASETS[name].repository
    for path, text in files.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_bytes(text if isinstance(text, bytes) else text.encode())

    def git(*arguments):
        return subprocess.check_output(
            ["git", "-c", "user.name=test", "-c", "user.email=test@example.org", *arguments], cwd=folder, text=True
        )

    for command in (
        ["init", "-q"],
        ["add", "."],
        ["commit", "-qm", "pinned"],
        ["rm", "-qr", "."],
        ["commit", "-qm", "later"],
    ):
        git(*command)
    return DATASETS[name]._replace(commit=git("rev-parse", "--short", "HEAD^").strip())


@pytest.mark.usefixtures("small_table")
def test_the_pinned_commits_are_laid_out_and_split_as_the_table_says(tmp_path):
    data = tmp_path / "data"
    for name in DATASETS:
        dataset = repository(tmp_path / name, name, REPOSITORIES[name])
        assert [fetch(name, dataset, str(tmp_path / name), data) for _ in range(2)] == [True, False]
    files = {str(file.relative_to(data)) for file in data.rglob("*.*") if file.suffix != ".ann"}
    assert files - {f"licences/{name}.txt" for name in DATASETS} == {
        *"corpus/kangyur-001.jsonl corpus/tibettimes.jsonl raw/tibetcm.jsonl dzongkha/oldi-seed.txt".split(),
        *"lim/train/a.txt lim/test/b.txt headlines/dev/tibettimes-titles-2014-01-01-1-0.txt nanhai/extra/a.txt".split(),
        *"soas/test/mila.txt soas/train/mila.txt silver/train.conllu silver/dev.conllu".split(),
        *f"soas-links/train/mila-001a-0.txt soas-links/test/mila-001a-{CUT}.txt".split(),
        *"lexicons/monlam-lexicon-1.txt lexicons/monlam-lexicon-2.txt lexicons/verbs.csv".split(),
        *"raw/speech-and-stories.jsonl lexicons/bdrc-persons.txt".split(),
        "botok/general/dictionary/words/tsikchen.tsv",
    }
    works = map(json.loads, (data / "corpus/kangyur-001.jsonl").read_bytes().splitlines())
    assert [work["text"][:4] for work in works] == ["{D1}", "{D2}"]
    stories = map(json.loads, (data / "raw/speech-and-stories.jsonl").read_bytes().splitlines())
    assert [story["text"] for story in stories] == ["ངའི་ཁྱི་རེད", "ཁོས་ཇ་བཏུངས"]
    assert list(read_words(data / "lexicons/bdrc-persons.txt")) == ["བློ་བཟང་གྲགས་པ"]
    assert read_words(data / "lexicons/monlam-lexicon-2.txt") == {"ཇ་ཁང": None}
    assert [each.text for each in read_soas(data / "soas")] == ["བླ་མས་ཆོས་གསུངས། མི་ཤེས་སོ།", "མི་ཤེས་སོ།"]
    (headline,), (later, first) = read_brat(data / "headlines"), read_brat(data / "soas-links")
    assert (
        (headline.text, headline.arguments)
        == (first.text, first.arguments)
        == (LIM_TEXT[:CUT], [((3, 8), (0, 3), "arg1")])
    )
    assert ([later.text[start:end] for start, end in later.predicates], later.arguments) == (["མི་ཤེས་སོ"], [])


@pytest.mark.usefixtures("small_table")
def test_files_of_another_split_are_moved_aside(tmp_path):
    for path in ("licences/nanhai.txt", "nanhai/train/a.txt"):
        (tmp_path / "data" / path).parent.mkdir(parents=True)
        (tmp_path / "data" / path).write_text("earlier")
    assert fetch("nanhai", repository(tmp_path, "nanhai", REPOSITORIES["nanhai"]), str(tmp_path), tmp_path / "data")
    assert [path.name for path in (tmp_path / "data/nanhai").iterdir()] == ["extra"]
    assert [path.read_text() for path in tmp_path.glob("data/nanhai.earlier-*/train/a.txt")] == ["earlier"]


def test_no_text_is_in_two_of_the_shipped_splits():
    with splits.TABLE.open() as table:
        rows = list(csv.DictReader(table, delimiter="\t"))
    pieces = sorted((row["path"], int(row["start"] or 0), int(row["end"] or 10**9)) for row in rows)
    assert len(pieces) > 3000
    assert all(one[0] != other[0] or one[2] <= other[1] for one, other in pairwise(pieces))


def test_a_missing_commit_or_layout_is_an_error_and_leaves_nothing(tmp_path):
    dataset = repository(tmp_path, "verbs", {"README.md": "empty"})
    with pytest.raises(InputError, match=r"no db\.csv"):
        fetch("verbs", dataset, str(tmp_path), tmp_path / "data")
    with pytest.raises(PassingError, match="git failed"):
        fetch("verbs", DATASETS["verbs"], str(tmp_path), tmp_path / "data")
    assert list((tmp_path / "data").iterdir()) == []


def test_the_list_shows_each_licence_and_has_all_that_the_model_card_names(capsys):
    datasets()
    listed, card = capsys.readouterr().out, (ROOT / "language/tsheg/models/MODEL_CARD.md").read_text("utf-8")
    sources = re.findall(r"\| (\S+/\S+), ([0-9a-f]{7}) \|", card)
    assert sources
    assert all(f"{repository} at {commit}" in listed for repository, commit in sources)
    assert all(each.licence in listed for each in DATASETS.values())
