"""The commands that train the large model."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from tsheg_app.commands.options import Config, Gpus, Ray, Workers
from tsheg_app.progress import say

large = typer.Typer(help="Pretrain or fine-tune the large model.", no_args_is_help=True, rich_markup_mode=None)

Out = Annotated[Path, typer.Option(help="A new folder for the bundle.")]
Corpus = Annotated[Path, typer.Argument(metavar="BUILD", help="A build of the raw text.")]
Data = Annotated[Path, typer.Option(help="What tsheg datasets fetched.")]


@large.command()
def pretrain(
    build: Corpus,
    out: Out,
    data: Data,
    start: Annotated[Path | None, typer.Option("--from", help="large, or a folder. Default: a new network.")] = None,
    config: Config = None,
    workers: Workers = None,
    gpus: Gpus = None,
    ray: Ray = None,
) -> None:
    """Teach a network to guess hidden syllables. It labels nothing well until it is fine-tuned."""
    from tsheg.layers.refiner.presets import require_torch

    require_torch("pretraining")
    from tsheg_app.training import large as training

    settings = training.settings_from(config, workers=workers, gpus=gpus, ray=ray)
    training.pretrain(build, data, start, out, settings)
    say(f"Wrote {out}. Go on with: tsheg large fine-tune --from {out}", sys.stdout)


@large.command()
def fine_tune(
    build: Corpus,
    out: Out,
    data: Data,
    start: Annotated[Path, typer.Option("--from", help="large, or a folder that pretrain wrote.")] = Path("large"),
    config: Config = None,
    workers: Workers = None,
    gpus: Gpus = None,
    ray: Ray = None,
) -> None:
    """Teach a pretrained network words, tags, predicates, arguments and entities, from all the gold at once."""
    from tsheg.layers.refiner.presets import require_torch

    require_torch("fine-tuning")
    from tsheg_app.training import large as training

    settings = training.settings_from(config, workers=workers, gpus=gpus, ray=ray)
    training.fine_tune(build, data, start, out, settings)
    say(f"Wrote {out}. Use it with --models {out}", sys.stdout)
