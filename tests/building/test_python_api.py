"""`tsheg.build` and `tsheg.open_build`."""

import inspect
import runpy

import pytest

import tsheg
from builds import TABLES_ONLY, Published
from samples import CORPUS, ROOT, made_up, write_jsonl
from tsheg.errors import InputError, OutputError, RefusedError, SettingsError
from tsheg_app.commands import text as text_commands
from tsheg_schemas.config import dotted, setting_names
from tsheg_schemas.settings import Settings


def test_the_example(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr("sys.argv", ["", str(tmp_path)])
    runpy.run_path(ROOT / "examples" / "build_from_python.py", run_name="__main__")
    built = Published(tmp_path)
    assert f"{len(built.documents)} documents; " in capsys.readouterr().out
    assert all(row["date"] for row in built.documents)
    assert built.manifest["reasons"]["undated"]


def test_keywords_override_the_file_and_an_open_build_stays_itself(tmp_path):
    path = write_jsonl(tmp_path / "a.jsonl", [{"body": made_up(number)} for number in range(4)])
    (tmp_path / "a.toml").write_text("[clean]\nkeep_dzongkha = true\nunwrap = true")
    options = {"config": tmp_path / "a.toml", "skip": tuple(TABLES_ONLY), "text_field": "body"}
    first = tsheg.build(path, tmp_path / "out", clean={"unwrap": False}, **options)
    clean = first.manifest.settings["clean"]
    assert (clean["keep_dzongkha"], clean["unwrap"]) == (True, False)
    assert first.sentences.to_table().sort_by("doc_id").to_pylist() == Published(tmp_path / "out").sentences

    write_jsonl(path, [{"body": made_up(0)}, {"body": ""}])
    assert tsheg.build([path], tmp_path / "out", dry_run=True, **options)["inputs"]["edited"] == [str(path)]
    with pytest.raises(RefusedError):
        tsheg.build([path], tmp_path / "out", **options)
    tsheg.build([path], tmp_path / "out", force=True, **options)
    opened = [first, tsheg.open_build(tmp_path / "out", first.id), tsheg.open_build(tmp_path / "out")]
    assert [(each.documents.count_rows(), each.rejected.count_rows()) for each in opened] == [(4, 0), (4, 0), (1, 1)]


def test_every_option_of_the_command_is_a_keyword():
    own = {*inspect.signature(tsheg.build).parameters, "json"}
    options = {name: 0 for name in inspect.signature(text_commands.build).parameters if name not in own}
    assert set(dotted(Settings, options)) <= set(setting_names(Settings))


@pytest.mark.parametrize(
    ("given", "kind", "message"),
    [
        ({"inputs": "missing.txt"}, InputError, "missing.txt: no such file"),
        ({"inputs": []}, SettingsError, "at least one input"),
        ({"wokers": 2}, SettingsError, "^no setting is called wokers. Did you mean workers"),
        ({"filters": [7]}, SettingsError, "^filters cannot be 7"),
        ({"out": CORPUS / "tale.txt" / "out"}, OutputError, "Not a directory"),
    ],
)
def test_mistakes_are_exceptions(tmp_path, given, kind, message):
    with pytest.raises(kind, match=message):
        tsheg.build(**{"inputs": CORPUS, "out": tmp_path / "out", "skip": TABLES_ONLY} | given)
    with pytest.raises(InputError, match="holds no build"):
        tsheg.open_build(tmp_path)
