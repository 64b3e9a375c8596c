"""`tsheg datasets` against local git repositories of model-written files."""

import subprocess

import pytest

from builds import run_build, tsheg
from gold_files import LIM, LIM_TEXT, NANHAI, SOAS
from samples import ROOT, TALE
from tsheg.errors import InputError, PassingError
from tsheg.gold.sets import read_gold
from tsheg_app.public_data.catalogue import DATASETS
from tsheg_app.public_data.fetch import fetch

REPOSITORIES = {
    "kangyur": {"text/001_ཀ.txt": f"[1a]\n[1b.1]{{D1}}{TALE}\n[1b.2]{{D2}}ཇ་འདུག་གོ། །", "scripts/errors.txt": "ཀ"},
    "lim": {
        f"brat/tibettimes/2014-01-0{day}-1.{kind}": text
        for day in range(1, 10)
        for kind, text in {"txt": LIM_TEXT, "ann": LIM}.items()
    },
    "nanhai": {f"Nanhai/{name}-{number}.txt": NANHAI for name in ("C-D-DL-A", "C-D-PD") for number in range(30)},
    "soas": {
        f"{folder}/{book}.txt": text
        for book in ("bu_ston", "marpa", "mdzangs_blun", "mila")
        for folder, text in {"tagged": (SOAS + "\n") * 200, "plain": TALE * 99}.items()
    },
    "monlam": {"monlam-lexicon-1.txt": "ཇ\n"},
    "verbs": {"db.csv": "བྱེད,བྱས,བྱ,བྱོས\n"},
    "botok": {"general/dictionary/words/tsikchen.tsv": "ཇ\tNOUN\n"},
}


def repository(mirror, name, files):
    """The dataset, pinned to the first of two commits."""
    folder = mirror / DATASETS[name].repository
    for path, text in files.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_text(text, "utf-8")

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


def test_the_pinned_commits_are_prepared_for_build_and_train(tmp_path):
    data = tmp_path / "data"
    for name, files in REPOSITORIES.items():
        dataset = repository(tmp_path / "mirror", name, files)
        assert [fetch(name, dataset, str(tmp_path / "mirror"), data) for _ in range(2)] == [True, False]
    built = run_build([data / "corpus"], tmp_path / "out")
    assert sorted(row["site"] for row in built.documents) == ["derge-kangyur", "derge-kangyur", "tibettimes.net"]
    assert not any("[" in row["text"] or "{" in row["text"] for row in built.documents)
    lists = [data / "lexicons" / "monlam-lexicon-1.txt", data / "botok/general/dictionary/words/tsikchen.tsv"]
    gold = read_gold(
        [data / "nanhai/train"],
        [data / "soas/train"],
        [data / "lim/train"],
        [data / "nanhai/extra"],
        lists,
        data / "lexicons/verbs.csv",
    )
    assert len(gold.modern) + sum(len(list((data / "nanhai" / name).iterdir())) for name in ("dev", "test")) == 30
    assert sum(len(each.words) for each in read_gold([], [data / "soas"], []).classical) == 4 * 200 * 9


def test_a_missing_commit_or_layout_is_an_error_and_leaves_nothing(tmp_path):
    dataset = repository(tmp_path, "verbs", {"README.md": "empty"})
    with pytest.raises(InputError, match=r"no usable db\.csv"):
        fetch("verbs", dataset, str(tmp_path), tmp_path / "data")
    with pytest.raises(PassingError, match="git failed"):
        fetch("verbs", DATASETS["verbs"], str(tmp_path), tmp_path / "data")
    assert list((tmp_path / "data").iterdir()) == []


def test_the_list_shows_each_licence_and_agrees_with_the_model_card():
    card, listed = (ROOT / "language/tsheg/models/MODEL_CARD.md").read_text("utf-8"), tsheg("datasets").stdout
    assert all(f"{each.repository}, {each.commit}" in card and each.licence in listed for each in DATASETS.values())
