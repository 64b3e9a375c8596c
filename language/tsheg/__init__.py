"""Tibetan sentences, words, parts of speech and predicates.

>>> import tsheg
>>> tsheg.words("རྒྱལ་པོའི་ཁང་པ།")
['རྒྱལ་པོ', 'འི་', 'ཁང་པ', '།']
"""

from importlib import import_module
from importlib.util import find_spec
from typing import TYPE_CHECKING

from tsheg.document import Argument, Document, Entity, Predicate, PredicatePart, Sentence, Token
from tsheg.errors import TshegError
from tsheg.text.stop_words import STOP_WORDS

if TYPE_CHECKING:
    from tsheg.annotator import Annotator
    from tsheg.api import (
        annotate,
        annotate_many,
        annotate_table,
        normalize,
        search_key,
        search_terms,
        sentences,
        shad_units,
        syllables,
        words,
    )
    from tsheg_app.api import build as build
    from tsheg_app.api import open_build as open_build

__version__ = "0.3.0.dev0"
__all__ = [
    "STOP_WORDS",
    "Annotator",
    "Argument",
    "Document",
    "Entity",
    "Predicate",
    "PredicatePart",
    "Sentence",
    "Token",
    "TshegError",
    "annotate",
    "annotate_many",
    "annotate_table",
    "normalize",
    "search_key",
    "search_terms",
    "sentences",
    "shad_units",
    "syllables",
    "words",
]  # fmt: skip
_ABOVE = ("build", "open_build", "beam")  # the only imports that point up the layers


def _check_whole(name: str) -> None:
    if not find_spec("tsheg_app"):
        raise ImportError(
            f"tsheg.{name} needs all of tsheg, not only its language. In tsheg's folder, run: pip install ."
        )


if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        # Numba takes a while to load, and `tsheg --help` needs none of it.
        if name in __all__:
            return globals().setdefault(name, getattr(import_module("tsheg.api"), name))
        if name in _ABOVE:
            _check_whole(name)
            return import_module("tsheg.beam") if name == "beam" else getattr(import_module("tsheg_app.api"), name)
        raise AttributeError(f"module 'tsheg' has no attribute {name!r}")

    def __dir__() -> list[str]:
        return [*__all__, *(_ABOVE[:2] if find_spec("tsheg_app") else ())]
