"""The public repositories, at the commits that the model card names, and fetching them with git."""

import os
import shutil
import subprocess
import tempfile
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from tsheg.errors import InputError, PassingError, SettingsError
from tsheg_app.public_data import prepare, splits
from tsheg_schemas.faults import without_credentials


class Dataset(NamedTuple):
    repository: str
    commit: str
    content: str
    licence: str  # as the repository states it
    prepare: Callable[[Path, Path], None]  # from a checkout, into the data folder
    gold_sets: tuple[str, ...] = ()  # the folders that it cuts into train, dev and test


DATASETS = {
    "kangyur": Dataset("Esukhia/derge-kangyur", "a582cf4", "The Derge Kangyur", "public domain", prepare.kangyur),
    "lim": Dataset(
        "tibetan-nlp/modern-tibetan-corpus",
        "91796f2",
        "News and literature; verbs and their links, by Jamyang Dakpa and Tashi Dhondup",
        "MIT; the contemporary-* texts carry tibetcm.com's copyright notice",
        prepare.lim,
        ("lim", "headlines"),
    ),
    "nanhai": Dataset(
        "Esukhia/Corpora",
        "ef60ced",
        "Modern words; transcripts and stories",
        "CC BY 4.0; its CITATION.cff says CC BY-NC",
        prepare.nanhai,
        ("nanhai",),
    ),
    "soas": Dataset(
        "tibetan-nlp/classical-tibetan-corpus",
        "b6f9a2b",
        "Classical words and tags, by SOAS",
        "CC BY 4.0",
        prepare.soas,
        ("soas",),
    ),
    "soas-links": Dataset(
        "tibetan-nlp/classical-tibetan-corpus",
        "ef1be0a",
        "Classical verbs and their links, by SOAS",
        "CC BY 4.0",
        prepare.soas_links,
        ("soas-links",),
    ),
    "silver": Dataset(
        "Divergent-Discourses/Tibetan_SpaCy-Model",
        "77a83f0",
        "Modern tags, model-labelled by their makers",
        "Apache-2.0",
        prepare.silver,
    ),
    "monlam": Dataset("MonlamIT/Tibetan-Lexicon", "33e2c21", "The Monlam word list", "Apache-2.0", prepare.monlam),
    "verbs": Dataset("tibetan-nlp/tibetan-verbs-database", "ca6ba75", "Verb stems", "CC0", prepare.verbs),
    "bdrc": Dataset(
        "buda-base/BDRC-Lib-App",
        "acb3f7b",
        "Names of people, from BDRC",
        "Apache-2.0 by its package.json; the data states none",
        prepare.bdrc,
    ),
    "dzongkha": Dataset("openlanguagedata/seed", "40dc000", "Dzongkha sentences", "CC BY-SA 4.0", prepare.dzongkha),
    "botok": Dataset("Esukhia/botok-data", "c5e1d70", "Botok's general pack", "public domain", prepare.botok),
    "monlam-phrases": Dataset(
        "MonlamIT/Tibetan-Lexicon",
        "6fa9b20",
        "Monlam's longer list, with phrases",
        "Apache-2.0",
        prepare.monlam_phrases,
    ),
}


def _git(*arguments: str | Path) -> None:
    if not shutil.which("git"):
        raise SettingsError("tsheg datasets needs git. Install it.")
    # BRAT offsets count every character, so line ends must stay as they are.
    command = ["git", "-c", "core.autocrlf=false", *arguments]
    done = subprocess.run(
        command, capture_output=True, text=True, errors="replace", env=os.environ | {"GIT_TERMINAL_PROMPT": "0"}
    )
    if done.returncode:
        raise PassingError(without_credentials(f"git failed: {' '.join(done.stderr.split())[-300:]}"))


def fetch(name: str, dataset: Dataset, mirror: str, data: Path) -> bool:
    """Return False if `data` has it already. Its licence note is written last, and marks it as whole."""
    note = data / "licences" / f"{name}.txt"
    terms = f"{dataset.content}\n{dataset.repository} at {dataset.commit}\nLicence: {dataset.licence}\n"
    terms += f"Splits: {zlib.crc32(splits.TABLE.read_bytes()):08x}\n" if dataset.gold_sets else ""
    if note.exists() and note.read_text("utf-8") == terms:
        return False
    data.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".fetch-", dir=data) as scratch:
        checkout, prepared = Path(scratch) / "checkout", Path(scratch) / "prepared"
        _git(
            "clone",
            "--quiet",
            "--filter=blob:none",
            "--no-checkout",
            "--",
            f"{mirror.rstrip('/')}/{dataset.repository}",
            checkout,
        )
        _git("-C", checkout, "checkout", "--quiet", "--detach", dataset.commit)
        try:
            dataset.prepare(checkout, prepared)
        except InputError as error:
            raise InputError(f"{dataset.repository} at {dataset.commit}: {error}") from error
        for folder in filter(Path.exists, (data / name for name in dataset.gold_sets)):
            # Mixed with another split's files, test text would be trained on.
            folder.rename(tempfile.mkdtemp(prefix=f"{folder.name}.earlier-", dir=data))
        for file in filter(Path.is_file, list(prepared.rglob("*"))):
            (target := data / file.relative_to(prepared)).parent.mkdir(parents=True, exist_ok=True)
            file.replace(target)
    note.parent.mkdir(exist_ok=True)
    note.write_text(terms, "utf-8")
    return True
