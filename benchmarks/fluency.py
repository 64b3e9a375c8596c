"""How well `fluency` parts real pages from shuffled, OCR-damaged and menu text. Use text that it never saw."""

import argparse
import random
import re
from pathlib import Path

import numpy as np

from corpus import records
from measuring import show
from tsheg.bundle import Bundle
from tsheg.fluency import NAME, fluency_of
from tsheg.text.atoms import atoms_of
from tsheg.text.codepoints import from_strings

_SYLLABLE = re.compile("[ཀ-\u0fbc]+")
_PAGES, _SHORTEST, _LONGEST = 1000, 200, 4000  # the last two in code points
_LOOK_ALIKE = dict(
    zip("པབངདཅཆཤགསམཞནཏཧཡལ\u0f72\u0f7a\u0f7c\u0fb1\u0fb2", "བཔདངཆཅགཤམསནཞཧཏལཡ\u0f7a\u0f72\u0f7a\u0fb2\u0fb1", strict=True)
)
# Model-written.
_MENU = (
    "གཙོ་ངོས གསར་འགྱུར རིག་གནས ལོ་རྒྱུས ཆོས་ལུགས སློབ་གསོ དཔལ་འབྱོར ཆབ་སྲིད རྩོམ་རིག སྙན་ངག སྒྲུང་གཏམ པར་རིས བརྙན་འཕྲིན གླུ་གཞས "
    "ཡུལ་སྐོར འཕྲོད་བསྟེན ཁོར་ཡུག ལུས་རྩལ རྒྱལ་སྤྱི སྤྱི་ཚོགས ང་ཚོའི་སྐོར འབྲེལ་གཏུག འཚོལ་བཤེར ཐོ་འགོད ནང་འཛུལ ཕབ་ལེན དཔེ་མཛོད དཀར་ཆག"
).split()


def shuffled(text: str, chance: random.Random) -> str:
    syllables = _SYLLABLE.findall(text)
    chance.shuffle(syllables)
    return _SYLLABLE.sub(lambda _: syllables.pop(), text)


def misread(text: str, share: float, chance: random.Random) -> str:
    """That share of its letters become a look-alike, or are lost."""
    return re.sub(
        "[་ཀ-\u0fbc]", lambda found: _LOOK_ALIKE.get(found[0], "") if chance.random() < share else found[0], text
    )


def menu(chance: random.Random) -> str:
    return chance.choice(["། ", "།\n", " | "]).join(chance.sample(_MENU, chance.randint(8, 25)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", type=Path, nargs="+", help="JSONL")
    parser.add_argument("--source", help="only records with this source")
    given, chance, model = parser.parse_args(), random.Random(0), Bundle().arrays(NAME)
    rows = (row for file in given.files for row in records(file) if given.source in (None, row.get("source")))
    pages = [row["text"][:_LONGEST] for row in rows if len(_SYLLABLE.findall(row["text"][:_LONGEST])) * 4 > _SHORTEST]
    pages = chance.sample(pages, min(_PAGES, len(pages)))
    kinds = {
        "Real": pages,
        "Shuffled": [shuffled(page, chance) for page in pages],
        **{f"{share:.0%} misread": [misread(page, share, chance) for page in pages] for share in (0.05, 0.1)},
        "Menus": [menu(chance) for _ in pages],
    }
    scores = {kind: fluency_of(atoms_of(from_strings(texts)), model) for kind, texts in kinds.items()}
    for kind, own in scores.items():
        low, middle, high = np.percentile(own, [5, 50, 95])
        show(kind, f"{middle:.2f} ({low:.2f} to {high:.2f})", f"AUC {(scores['Real'][:, None] > own).mean():.3f}")


if __name__ == "__main__":
    main()
