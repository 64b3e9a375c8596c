"""Sending a command to a Ray cluster through its Jobs API, with this package and the small files that it names."""

import asyncio
import logging
import re
import shlex
import shutil
import sys
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from importlib.util import find_spec
from itertools import pairwise
from pathlib import Path
from typing import Any

from tsheg.errors import PassingError, SettingsError
from tsheg_app.commands.options import split_options
from tsheg_app.exits import STOPPED
from tsheg_schemas.config import LARGE, filter_file, read_toml
from tsheg_schemas.faults import check_reachable, without_credentials
from tsheg_schemas.storage.keys import package_folders

_FILES = ("--config", "--models", "--words")
_COMMANDS = ("build", "train")


@contextmanager
def connected(address: str) -> Iterator[Any]:
    if not address.startswith(("http://", "https://")) or "@" in address:
        raise SettingsError(
            "--ray must be the Jobs server's URL, such as http://HOST:8265. Set RAY_AUTH_TOKEN for a token."
        )
    check_reachable("the Ray Jobs server", address)
    if not find_spec("aiohttp_cors"):
        raise SettingsError("tsheg submit needs Ray's job client. In tsheg's folder, run: pip install \".[cluster]\"")
    import ray
    from ray.job_submission import JobSubmissionClient

    logging.getLogger("ray").setLevel(logging.ERROR)
    for name in (
        "ray.dashboard.modules.dashboard_sdk",
        "ray._private.runtime_env.packaging",
        "ray._common.runtime_env_package",
    ):
        logging.getLogger(name).setLevel(logging.ERROR)
    try:
        client = JobSubmissionClient(address)
        theirs = client._do_request("GET", "/api/version", timeout=10).json()["ray_version"]
        if theirs != ray.__version__:
            raise SettingsError(
                f"the cluster has Ray {theirs}, and this machine {ray.__version__}. Install the same on both."
            )
        yield client
    except (RuntimeError, ValueError, KeyError, ray.exceptions.RayError) as error:
        cause = without_credentials(str(error).strip().split("\n")[-1])
        raise PassingError(f"the Ray Jobs server at {address} refused: {cause[:300]}") from error


def packed(command: Sequence[str], folder: Path) -> list[str | Path]:
    """Copy the settings, the bundle, the word list and the filters into `folder`. Return the command that uses them.

    Each Path in that command is relative to `folder`.
    """
    words = split_options(command)
    given = dict(pairwise(words))  # by option; the last of each counts
    _check_command(words, given.get("--out"))
    config = read_toml(Path(given["--config"])) if "--config" in given else {}
    for name in ("models", "words"):
        if isinstance(config.get(name), Path) and f"--{name}" not in given:
            words += [f"--{name}", str(config[name])]
    if "--filter" not in given:
        words += [word for each in config.get("filters", []) for word in ("--filter", each)]
    if "--ray" not in given and (words[0] == "build" or "--refiner" in given):
        words += ["--ray", "auto"]
    return [_sent(before, word, folder, at) for at, (before, word) in enumerate(pairwise(["", *words]))]


def _check_command(words: Sequence[str], out: str | None) -> None:
    if not words or words[0] not in _COMMANDS:
        raise SettingsError(f"give a command to run: {' or '.join(_COMMANDS)}, with its own arguments.")
    if any(re.search("://.*(@|[?&]sig=)", word) for word in words):
        raise SettingsError("a job's arguments may hold no credentials. Give them to the cluster's own environment.")
    if out is not None and "://" not in out and not Path(out).is_absolute():
        raise SettingsError(f"--out {out} would vanish with the job. Give an absolute path on the cluster, or a URL.")


def _sent(option: str, value: str, folder: Path, position: int) -> str | Path:
    """If the value names a file that goes with the job, the name of its copy in `folder`. Otherwise the value."""
    if option == "--filter":
        file, function = filter_file(value)
        copy = Path(f"filter-{position}", file.name)
        (folder / copy.parent).mkdir()
        shutil.copyfile(file, folder / copy)
        return Path(f"{copy}:{function}")
    if option not in _FILES or (option, value) == ("--models", LARGE):
        return value
    if not (path := Path(value)).exists():
        raise SettingsError(f"{path}: no such file or folder.")
    copy = Path(f"{option[2:]}-{position}{path.suffix}")
    (shutil.copytree if path.is_dir() else shutil.copyfile)(path, folder / copy)
    return copy


def submit(client: Any, command: Sequence[str]) -> str:
    with tempfile.TemporaryDirectory() as folder:
        words = packed(command, Path(folder))
        quoted = ['"$sent"/' * isinstance(word, Path) + shlex.quote(str(word)) for word in words]
        # Ray unpacks the folder anew for each node on a machine, which would take a working directory away.
        entrypoint = f'sent="$PWD" && cd / && python -m tsheg_app {" ".join(quoted)}'
        for source in package_folders():
            shutil.copytree(source, Path(folder) / source.name, ignore=shutil.ignore_patterns("__pycache__"))
        return str(client.submit_job(entrypoint=entrypoint, runtime_env={"working_dir": folder}))


def follow(client: Any, job: str) -> int:
    """Print the job's log until it ends, and return its exit status."""

    async def relay() -> None:
        async for text in client.tail_job_logs(job):
            sys.stderr.write(text)
            sys.stderr.flush()

    while not client.get_job_info(job).status.is_terminal():
        asyncio.run(relay())
    info = client.get_job_info(job)
    if info.status == "FAILED" and not info.driver_exit_code:
        raise PassingError(f"job {job} failed on the cluster: {(info.message or '').strip().splitlines()[-1:]}")
    return STOPPED if info.status == "STOPPED" else int(info.driver_exit_code or 0)
