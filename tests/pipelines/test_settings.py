import pytest

from samples import ROOT
from tsheg.errors import SettingsError
from tsheg.layers import LABELLED, SKIPPABLE
from tsheg_app.experiments.predicate_trials import PredicateExperimentSettings
from tsheg_app.experiments.segmentation import ExperimentSettings
from tsheg_schemas.config import load_settings, setting_names
from tsheg_schemas.manifest import Manifest
from tsheg_schemas.settings import Settings


def load(tmp_path, text, encoding="utf-8", **options):
    (tmp_path / "tsheg.toml").write_text(text, encoding)
    return load_settings(Settings, tmp_path / "tsheg.toml", options)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_options_override_the_file(tmp_path, encoding):
    text = 'workers = 3\nprofile = "Modern"\nmodels = "mine"\n[learn]\nwindow = 2'
    settings = load(tmp_path, text, encoding, workers=1, profile=None, skip=["tag, BPE", "refine"])
    assert (settings.workers, settings.profile, settings.learn.window) == (1, "modern", 2)
    assert settings.skip == ["bpe", "refine", "tag"]
    assert settings.models == tmp_path / "mine"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("wrokers = 2", "no setting is called wrokers. Did you mean workers?"),
        ("epochs = 2", r"Did you mean learn\.epochs"),
        ("[learn]\nbpe_merge = 2", r"learn\.bpe_merge\. Did you mean learn\.bpe_merges"),
        ("workers = 0", "workers cannot be 0"),
        ("profile = 'old'", "profile cannot be 'old'. It should be 'auto', 'modern'"),
        ("[learn.weights]\nexample.org = 2", "in quotes"),
        ("workers =", "not valid TOML"),
    ],
)
def test_mistakes_are_named(tmp_path, text, message):
    with pytest.raises(SettingsError, match=rf"tsheg\.toml: .*{message}"):
        load(tmp_path, text)


@pytest.mark.parametrize(
    ("kind", "page"),
    [(Settings, "settings.md"), (ExperimentSettings, "training.md"), (PredicateExperimentSettings, "training.md")],
)
def test_every_setting_is_in_the_manual(kind, page):
    manual = (ROOT / "docs" / page).read_text("utf-8")
    assert [name for name in setting_names(kind) if f"`{name}`" not in manual] == []


def test_every_stage_to_skip_and_every_key_of_the_manifest_is_in_the_manual():
    keys = [*Manifest.model_fields, *(shape.counted_as for shape in LABELLED)]
    for page, names in {"settings.md": SKIPPABLE, "tables.md": keys}.items():
        manual = (ROOT / "docs" / page).read_text("utf-8")
        assert [name for name in names if f"`{name}`" not in manual] == []


def test_the_gpus_variable_may_be_empty_and_is_named_when_wrong(monkeypatch):
    monkeypatch.setenv("TSHEG_GPUS", "")
    assert load_settings(Settings, None, {}).gpus is None
    monkeypatch.setenv("TSHEG_GPUS", "all")
    with pytest.raises(SettingsError, match=r"^TSHEG_GPUS cannot be 'all'"):
        load_settings(Settings, None, {})
