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
from tsheg_app.exits import STOPPED
from tsheg_schemas.config import filter_file, read_toml
from tsheg_schemas.faults import check_reachable, without_credentials
from tsheg_schemas.storage.keys import package_folders

_FILES = ("--config", "--models", "--words")
_SENT = (*_FILES, "--filter")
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


def packed(command: Sequence[str], folder: Path) -> list[str]:
    """Copy the settings, the bundle, the word list and the filters into `folder`. Return the command that uses them."""
    if not command or command[0] not in _COMMANDS:
        raise SettingsError(f"give a command to run: {' or '.join(_COMMANDS)}, with its own arguments.")
    words = [part for word in command for part in (word.split("=", 1) if word.startswith("--") else [word])]
    if any(re.search("://.*(@|[?&]sig=)", word) for word in words):
        raise SettingsError("a job's arguments may hold no credentials. Give them to the cluster's own environment.")
    if "--out" in words[:-1] and "://" not in (out := words[words.index("--out") + 1]) and not Path(out).is_absolute():
        raise SettingsError(f"--out {out} would vanish with the job. Give an absolute path on the cluster, or a URL.")
    given = {option: Path(words[words.index(option) + 1]) for option in _FILES if option in words[:-1]}
    in_config = read_toml(given["--config"]) if "--config" in given else {}
    given = {f"--{name}": Path(in_config[name]) for name in ("models", "words") if name in in_config} | given
    for option, path in given.items():
        if not path.exists():
            raise SettingsError(f"{path}: no such file or folder.")
        name = f"{option[2:]}{path.suffix}"
        (shutil.copytree if path.is_dir() else shutil.copyfile)(path, folder / name)
        if option in words:
            words[words.index(option) + 1] = name
        else:
            words += [option, name]
    if "--filter" not in words:
        words += [word for each in in_config.get("filters", []) for word in ("--filter", each)]
    for at in (at for at in range(1, len(words)) if words[at - 1] == "--filter"):
        words[at] = _packed_filter(words[at], folder, f"filter-{at}")
    return (
        words if "--ray" in words or (command[0] == "train" and "--refiner" not in words) else [*words, "--ray", "auto"]
    )


def _packed_filter(given: str, folder: Path, name: str) -> str:
    file, function = filter_file(given)
    (folder / name).mkdir()
    shutil.copyfile(file, folder / name / file.name)
    return f"{name}/{file.name}:{function}"


def submit(client: Any, command: Sequence[str]) -> str:
    with tempfile.TemporaryDirectory() as folder:
        words = packed(command, Path(folder))
        quoted = ['"$sent"/' * (before in _SENT) + shlex.quote(word) for before, word in pairwise(["", *words])]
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
