"""A bundle's models, ready to run on Arrow data. Each is unpacked when it is first needed."""

from collections.abc import Callable
from functools import cache, cached_property, lru_cache
from pathlib import Path

import numpy as np
import pyarrow as pa

from tsheg.bundle import Bundle, Part
from tsheg.compiled import Array
from tsheg.errors import BundleError, SettingsError
from tsheg.parts import chain_from, pos_from, segmenter_from
from tsheg.segment.profiles import AUTO, PROFILES, ProfileChooser
from tsheg.segment.sentence_table import sentence_table
from tsheg.tag.predicates import PredicateTagger
from tsheg.tag.tagger import Tagger
from tsheg.text.atoms import Atoms, atoms_of
from tsheg.text.codepoints import Texts, from_arrow


def check_profile(profile: str) -> None:
    if profile not in (AUTO, *PROFILES):
        raise SettingsError(f"no profile is called {profile!r}. Choose from: {', '.join((AUTO, *PROFILES))}.")


class Models:
    def __init__(self, part: Callable[[str], Part]) -> None:
        """`part` gives a part by its name, as `Bundle.part` does."""
        self._part = cache(part)

    @property
    def finite_verbs(self) -> Array:
        return self._part("verbs")["lexicon"]

    @cached_property
    def tagger(self) -> Tagger:
        return Tagger(pos_from(self._part("pos")), PredicateTagger(chain_from(self._part("predicates"))))

    def choose_profiles(self, atoms: Atoms, profile: str) -> Array:
        """An index into PROFILES for each text."""
        check_profile(profile)
        if profile == AUTO:
            return ProfileChooser(**self._part("profiles")).choose(atoms)
        return np.full(len(atoms.bounds) - 1, PROFILES.index(profile), np.uint8)

    def segment_atoms(self, texts: Texts, atoms: Atoms, profiles: Array) -> pa.Table:
        segmenters = {PROFILES[used]: segmenter_from(self._part(PROFILES[used])) for used in np.unique(profiles)}
        return sentence_table(texts, atoms, profiles, segmenters, self.finite_verbs)

    def segment(self, documents: pa.Array | pa.ChunkedArray, profile: str = AUTO) -> pa.Table:
        """One row for each sentence, as `sentence_table` makes it, with its document's `profile`."""
        texts = from_arrow(documents)
        atoms = atoms_of(texts)
        profiles = self.choose_profiles(atoms, profile)
        sentences = self.segment_atoms(texts, atoms, profiles)
        return sentences.append_column("profile", pa.array(PROFILES).take(profiles[sentences["document"]]))


@lru_cache(maxsize=1)
def shared_models(folder: Path, bundle_id: str) -> Models:
    """One copy for all of a process's tasks. The id holds a run to the bundle that it began with."""
    bundle = Bundle(folder)
    if bundle.id != bundle_id:
        raise BundleError(f"{folder}: changed while the build was running. Build again.")
    return Models(bundle.part)
