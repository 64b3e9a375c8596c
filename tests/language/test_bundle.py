import hashlib
import json
import pickle
import shutil
from pathlib import Path

import pyarrow as pa
import pytest

import tsheg
from tsheg.bundle import SHIPPED
from tsheg.errors import BundleError


@pytest.fixture
def bundle(tmp_path):
    return shutil.copytree(SHIPPED, tmp_path / "bundle")


def edit_index(bundle, change):
    index = json.loads((bundle / "bundle.json").read_bytes())
    change(index)
    (bundle / "bundle.json").write_text(json.dumps(index))


def test_the_shipped_bundle_is_small_and_has_its_card():
    assert sum(file.stat().st_size for file in SHIPPED.iterdir()) < 40e6
    assert "CC BY" in (SHIPPED / "MODEL_CARD.md").read_text("utf-8")


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda b: (b / "verbs.safetensors.zst").unlink(), "verbs.safetensors.zst: No such file"),
        (lambda b: shutil.copy(b / "modern.safetensors.zst", b / "classical.safetensors.zst"), "from another bundle"),
        (lambda b: (b / "bundle.json").write_text("[1"), "bundle.json: damaged"),
        (lambda b: edit_index(b, lambda index: index.update(format_version=99)), "Upgrade tsheg"),
        (lambda b: replace_part(b, "modern", b"another"), "modern refiner was trained for another baseline"),
    ],
)
def test_a_damaged_bundle_is_refused(bundle, damage, message):
    damage(bundle)
    with pytest.raises(BundleError, match=message):
        tsheg.Annotator(bundle)


def replace_part(bundle, name, content):
    packed = pa.compress(content, "zstd", asbytes=True)
    (bundle / f"{name}.safetensors.zst").write_bytes(packed)
    edit_index(bundle, lambda index: index["parts"][name].update(sha256=hashlib.sha256(packed).hexdigest()))


def test_loading_a_model_runs_no_code(bundle, tmp_path):
    class Trap:
        def __reduce__(self):
            return Path.touch, (tmp_path / "ran",)

    replace_part(bundle, "pos-modern", pickle.dumps(Trap()))
    with pytest.raises(BundleError, match="not a model file"):
        tsheg.Annotator(bundle).annotate("ང་ཡིན།")
    assert not (tmp_path / "ran").exists()
