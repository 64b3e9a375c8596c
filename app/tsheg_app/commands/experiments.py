"""The commands that rerun the two papers' experiments."""

from importlib.util import find_spec
from pathlib import Path
from typing import Annotated

import typer

from tsheg.errors import SettingsError
from tsheg_app.commands.options import Config, Gpus, WordList, Workers

experiment = typer.Typer(help="Rerun a paper's experiment.", no_args_is_help=True, rich_markup_mode=None)

Results = Annotated[Path, typer.Option(help="A new folder for the results.")]
Build = Annotated[Path, typer.Option(help="A build, whose text the models learn from.")]


@experiment.command()
def segmentation(
    out: Results,
    build: Build,
    nanhai: Annotated[Path | None, typer.Option(help="Modern gold: a folder with train, dev and test.")] = None,
    soas: Annotated[Path | None, typer.Option(help="Classical gold: a folder with train, dev and test.")] = None,
    word_list: WordList = None,
    config: Config = None,
    workers: Workers = None,
    gpus: Gpus = None,
) -> None:
    """A baseline from 2% of the gold, refined with all of it."""
    if bool(nanhai) == bool(soas):
        raise SettingsError("pass either --nanhai or --soas.")
    from tsheg.layers.refiner.presets import require_torch

    require_torch("the experiment")
    from tsheg.gold.sets import read_gold
    from tsheg_app.experiments.segmentation import ExperimentSettings, as_table, run_experiment
    from tsheg_app.training.run import Material
    from tsheg_schemas.config import load_settings
    from tsheg_schemas.storage.output import published_build

    settings = load_settings(ExperimentSettings, config, {"workers": workers, "gpus": gpus})
    gold, dev, test = (
        read_gold([nanhai / name] if nanhai else [], [soas / name] if soas else [], [], word_lists=lists or [])
        for name, lists in {"train": word_list, "dev": None, "test": None}.items()
    )
    held_out = [document.text for document in (*test.modern, *test.classical)]
    print(as_table(run_experiment(Material(gold, dev, held_out, published_build(build)), test, out, settings)))


@experiment.command()
def predicates(
    out: Results,
    build: Build,
    lim: Annotated[Path, typer.Option(help="BRAT files: a folder with train, dev and test.")],
    config: Config = None,
) -> None:
    """A CRF over words, with semantic features and twelve word2vec models."""
    if not find_spec("pycrfsuite"):
        raise SettingsError(
            'the experiment needs python-crfsuite. In tsheg\'s folder, run: pip install ".[experiments]"'
        )
    from tsheg.gold.sets import read_gold
    from tsheg_app.experiments.predicate_trials import PredicateExperimentSettings
    from tsheg_app.experiments.predicates import as_tables, run_experiment
    from tsheg_schemas.config import load_settings
    from tsheg_schemas.storage.output import published_build

    settings = load_settings(PredicateExperimentSettings, config, {})
    sets = [read_gold([], [], [lim / name]).predicates for name in ("train", "dev", "test")]
    print(as_tables(run_experiment(sets, published_build(build), out, settings)))
