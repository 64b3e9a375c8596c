"""New text as a build's exports would give it, in BPE pieces or in words, a line for a line."""

import io
from collections.abc import Callable, Sequence
from functools import lru_cache
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tsheg.annotator import Annotator
from tsheg.errors import BundleError, InputError
from tsheg.layers import REFINE
from tsheg.profiles import AUTO
from tsheg.segmenter.tokens import tokens_in
from tsheg.text.codepoints import from_strings
from tsheg.text.normalize import normalize_codes
from tsheg_app.formats.strings import in_one_piece, respelt
from tsheg_pipelines.clean.whitespace import tidy
from tsheg_schemas.notices import notice
from tsheg_schemas.storage.build import Build


def bpe_speller(build: Build) -> Callable[[str], str]:
    """The codes were learned from words without their last tsheg, so they are applied to such words."""
    from subword_nmt.apply_bpe import BPE

    if "models/bpe.codes" not in build.manifest().checksums:
        raise InputError(f"{build.folder}: has no BPE codes. Build again without --skip bpe.")
    bpe = BPE(io.StringIO(build.file("models/bpe.codes").read_bytes().decode()))
    return lru_cache(1 << 18)(lambda token: " ".join(bpe.segment_tokens([in_one_piece(token).rstrip("་") or "་"])))


class Encoder:
    """It cuts words as the build did. `profile`, `models` and `words` replace the build's own settings."""

    def __init__(
        self,
        build: Build,
        bpe: bool = True,
        profile: str | None = None,
        models: str | Path | None = None,
        words: str | Path | None = None,
    ) -> None:
        manifest = build.manifest()
        settings, profiles = manifest.settings, [name for name, count in manifest.profiles.items() if count]
        self._spell = bpe_speller(build) if bpe else in_one_piece
        try:
            self._annotator = Annotator(models or settings["models"], words or settings["words"])
        except (BundleError, InputError, OSError) as error:
            raise InputError(
                f"{error} Name the build's bundle with --models, and its word list with --words."
            ) from error
        if self._annotator.bundle.id != manifest.bundle:
            notice("the build was made with other models, so a few words will differ. Name its bundle with --models.")
        self._options = {
            "profile": profile or (profiles[0] if len(profiles) == 1 else AUTO),  # a line says less than a document
            "refine": REFINE not in settings["skip"],
            "keep_affixes": settings["keep_affixes"],
            "tag": False,
        }

    def __call__(self, lines: Sequence[str]) -> list[str]:
        encoded = [""] * len(lines)
        for sentences in self._annotator.sentence_batches(normalize_codes(tidy(from_strings(lines))), **self._options):
            tokens = tokens_in(sentences)
            numbers, firsts = np.unique(sentences["document"].to_numpy(), return_index=True)
            bounds = np.append(tokens.bounds[firsts], tokens.bounds[-1]).astype(np.int32)
            joined = pc.binary_join(pa.ListArray.from_arrays(bounds, respelt(tokens.texts(), self._spell)), " ")
            for number, line in zip(numbers.tolist(), joined.to_pylist(), strict=True):
                encoded[number] = line
        return encoded
