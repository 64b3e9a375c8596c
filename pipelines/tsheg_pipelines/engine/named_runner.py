"""A runner that `--beam-option=--runner=NAME` names, and tsheg as a wheel for the runners that install one."""

import base64
import hashlib
import hmac
import pickle
import re
import secrets
import tempfile
import zipfile
from collections.abc import Callable, Sequence
from concurrent.futures import wait
from contextlib import suppress
from functools import partial
from importlib import metadata
from pathlib import Path
from typing import Any

from tsheg import __version__
from tsheg.errors import PassingError, SettingsError, TshegError
from tsheg_pipelines.engine.beam import FnApiRunner, PipelineOptions, apply_steps, beam
from tsheg_pipelines.engine.runner import Keyed, Results, Runner, Step
from tsheg_schemas.background import TICK_SECONDS, started
from tsheg_schemas.faults import check_reachable, explained, without_credentials
from tsheg_schemas.storage.folder import Folder
from tsheg_schemas.storage.keys import package_folders, source_key


def write_wheel(folder: Path) -> Path:
    """From what is installed, since the source and a build tool may not be here."""
    about = [f"Metadata-Version: 2.1\nName: tsheg\nVersion: {__version__}\n"]
    with suppress(metadata.PackageNotFoundError):
        about += [f"Requires-Dist: {each}\n" for each in metadata.requires("tsheg") or () if "extra ==" not in each]
    files = {
        file.relative_to(package.parent).as_posix(): file.read_bytes()
        for package in package_folders()
        for file in sorted(package.rglob("*"))
        if file.is_file() and "__pycache__" not in file.parts
    }
    info = f"tsheg-{__version__}.dist-info"
    files[f"{info}/METADATA"] = "".join(about).encode()
    files[f"{info}/WHEEL"] = b"Wheel-Version: 1.0\nGenerator: tsheg\nRoot-Is-Purelib: true\nTag: py3-none-any\n"
    record = [f"{name},sha256={_digest(content)},{len(content)}\n" for name, content in files.items()]
    files[f"{info}/RECORD"] = "".join([*record, f"{info}/RECORD,,\n"]).encode()
    with zipfile.ZipFile(path := folder / f"tsheg-{__version__}-py3-none-any.whl", "w") as wheel:
        for name, content in files.items():
            wheel.writestr(name, content)
    return path


def _digest(content: bytes) -> str:
    return base64.urlsafe_b64encode(hashlib.sha256(content).digest()).decode().rstrip("=")


_STRAY = "a Beam worker has another version of tsheg"


def on_named_runner(runner: Runner, groups: Sequence[list[Any]], steps: Sequence[Step]) -> Results:
    """Such a runner gives nothing back, so the sink writes each result to a file."""
    secret, running, read = secrets.token_bytes(32), list[Any](), set[str]()

    def run() -> None:
        pipeline = beam.Pipeline(options=_options(runner, write_wheel(Path(staged))))
        checked = [steps[0]._replace(function=partial(_with_source, source_key(), steps[0].function)), *steps[1:]]
        _ = apply_steps(pipeline, groups, checked) | "save" >> beam.Map(_save, folder, secret)
        running.append(pipeline.run(test_runner_api=False))
        running[0].wait_until_finish()

    with tempfile.TemporaryDirectory() as staged, runner.scratch_folder() as folder:
        job, has_ended = started(run), False
        try:
            while not has_ended:
                has_ended = bool(wait([job], TICK_SECONDS).done)
                read.update(new := [name for name in folder.names() if name.isdigit() and name not in read])
                yield folder.each(partial(_saved, folder, secret), new)
        finally:
            if running and not job.done():
                running[0].cancel()
    if error := job.exception():
        raise _explained(error) or error
    if missing := len(groups) - len(read):
        raise PassingError(f"{missing} tasks left no result. Do all workers see {runner.scratch}?")


def _options(runner: Runner, wheel: Path) -> PipelineOptions:
    """The user's come last, and so prevail."""
    embedded = [f"--runner={FnApiRunner.__module__}.FnApiRunner", f"--direct_num_workers={runner.workers}"]
    staging = [f"--extra_package={wheel}", "--experiments=disable_logging_submission_environment"]
    options = PipelineOptions([*embedded, *staging, *runner.cluster.beam_options])
    if (endpoint := options.get_all_options()["job_endpoint"]) not in (None, "embed"):
        check_reachable("the Beam job server", endpoint)
    return options


def _save(result: Keyed, folder: Folder, secret: bytes) -> None:
    content = pickle.dumps(result)
    folder.write(str(result[0]), hmac.digest(secret, content, "sha256") + content)


def _saved(folder: Folder, secret: bytes, name: str) -> Any:
    """A pickle can run code, and others may write to the bucket. So only what this pipeline signed is loaded."""
    signed = folder.read(name) or b""
    if not hmac.compare_digest(signed[:32], hmac.digest(secret, signed[32:], "sha256")):
        raise PassingError(f"{folder.path / name}: this result is not as its task wrote it.")
    return pickle.loads(signed[32:])


def _with_source(source: str, function: Callable[..., list[Keyed]], key: int, values: list[Any]) -> list[Keyed]:
    """A pool of workers may ignore what is staged, and other code's results must not be stored under our keys."""
    if source_key() != source:
        raise SettingsError(_STRAY)
    return function(key, values)


def _explained(error: BaseException) -> TshegError | None:
    """What a worker raised comes back only as text. One that passed through a task is left as it is."""
    text = without_credentials(str(error)).strip()
    if _STRAY in text or re.search(r"No module named 'tsheg|Can't get attribute .*tsheg", text):
        return SettingsError(f"{_STRAY}, or none. Start it through Beam's boot program, or install this one there.")
    if type(error).__module__.startswith("grpc"):
        return PassingError("the Beam job server was lost.")
    if "tsheg_pipelines" in text or "tsheg-error-" in text:
        return None
    last_line = text.rpartition("\n")[2][:400] or repr(error)
    return explained(error) or SettingsError(f"the Beam runner failed: {last_line}")
