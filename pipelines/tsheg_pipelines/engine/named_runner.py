"""A runner that `--beam-option=--runner=NAME` names, and tsheg as a wheel for the runners that install one."""

import base64
import hashlib
import re
import tempfile
import zipfile
from collections.abc import Sequence
from contextlib import suppress
from importlib import metadata
from pathlib import Path
from typing import Any

from tsheg import __version__
from tsheg.errors import PassingError, SettingsError, TshegError
from tsheg_pipelines.engine.beam import PipelineOptions, beam, started
from tsheg_schemas.faults import check_reachable, explained, without_credentials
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


def run_on_named_runner(transforms: Sequence[beam.PTransform], flags: Sequence[str]) -> None:
    if (endpoint := PipelineOptions(list(flags)).get_all_options()["job_endpoint"]) not in (None, "embed"):
        check_reachable("the Beam job server", endpoint)
    source, *steps = transforms
    with tempfile.TemporaryDirectory() as folder:
        own = [f"--extra_package={write_wheel(Path(folder))}", "--experiments=disable_logging_submission_environment"]
        try:
            checked = [source, "check" >> beam.Map(_with_source, source_key()), *steps]
            started(checked, None, [*own, *flags]).wait_until_finish()
        except Exception as error:
            if not (known := _explained(error)):
                raise
            raise known from error


def _with_source(element: Any, key: str) -> Any:
    """A pool of workers may ignore what is staged, and other code's results must not be stored under our keys."""
    if source_key() != key:
        raise SettingsError(_STRAY)
    return element


def _explained(error: Exception) -> TshegError | None:
    """What a worker raised comes back only as text. One that passed through a task is a bug."""
    text = without_credentials(str(error)).strip()
    if _STRAY in text or re.search(r"No module named 'tsheg|Can't get attribute .*tsheg", text):
        return SettingsError(f"{_STRAY}, or none. Start it through Beam's boot program, or install this one there.")
    if type(error).__module__.startswith("grpc"):
        return PassingError("the Beam job server was lost.")
    if "tsheg_pipelines" in text:
        return None
    last_line = text.rpartition("\n")[2][:400] or repr(error)
    return explained(error) or SettingsError(f"the Beam runner failed: {last_line}")
