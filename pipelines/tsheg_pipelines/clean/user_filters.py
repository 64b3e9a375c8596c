"""A user's own filters: finding them, holding them to their contract, and the stage that runs them."""

import pickle
import sys
import traceback
from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache
from pathlib import Path
from types import ModuleType
from typing import Any, NamedTuple

import cloudpickle
import numpy as np
import pyarrow as pa

from tsheg.errors import FilterError, SettingsError
from tsheg_pipelines.dedup.fingerprint_stage import measured_documents
from tsheg_schemas.config import filter_file
from tsheg_schemas.settings import ClusterSettings, filter_name
from tsheg_schemas.stage import CLEANED, CUTS, FILTERED, FINGERPRINTS, Request, Resource, Stage
from tsheg_schemas.storage.code import library_version
from tsheg_schemas.storage.keys import key_for
from tsheg_schemas.storage.store import Shard
from tsheg_schemas.task import Task


def defined_in(name: str, file: str, source: bytes) -> Any:
    module = ModuleType(f"tsheg_filters_{Path(file).stem}")
    module.__file__, sys.modules[module.__name__] = file, module
    if (folder := str(Path(file).parent)) not in sys.path:
        sys.path.append(folder)  # it may import the files beside it
    try:
        exec(compile(source, file, "exec"), vars(module))
    except (Exception, SystemExit) as error:
        raise fault_in(error, file, file, f"loading the filter {name}") from None
    if not callable(function := vars(module).get(name)):
        own = [key for key, each in vars(module).items() if getattr(each, "__module__", None) == module.__name__]
        raise SettingsError(f"{file}: has no function called {name} (it has: {', '.join(own) or 'none'}).")
    return function


def plain_function(function: Any) -> Any:
    """The plain function within a partial, a decorator or an object."""
    while inner := getattr(function, "__wrapped__", None) or getattr(function, "func", None):
        function = inner
    return function if hasattr(function, "__code__") else type(function).__call__


def place_of(function: Any) -> tuple[str, int]:
    code = getattr(plain_function(function), "__code__", None)
    return (code.co_filename, code.co_firstlineno) if code else (repr(function), 1)


def fault_in(error: BaseException, code_file: str, file: str, what: str) -> BaseException:
    """Code that came in a pickle has lost its file's name."""
    if isinstance(error, MemoryError):
        return error
    lines = [frame.lineno for frame in traceback.extract_tb(error.__traceback__) if frame.filename == code_file]
    line = lines[-1] if lines else getattr(error, "lineno", 1)
    cause = " ".join(f"{type(error).__name__}: {error}".split())[:300]
    return FilterError(f"{file}, line {line}: {what} raised {cause}")


Function = Callable[[pa.Table], Iterable[str | None]]


class UserFilter(NamedTuple):
    name: str
    key: str  # of its code, and of the values that this uses
    file: str
    content: bytes
    is_source: bool  # the file's content, which each worker runs; or else a pickle

    def reasons(self, documents: pa.Table) -> list[str | None]:
        function = _loaded(self)
        try:
            found = function(documents)
            reasons = _as_list(found)
        except (Exception, SystemExit) as error:
            raise fault_in(error, place_of(function)[0], self.file, f"the filter {self.name}") from None
        if reasons is None:
            fault = f"returned {found!r:.40}"
        elif len(reasons) != len(documents):
            fault = f"returned {len(reasons):,} values for {len(documents):,} documents"
        elif wrong := [each for each in reasons if each is not None and not (isinstance(each, str) and each.strip())]:
            fault = f"returned {wrong[0]!r:.40} for a document"
        else:
            return reasons
        advice = "For each row, return a reason to reject it, or None."
        raise FilterError(f"{self.file}, line {place_of(function)[1]}: the filter {self.name} {fault}. {advice}")


def _as_list(found: Any) -> list[Any] | None:
    if hasattr(found, "isna"):  # pandas, which turns None into NaN
        found = pa.array(found, from_pandas=True)
    if isinstance(found, pa.Array | pa.ChunkedArray):
        return list(found.to_pylist())
    return list(found) if isinstance(found, Iterable) and not isinstance(found, str) else None


def user_filter(given: str | Function, for_cluster: bool) -> UserFilter:
    """`given` is FILE.py:NAME, or the function itself."""
    if isinstance(given, str):
        path, name = filter_file(given)
        source = path.read_bytes()
        return UserFilter(name, key_for(defined_in(name, str(path), source)), str(path), source, True)
    return UserFilter(filter_name(given), key_for(given), place_of(given)[0], _pickled(given, for_cluster), False)


def _pickled(function: Function, for_cluster: bool) -> bytes:
    module = sys.modules.get(getattr(plain_function(function), "__module__", ""))
    # A cluster's workers have the libraries, but not the user's own module.
    if by_value := for_cluster and module and not library_version(module.__name__):
        cloudpickle.register_pickle_by_value(module)
    try:
        return bytes(cloudpickle.dumps(function))
    except Exception as error:
        file, line = place_of(function)
        raise FilterError(
            f"{file}, line {line}: the filter {filter_name(function)} cannot be sent to workers ({error}). "
            "Put it in a file, and pass 'FILE.py:NAME'."
        ) from error
    finally:
        if by_value:
            cloudpickle.unregister_pickle_by_value(module)


@lru_cache(maxsize=16)
def _loaded(own: UserFilter) -> Any:
    return defined_in(own.name, own.file, own.content) if own.is_source else pickle.loads(own.content)


def _load(request: Request) -> list[UserFilter]:
    return [user_filter(each, request.settings.cluster != ClusterSettings()) for each in request.settings.filters]


USER_FILTERS = Resource(
    "filters", _load, keyed_by=lambda filters: (UserFilter, [(each.name, each.key) for each in filters])
)


def filtered(documents: pa.Table, verdicts: pa.Table, filters: Sequence[UserFilter]) -> pa.Table:
    """`verdicts` has a `reason` and a `detail` for each document. A filter sees only those that have none yet."""
    reasons, details = verdicts["reason"].to_pylist(), verdicts["detail"].to_pylist()
    for own in filters:
        rows = np.flatnonzero([reason is None for reason in reasons])
        for row, reason in zip(rows, own.reasons(documents.take(rows)) if len(rows) else (), strict=True):
            if reason:
                reasons[row], details[row] = reason, f"the filter {own.name} rejected it"
    return pa.table([reasons, details], schema=FILTERED.schema)


def filter_shard(task: Task) -> Shard:
    documents, verdicts = (
        measured_documents(task).drop_columns("text_key"),
        task.read(FINGERPRINTS, ["reason", "detail"]),
    )
    return task.save({FILTERED: filtered(documents, verdicts, task.resource(USER_FILTERS))})


FILTER = Stage(
    "filter",
    filter_shard,
    reads=[CLEANED, CUTS, FINGERPRINTS],
    writes=[FILTERED],
    resources=[USER_FILTERS],
    only_with=USER_FILTERS,
)
