"""Every setting of a build and of training, with its default and its help. A TOML file has the same shape."""

import os
import re
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, PlainSerializer, PositiveInt

from tsheg.errors import SettingsError
from tsheg.profiles import AUTO, NAMES

if TYPE_CHECKING:
    Profile = str
else:
    Profile = Literal[AUTO, *NAMES]
Share = Annotated[float, Field(ge=0, le=1)]
Weights = dict[str, Annotated[float, Field(ge=0, le=100)]]


def available_cores() -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    try:  # a container's quota can be far below the cores that it sees
        quota, period = map(int, Path("/sys/fs/cgroup/cpu.max").read_text().split())
    except (OSError, ValueError):
        return cores
    return max(1, min(cores, round(quota / period)))


def _default_gpus() -> int | None:
    """The GPU image sets `TSHEG_GPUS`, so that it does not run without one unnoticed."""
    if (given := os.environ.get("TSHEG_GPUS", "").strip()) and not given.isdecimal():
        raise SettingsError(f"TSHEG_GPUS cannot be {given!r}. Set it to a number of GPUs, or unset it.")
    return int(given) if given else None


def gpus_field(description: str) -> Any:
    return Field(default_factory=_default_gpus, ge=0, description=description)


def _lower(value: object) -> object:
    return value.strip().lower() if isinstance(value, str) else value


def _stages(value: object) -> object:
    names = [value] if isinstance(value, str) else value
    if not isinstance(names, list | tuple | set | frozenset):
        return value
    return sorted({name for group in names for name in str(group).lower().replace(",", " ").split()})


def bare_site(site: str) -> str:
    """A host, however it was typed or pasted."""
    return re.sub(r"^(?:[a-z]*:?//)?(?:\*?\.|www\.)?|\.?(?::\d+)?/*$", "", site.strip().lower())


def whole_site(site: str) -> str:
    if "/" in (host := bare_site(site)) or not host:
        raise ValueError(f"{site!r} is not a whole site. Give its host, such as example.org")
    return host


def _listed(value: object) -> object:
    """One will do for a list, and a path for its name."""
    several = isinstance(value, Iterable) and not isinstance(value, str | dict) and not callable(value)
    return [str(each) if isinstance(each, os.PathLike) else each for each in (value if several else [value])]  # type: ignore[attr-defined]


def filter_name(given: object) -> str:
    given = getattr(given, "func", given)  # a partial
    return given if isinstance(given, str) else str(getattr(given, "__name__", type(given).__name__))


Filter = Annotated[str | Callable[..., Any], PlainSerializer(filter_name)]


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


class InputSettings(Section):
    text_field: str = Field(default="text", description="The field or column that holds the text.")
    id_field: str | None = Field(default=None, description='The one that holds the id; "id" if there is one.')
    translation_field: str | None = Field(default=None, description="A pair's other field, or TMX language.")
    aligned: bool = Field(default=False, description="The input is two files whose lines translate each other.")
    wylie: bool = Field(default=False, description="The text is Extended Wylie.")
    html: bool = Field(default=True, description="Turn HTML in a text field into plain text.")
    max_replaced_share: Share = Field(default=0.01, description="The most of a text that may be undecodable.")


class CleanSettings(Section):
    unwrap: bool = Field(default=True, description="Remove folio and line markers, and join hard-wrapped lines.")
    mask_contacts: bool = Field(default=True, description="Mask e-mail addresses and phone numbers.")
    collapse_repeats: bool = Field(default=True, description="Cut the copies from a page that repeats its body.")
    min_tibetan_share: Share = Field(default=0.3, description="The least share of letters that must be Tibetan.")
    max_impossible_share: Share = Field(default=0.05, description="The most syllables that may be impossible.")
    keep_dzongkha: bool = Field(default=False, description="Keep Dzongkha documents too.")
    strip_furniture: bool = Field(default=True, description="Remove date, view-count and share lines from web pages.")
    blocked_sites: list[Annotated[str, AfterValidator(whole_site)]] = Field(
        default=[], description="Sites that are rejected, with their subdomains."
    )


class QualitySettings(Section):
    min_syllables: int = Field(default=0, ge=0, description="The fewest syllables in a document.")
    min_known_share: Share = Field(default=0, description="The least share of words that the dictionary has.")
    max_sanskrit_share: Share = Field(default=1, description="The greatest share of Sanskrit syllables.")
    min_finished_share: Share = Field(default=0, description="The least share of sentences that end properly.")
    max_repeated_line_share: Share = Field(default=1, description="The greatest share of repeated lines.")
    min_fluency: Share = Field(default=0, description="The least fluency.")
    max_length_ratio: float | None = Field(default=None, ge=1, description="The most that a pair's sides may differ.")
    max_untranslated_share: Share = Field(default=1, description="The most of a translation that may be Tibetan.")


class CorpusSettings(Section):
    footer_pages: int = Field(default=8, ge=0, description="How many of a site's pages make a footer; 0 keeps all.")
    near_duplicates: bool = Field(default=True, description="Drop near-duplicates as well as exact ones.")
    similarity: float = Field(default=0.8, ge=0.7, le=1, description="The least Jaccard of a near-duplicate.")


class PublishSettings(Section):
    max_lost_share: Share = Field(default=0.2, description="The most of the published documents that may be lost.")
    max_rejection_rise: Share = Field(default=0.15, description="The most that the share of rejects may rise.")


class ClusterSettings(Section):
    beam: str | None = Field(default=None, description="dask://HOST:PORT, to run the Beam jobs on Dask.")
    beam_options: Annotated[list[str], BeforeValidator(_listed)] = Field(
        default=[], description="Further Beam pipeline options, such as --runner."
    )
    ray: str | None = Field(default=None, description="A Ray cluster's address, to run every stage there.")


class LearnSettings(Section):
    max_words: int = Field(default=120, ge=1, description="Longer sentences are not learned from.")
    weights: Weights = Field(
        default={}, description="How often a sentence counts, by its site or a pattern for its source file."
    )
    sample_words: int = Field(default=100_000_000, ge=1, description="The most words that BPE and vectors learn from.")
    bpe_merges: int = Field(default=20_000, ge=1, description="How many BPE merges to learn.")
    tokenizer_pieces: int = Field(default=48_000, ge=1000, description="The most pieces in tokenizer.json.")
    pin_pieces: Annotated[list[str], BeforeValidator(_listed)] = Field(
        default=[], description='Keep the BPE codes and the tokenizer of "published", of a build, or of some files.'
    )
    dimensions: int = Field(default=100, ge=2, le=1000, description="The size of a word vector.")
    window: int = Field(default=2, ge=1, description="How many words to either side are a word's context.")
    negatives: int | None = Field(default=None, ge=1, description="Negative samples for each word; 2 by default.")
    min_count: int = Field(default=5, ge=1, description="Rarer words get no vector of their own.")
    epochs: int | None = Field(default=None, ge=1, description="Passes for each kind of vector; by default, by size.")
    refresh_share: Share = Field(default=0.1, description="How far the corpus moves before all is learned again.")


class Settings(Section):
    profile: Annotated[Profile, BeforeValidator(_lower)] = Field(
        default=AUTO, description="The kind of text; auto chooses for each document."
    )
    models: Path | None = Field(default=None, description="large, or a bundle's folder; the shipped one by default.")
    words: Path | None = Field(default=None, description="A list of names and terms that are kept whole.")
    keep_affixes: bool = Field(default=False, description="Leave affixes on their hosts.")
    exclude: Annotated[list[str], BeforeValidator(_listed)] = Field(
        default=[], description="Test sets; a document that overlaps one is dropped."
    )
    filters: Annotated[list[Filter], BeforeValidator(_listed)] = Field(
        default=[], description="Your own filters, each as FILE.py:NAME."
    )
    skip: Annotated[list[str], BeforeValidator(_stages)] = Field(default=[], description="Stages to leave out.")
    workers: int = Field(default_factory=available_cores, ge=1, le=1024, description="The cores to use.")
    gpus: int | None = gpus_field("How many GPUs must be used. By default, any free ones if a model gains from them.")
    shard_megabytes: float = Field(default=16, gt=0, le=128, description="The text in one shard; it bounds memory.")
    input: InputSettings = InputSettings()
    clean: CleanSettings = CleanSettings()
    quality: QualitySettings = QualitySettings()
    corpus: CorpusSettings = CorpusSettings()
    learn: LearnSettings = LearnSettings()
    publish: PublishSettings = PublishSettings()
    # Never stored or shown, because an address or an option may hold a secret.
    cluster: ClusterSettings = Field(default=ClusterSettings(), exclude=True, repr=False)


class CompactSettings(Section):
    from_bundle: bool = Field(default=False, description="Go on from the bundle's refiner, and not from word2vec.")
    raw_passes: int = Field(default=1, ge=0, description="Passes over the raw text before the gold.")
    epochs: int = Field(default=6, ge=1, description="Passes over the gold.")
    student_passes: int = Field(default=5, ge=1, description="The student's passes over the raw text and the gold.")


class PaperSettings(Section):
    merges: int = Field(default=20_000, ge=1, description="BPE merges over syllables and affixes.")
    layers: int = Field(default=8, ge=1, description="LSTM layers.")
    width: int = Field(default=512, ge=4, le=2000, multiple_of=2, description="Their size; a piece's vector has half.")
    squash_candidate: bool = Field(default=False, description="Put a tanh on the candidate, which the paper does not.")
    batch: int = Field(default=150, ge=1, description="Sequences in a step.")
    epochs: int = Field(default=10, ge=1, description="Passes over the gold.")
    vector_epochs: int = Field(default=2, ge=1, description="fastText's passes over the raw text.")


class TrainSettings(Section):
    cores: int = Field(default_factory=available_cores, ge=1, description="Beam's threads, and torch's in all.")
    workers: int = Field(default=1, ge=1, description="Ray Train workers, which share each step.")
    gpus: int | None = gpus_field("0, or one for each worker. By default, what Ray sees.")
    ray: str | None = Field(default=None, exclude=True, description="A Ray cluster's address.")
    weights: Weights = Field(default={}, description="How often a raw sentence counts, as in a build.")
    relearn_raw: bool = Field(default=False, description="Learn the word clusters and the fluency model anew.")
    passages: dict[str, PositiveInt] = Field(
        default={"": 1000}, description="How many a teacher labels, by how their documents' ids start."
    )
    compact: CompactSettings = CompactSettings()
    paper: PaperSettings = PaperSettings()
