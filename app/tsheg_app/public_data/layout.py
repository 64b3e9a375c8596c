"""Where the gold lies: in a folder that `tsheg datasets` made, or wherever the user says."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple, Self

RAW_FOLDERS, PERSONS = ("corpus", "raw"), "lexicons/bdrc-persons.txt"


class GoldPaths(NamedTuple):
    """In the order in which `read_gold` takes them."""

    nanhai: Sequence[Path] = ()
    soas: Sequence[Path] = ()
    lim: Sequence[Path] = ()
    nanhai_extra: Sequence[Path] = ()
    word_lists: Sequence[Path] = ()
    verbs: Path | None = None
    soas_links: Sequence[Path] = ()
    silver: Sequence[Path] = ()

    @classmethod
    def given(cls, *options: Sequence[Path] | Path | None) -> Self:
        return cls(**{name: option for name, option in zip(cls._fields, options, strict=False) if option})  # type: ignore[arg-type]

    @classmethod
    def fetched(cls, data: Path, split: str) -> Self:
        lim, words = [data / "lim" / split, data / "headlines" / split], data / "botok/general/dictionary/words"
        gold = cls([data / "nanhai" / split], [data / "soas" / split], lim, soas_links=[data / "soas-links" / split])
        if split != "train":
            return gold
        return gold._replace(
            nanhai_extra=[data / "nanhai/extra"],
            word_lists=[
                data / "lexicons/monlam-lexicon-1.txt",
                words / "tsikchen.tsv",
                words / "uncompound_lexicon.tsv",
            ],
            verbs=data / "lexicons/verbs.csv",
            silver=[data / "silver/train.conllu"],
        )
