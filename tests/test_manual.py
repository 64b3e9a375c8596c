"""The manual's commands and links. Its Python examples run in `commands/test_annotate_command.py`."""

import re
import shlex
import shutil
import tomllib

import duckdb
import pytest
import typer

from builds import tsheg
from samples import CORPUS, ROOT
from tsheg_app.cli import app
from tsheg_schemas.settings import Settings

PAGES = [*ROOT.glob("*.md"), *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(rf"```{language}\n([^`]*)", page.read_text("utf-8"))


def commands(page, program):
    lines = "".join(blocks(page, "sh")).replace("\\\n", " ").splitlines()
    # A line with brackets is a synopsis.
    return [shlex.split(line, comments=True)[1:] for line in lines if line.startswith(program) and " [" not in line]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_commands_parse_settings_load_and_links_lead_somewhere(page):
    for words in commands(page, "tsheg "):
        command = typer.main.get_command(app)
        while hasattr(command, "commands"):
            command = command.commands[words.pop(0)]
        command.make_context("tsheg", words)
    for settings in blocks(page, "toml"):
        Settings(**tomllib.loads(settings))
    for path, anchor in re.findall(r"\]\(([\w./-]*)#?([\w-]*)\)", page.read_text("utf-8")):
        target = page.parent / path if path else page
        assert target.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings], target


def test_the_readmes_build_and_query_run(tmp_path, monkeypatch):
    shutil.copytree(CORPUS, tmp_path / "pages")
    monkeypatch.chdir(tmp_path)
    (build,) = commands(ROOT / "README.md", "tsheg build")
    assert tsheg(*build, "--skip", "refine,tag,bpe,embeddings").returncode == 0
    ((_, query),) = commands(ROOT / "README.md", "duckdb")
    assert len(duckdb.sql(query).fetchall()) == 5
