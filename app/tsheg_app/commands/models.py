"""The commands that make and score models."""

import json
import sys
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from tsheg.errors import SettingsError
from tsheg_app.commands.options import Config, Gpus, Models, Ray, WordList, Workers, named_profile
from tsheg_app.progress import say
from tsheg_app.public_data.layout import GoldPaths

GoldProfile = Annotated[
    str | None, typer.Option(help="Take all the gold words as this profile's.", callback=named_profile)
]
Nanhai = Annotated[list[Path] | None, typer.Option(help="Modern words, in the Nanhai format.")]
Soas = Annotated[list[Path] | None, typer.Option(help="Classical words and tags, in the SOAS format.")]
Lim = Annotated[list[Path] | None, typer.Option(help="Verbs and their links, as BRAT files.")]
SoasLinks = Annotated[list[Path] | None, typer.Option(help="Classical verbs and their links, as BRAT files.")]
Conllu = Annotated[list[Path] | None, typer.Option(help="What annotate --to conllu wrote, as you corrected it.")]
Dev = Annotated[list[Path] | None, typer.Option(help="Gold that chooses a refiner's epoch.")]
HoldOut = Annotated[list[Path] | None, typer.Option(help="Text or JSONL that a refiner must not learn from.")]


class Preset(StrEnum):
    compact = "compact"
    paper = "paper"


class Split(StrEnum):
    train = "train"
    dev = "dev"
    test = "test"


def train(
    out: Annotated[Path, typer.Option(help="A new folder for the bundle.")],
    conllu: Conllu = None,
    start: Annotated[
        str | None, typer.Option("--from", help="The bundle that --conllu corrects: shipped, or a folder.")
    ] = None,
    nanhai: Nanhai = None,
    nanhai_extra: Annotated[list[Path] | None, typer.Option(help="More Nanhai files, with no hyphens.")] = None,
    soas: Soas = None,
    lim: Lim = None,
    soas_links: SoasLinks = None,
    silver: Annotated[list[Path] | None, typer.Option(help="CoNLL-U that a model tagged, for its names.")] = None,
    data: Annotated[Path | None, typer.Option(help="What tsheg datasets fetched: learn from all of it.")] = None,
    profile: GoldProfile = None,
    word_list: WordList = None,
    verbs: Annotated[Path | None, typer.Option(help="A CSV of stems: present, past, future, imperative.")] = None,
    models: Annotated[Path | None, typer.Option(help="The bundle that supplies what is not retrained.")] = None,
    refiner: Annotated[Preset | None, typer.Option(help="Also train a neural refiner of this kind.")] = None,
    build: Annotated[Path | None, typer.Option(help="A build, whose text a refiner learns from.")] = None,
    teacher: Annotated[
        str | None, typer.Option(help="large, or a bundle, whose labels of the raw text in --data teach every model.")
    ] = None,
    dev_nanhai: Dev = None,
    dev_soas: Dev = None,
    hold_out: HoldOut = None,
    config: Config = None,
    workers: Workers = None,
    gpus: Gpus = None,
    ray: Ray = None,
) -> None:
    """Make a model bundle from corrections, or from gold data. Each takes a file or a folder, and may be repeated."""
    if start and not conllu:
        raise SettingsError("--from goes on from a bundle with your corrections. Pass them as --conllu FILE.")
    paths = GoldPaths.given(nanhai, soas, lim, nanhai_extra, word_list, verbs, soas_links, silver)
    if conllu and (any(paths) or data or refiner or teacher or (start and models)):
        raise SettingsError("--conllu takes only --from, --profile and --out. Train on other gold in a run of its own.")
    if data and (any(paths) or dev_nanhai or dev_soas or profile):
        raise SettingsError("--data names all the gold. Leave out the other gold options, or name each set yourself.")
    if teacher and not data:
        raise SettingsError("a teacher labels the raw text that tsheg datasets fetched. Pass --data DIR.")
    refiner = refiner or (Preset.compact if teacher else None)
    if refiner and not (build or teacher):
        raise SettingsError("a refiner also learns from raw text. Pass --build DIR.")
    if not refiner and any(
        each is not None for each in (build, dev_nanhai, dev_soas, hold_out, config, workers, gpus, ray)
    ):
        raise SettingsError("--build, --dev-*, --hold-out, --config, --workers, --gpus and --ray need --refiner.")
    if conllu:
        from tsheg_app.training.corrections import SHIPPED, train_corrections

        train_corrections(conllu, start or str(models or SHIPPED), out, profile)
        say(f"Wrote {out}. Use it with --models {out}", sys.stdout)
        return
    from tsheg.bundle import Bundle
    from tsheg.gold.common_words import common_words
    from tsheg.gold.sets import read_gold
    from tsheg.layers.refiner.presets import require_torch
    from tsheg.profiles import NAMES
    from tsheg.training.train import train_bundle

    gold = read_gold(*(GoldPaths.fetched(data, "train") if data else paths))
    gold = gold.only_for(profile) if profile else gold
    gold.common_words = {name: common_words(name) for name in NAMES if data}
    if refiner:
        require_torch("training a refiner")
        from tsheg.annotator import Annotator
        from tsheg.folders import check_unused
        from tsheg_app.training.refiner import train_refiner
        from tsheg_app.training.run import Material
        from tsheg_app.training.teacher import raw_build, train_from_teacher
        from tsheg_pipelines.dedup.overlap import read_held_out
        from tsheg_schemas.config import load_settings
        from tsheg_schemas.settings import InputSettings, TrainSettings
        from tsheg_schemas.storage.output import published_build

        options = {"workers": workers, "gpus": gpus, "ray": ray}
        settings = load_settings(TrainSettings, config, options)
        dev = read_gold(*(GoldPaths.fetched(data, "dev") if data else GoldPaths.given(dev_nanhai, dev_soas)))
        dev = dev.only_for(profile) if profile else dev
        held_out = read_held_out([str(path) for path in hold_out or []], InputSettings())
        test = read_gold(*GoldPaths.fetched(data, "test")).documents() if data else []
        texts = [each.text for each in held_out] + [each.text for each in test]
        check_unused(out)
        if teacher and data:
            taught_by, base = Annotator(teacher), Bundle(models)
            material = Material(gold, dev, texts, published_build(build) if build else raw_build(data, out, base))
            train_from_teacher(taught_by, refiner.value, material, data, base, out, settings)
        elif build:
            material = Material(gold, dev, texts, published_build(build))
            train_refiner(refiner.value, material, Bundle(models), out, settings)
    else:
        train_bundle(gold, Bundle(models), out, say)
    say(f"Wrote {out}. Use it with --models {out}", sys.stdout)


def evaluate(
    nanhai: Nanhai = None,
    soas: Soas = None,
    lim: Lim = None,
    soas_links: SoasLinks = None,
    conllu: Conllu = None,
    data: Annotated[Path | None, typer.Option(help="What tsheg datasets fetched: score its four gold sets.")] = None,
    split: Annotated[Split, typer.Option(help="The part of --data to score.")] = Split.test,
    profile: GoldProfile = None,
    models: Models = None,
    skip: Annotated[str | None, typer.Option(help="refine, to score the baseline.")] = None,
) -> None:
    """Score a bundle on gold data, from raw text. Prints percentages as JSON."""
    paths = {"nanhai": nanhai, "soas": soas, "lim": lim, "soas-links": soas_links}
    sets = {name: given or ([data / name / split] if data else []) for name, given in paths.items()}
    if not (conllu or any(sets.values())):
        raise SettingsError("nothing to score. Pass --data, --nanhai, --soas, --lim, --soas-links or --conllu.")
    if skip not in (None, "refine"):
        raise SettingsError(f"--skip cannot be {skip!r}. It should be 'refine'.")
    from tsheg.annotator import Annotator
    from tsheg.evaluation import evaluate as score
    from tsheg.gold.sets import read_gold

    gold = read_gold(sets["nanhai"], sets["soas"], sets["lim"], soas_links=sets["soas-links"], conllu=conllu or [])
    gold = gold.only_for(profile) if profile else gold
    print(json.dumps(score(Annotator(models), gold, refine=not skip), indent=2))
