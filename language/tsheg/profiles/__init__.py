"""The kinds of text. A bundle has a segmenter for each of the first two, and may have one for any other."""

from typing import NamedTuple

from tsheg.errors import SettingsError


class Profile(NamedTuple):
    """The models for one kind of text, by their names in a bundle. Its segmenter has the profile's own name."""

    pos: str
    predicates: str | None  # with none, rules find them
    auxiliary: str  # the UPOS of auxiliaries and copulas
    arguments: str = "arguments-classical"
    student: str = "student-classical"


# Today's Tibetan. Its tags follow the modern gold, which calls every auxiliary a verb.
MODERN = Profile(
    pos="pos-modern", predicates="predicates", auxiliary="VERB", arguments="arguments-modern", student="student-modern"
)
CLASSICAL = Profile(pos="pos-classical", predicates="predicates-classical", auxiliary="AUX")

PROFILES = {
    "modern": MODERN,
    "classical": CLASSICAL,
}
NAMES = tuple(PROFILES)
AUTO = "auto"  # chooses between the first two, and takes the first for text that is too short to tell


def check_profile(name: str, choices: tuple[str, ...] = (AUTO, *NAMES)) -> None:
    if name not in choices:
        raise SettingsError(f"no profile is called {name!r}. Choose from: {', '.join(choices)}.")
