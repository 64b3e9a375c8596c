"""A model bundle: a folder of checksummed models. Loading one reads arrays and JSON, and runs no code."""

import hashlib
import json
from collections.abc import Iterable, Mapping
from functools import cached_property
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import safetensors
import safetensors.numpy

from tsheg.compiled import Arrays
from tsheg.errors import BundleError, SettingsError
from tsheg.folders import new_folder
from tsheg.layers import LAYERS, NETWORK, models_of
from tsheg.profiles import NAMES

FORMAT_VERSION = 1
SHIPPED = Path(__file__).parent / "models"
LARGE, _LARGE_FOLDER = "large", Path(__file__).parent / "large" / "weights"
SEGMENTING = (*NAMES, "profiles", "verbs")  # the models that give sentences and the baseline's words
_REQUIRED = ("modern", "classical", "profiles", "verbs")  # without a layer's model, its columns are null
REFINERS = {f"refiner-{name}": name for name in NAMES}  # optional; each fits one baseline
_CACHE_LINE, _HUGE_PAGE = 64, 1 << 21
_INDEX = "bundle.json"
_FIX = "Copy the bundle again, or retrain it with tsheg train."


class MissingModelError(BundleError):
    """The bundle is sound, but has no model of that name."""


class Bundle:
    """Opening checks every model, so that damage is found before any work starts."""

    def __init__(self, folder: str | Path | None = None) -> None:
        self.folder = _folder_of(folder)
        index = self.folder / _INDEX
        try:
            self.index: dict[str, Any] = json.loads(index.read_bytes())
            if (version := self.index["format_version"]) != FORMAT_VERSION:
                raise BundleError(f"{index}: format_version {version} is unknown to this release. Upgrade tsheg.")
            # The large bundle holds only its network, and takes the other models from the shipped one.
            shipped = json.loads((SHIPPED / _INDEX).read_bytes())["parts"] if self.index.get("extends_shipped") else {}
            self.notes: dict[str, dict[str, Any]] = shipped | self.index["parts"]
            notes = self.notes
            # The first release's bundles lack this mark, and keep the words that they gave.
            self.reads_spellings = self.index.get("reads_spellings") is True
            self.checksums: dict[str, str] = {name: notes[name]["sha256"] for name in _names(notes)}
            files = {name: _file(SHIPPED, name) for name in shipped}
            self._packed = {name: files.get(name, _file(self.folder, name)).read_bytes() for name in self.checksums}
            refiners = {profile: notes[name] for name, profile in REFINERS.items() if name in notes}
            self.presets: dict[str, str] = {profile: note["preset"] for profile, note in refiners.items()}
            strays = [profile for profile, note in refiners.items() if note["baseline"] != self.checksums[profile]]
        except OSError as error:
            raise BundleError(f"{error.filename}: {error.strerror}; this is not a whole model bundle.") from error
        except (ValueError, KeyError, TypeError) as error:
            raise BundleError(f"{index}: damaged. {_FIX}") from error
        for name, packed in self._packed.items():
            if hashlib.sha256(packed).hexdigest() != self.checksums[name]:
                raise BundleError(f"{_file(self.folder, name)}: damaged, or from another bundle. {_FIX}")
        if strays:
            raise BundleError(f"{index}: the {strays[0]} refiner was trained for another baseline. {_FIX}")
        if NETWORK in self.checksums and (missing := [name for name in ("torch", "tokenizers") if not find_spec(name)]):
            raise SettingsError(f'the large model needs {missing[0]}. In tsheg\'s folder, run: pip install ".[large]"')

    @cached_property
    def id(self) -> str:
        return self.fingerprint(self.checksums)

    def fingerprint(self, names: Iterable[str]) -> str:
        """It stands for all in the bundle that decides what these models give."""
        marks = {"reads_spellings": True} if self.reads_spellings else {}
        return hashlib.sha256(
            json.dumps({name: self.checksums.get(name) for name in names} | marks).encode()
        ).hexdigest()[:16]

    def check_trainable(self) -> None:
        if NETWORK in self.checksums:
            raise BundleError(
                f"{self.folder}: its network would overrule what is learned. Start from the shipped bundle instead."
            )

    def arrays(self, name: str) -> Arrays:
        if name not in self._packed:
            kind, option = ("profile", f" --profile {name}") if name in NAMES else ("model", "")
            raise MissingModelError(f"{self.folder}: has no {name} {kind}. Train one with tsheg train{option}.")
        try:
            arrays = safetensors.numpy.load(_unpacked(self._packed[name]))
        except (OSError, safetensors.SafetensorError) as error:
            raise BundleError(f"{_file(self.folder, name)}: not a model file. {_FIX}") from error
        return _aligned(arrays)


def _aligned(arrays: Arrays) -> Arrays:
    """Weights are read at random. So they share a block, which NumPy puts in huge pages, and start on cache lines."""
    sizes = [-(-array.nbytes // _CACHE_LINE) * _CACHE_LINE for array in arrays.values()]
    block = np.empty(sum(sizes) + 2 * _HUGE_PAGE, np.uint8)
    start, copies = -block.ctypes.data % _HUGE_PAGE, {}
    for (name, array), size in zip(arrays.items(), sizes, strict=True):
        copies[name], start = np.ndarray(array.shape, array.dtype, block, start), start + size
        copies[name][...] = array
    return copies


def write_bundle(
    folder: Path,
    models: Mapping[str, Arrays],
    notes: Mapping[str, Mapping[str, Any]],
    base: Bundle | None = None,
    made_by: Mapping[str, Any] | None = None,
) -> None:
    """`notes` say what each model learned from. One that is as `base` has it is copied, and keeps its checksum."""
    with new_folder(folder) as staged:
        described = {}
        for name in _names(models):
            content, packed = safetensors.numpy.save(models[name]), base._packed.get(name) if base else None
            if not packed or _unpacked(packed) != content:
                packed = bytes(pa.Codec("zstd", 3).compress(content))
            _file(staged, name).write_bytes(packed)
            described[name] = {**notes[name], "sha256": hashlib.sha256(packed).hexdigest()}
            if name in REFINERS:
                described[name]["baseline"] = described[REFINERS[name]]["sha256"]
        index = {"format_version": FORMAT_VERSION, "reads_spellings": True, "parts": described}
        index |= {"made_by": made_by} if made_by else {}
        (staged / _INDEX).write_text(json.dumps(index, indent=2) + "\n")


def _folder_of(name: str | Path | None) -> Path:
    if name is None:
        return SHIPPED
    if str(name) == LARGE and Path(LARGE, _INDEX).exists():
        raise SettingsError(f"{LARGE} names both the large model and a bundle in this folder. Rename that bundle.")
    return _LARGE_FOLDER if str(name) == LARGE else Path(name) if isinstance(name, str) else name


def _unpacked(packed: bytes) -> bytes:
    return bytes(pa.input_stream(pa.py_buffer(packed), "zstd").read())


def _names(present: Iterable[str]) -> list[str]:
    """In a fixed order, with each refiner after its baseline."""
    known = (*SEGMENTING, "fluency", *(name for name in models_of(LAYERS) if name not in REFINERS), *REFINERS)
    return list(dict.fromkeys([*_REQUIRED, *(name for name in known if name in present)]))


def _file(folder: Path, name: str) -> Path:
    return folder / f"{name}.safetensors.zst"
