"""`tsheg train --conllu`: learn a user's corrections, and say how well they hold."""

import sys
from collections.abc import Iterator, Sequence
from pathlib import Path

from tsheg.bundle import Bundle
from tsheg.corrections.figures import THROUGHOUT, Tally
from tsheg.corrections.training import Outcome, train_on_corrections
from tsheg.gold.sets import read_gold
from tsheg.profiles import AUTO
from tsheg_app.progress import say

SHIPPED = "shipped"
_ROW = "{:<11}{:>12}{:>9}{:>21}{:>21}{:>7}"


def train_corrections(files: Sequence[Path], start: str, out: Path, profile: str | None) -> None:
    base = Bundle(None if start == SHIPPED else Path(start))
    outcome = train_on_corrections(read_gold([], [], [], conllu=files).conllu, base, out, say, profile or AUTO)
    for line in _lines(outcome):
        say(line, sys.stdout)


def _lines(outcome: Outcome) -> Iterator[str]:
    if not any(each.corrections.count for each in outcome.in_file.values()):
        yield "No corrections were found: the file says what the bundle says already."
        return
    yield _ROW.format("", "corrections", "learned", "throughout: held", "rarer: held", "lost")
    for layer, in_file in outcome.in_file.items():
        new, made = outcome.held_out[layer], in_file.corrections
        held = _share(new.throughout), _share(new.rare)
        yield _ROW.format(layer, f"{made.count:,}", f"{made.held:,}", *held, f"{new.loss:.2f}")
    figures = outcome.held_out.values()
    if count := sum(each.throughout.count for each in figures):
        share = sum(each.throughout.held for each in figures) / count
        yield f"Corrections that are made throughout hold in {share:.1%} of new text."
    else:
        yield f"No correction is made {THROUGHOUT} times or more, so how well one holds in new text cannot be told."
    yield f"Of what you left as it was, no layer loses more than {max(each.loss for each in figures):.2f} points."
    yield "New text is each fifth of your sentences in turn, held out from training."


def _share(tally: Tally) -> str:
    return f"{tally.held / tally.count:.1%} of {tally.count:,}" if tally.count else "-"
