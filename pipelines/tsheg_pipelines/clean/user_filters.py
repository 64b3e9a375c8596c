"""A user's own filters: finding them, holding them to their contract, and the stage that runs them."""

import io
import pickle
import sys
import traceback
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from functools import lru_cache
from pathlib import Path
from types import FunctionType, ModuleType
from typing import Any, NamedTuple

import cloudpickle
import numpy as np
import pyarrow as pa

from tsheg.errors import FilterError, SettingsError
from tsheg_pipelines.dedup.fingerprint_stage import measured_documents
from tsheg_schemas.config import filter_file
from tsheg_schemas.settings import ClusterSettings, filter_name
from tsheg_schemas.stage import CLEANED, CUTS, FILTERED, FINGERPRINTS, Request, Resource, Stage
from tsheg_schemas.storage.keys import PACKAGES, ByContent, key_for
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
        defined = [key for key, each in vars(module).items() if getattr(each, "__module__", None) == module.__name__]
        raise SettingsError(f"{file}: has no function called {name} (it has: {', '.join(defined) or 'none'}).")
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
    key: str  # of its file's content and its pickle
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
        key = key_for(source, _pickle_key(defined_in(name, str(path), source)))
        return UserFilter(name, key, str(path), source, True)
    try:
        with _users_code_by_value() if for_cluster else nullcontext():  # a cluster's workers have only the libraries
            content = bytes(cloudpickle.dumps(given))
    except Exception as error:
        file, line = place_of(given)
        raise FilterError(
            f"{file}, line {line}: the filter {filter_name(given)} cannot be sent to workers ({error}). "
            "Put it in a file, and pass 'FILE.py:NAME'."
        ) from error
    return UserFilter(filter_name(given), _pickle_key(given), place_of(given)[0], content, False)


class _KeyPickler(ByContent, cloudpickle.Pickler):
    def reducer_override(self, value: Any) -> Any:
        """What has no pickle, such as a lock, stands for its type. A class goes without cloudpickle's random id."""
        reduced = super().reducer_override(value)
        if isinstance(value, type) and reduced is not NotImplemented:
            return str, (value.__qualname__,), (value.__bases__, reduced[2:3])
        if not isinstance(value, type | FunctionType) and type(value) not in self.dispatch_table:
            try:
                return value.__reduce_ex__(4)
            except (TypeError, ValueError, NotImplementedError):
                return str, (type(value).__qualname__,)
        return reduced


def _pickle_key(function: Function) -> str:
    """It moves with the values that a filter uses, such as a list that its file reads when it is loaded."""
    with _users_code_by_value():
        _KeyPickler(content := io.BytesIO(), protocol=4).dump(function)
    return key_for(content.getvalue())


@contextmanager
def _users_code_by_value() -> Iterator[None]:
    """A pickle would otherwise hold only the names of functions that can be imported."""
    theirs = [module for name, module in list(sys.modules.items()) if _is_users(name, module)]
    for module in theirs:
        cloudpickle.register_pickle_by_value(module)
    try:
        yield
    finally:
        for module in theirs:
            cloudpickle.unregister_pickle_by_value(module)


def _is_users(name: str, module: object) -> bool:
    about = vars(module) if isinstance(module, ModuleType) else {}
    file, package = str(about.get("__file__")), name.partition(".")[0]
    is_installed = "-packages/" in file or package in PACKAGES or package in sys.stdlib_module_names
    return about.get("__name__") == name and file.endswith(".py") and not is_installed


@lru_cache(maxsize=16)
def _loaded(user_filter: UserFilter) -> Any:
    return (
        defined_in(user_filter.name, user_filter.file, user_filter.content)
        if user_filter.is_source
        else pickle.loads(user_filter.content)
    )


def _load(request: Request) -> list[UserFilter]:
    return [user_filter(each, request.settings.cluster != ClusterSettings()) for each in request.settings.filters]


USER_FILTERS = Resource("filters", _load, keyed_by=lambda filters: [(each.name, each.key) for each in filters])


def filtered(documents: pa.Table, verdicts: pa.Table, filters: Sequence[UserFilter]) -> pa.Table:
    """`verdicts` has a `reason` and a `detail` for each document. A filter sees only those that have none yet."""
    reasons, details = verdicts["reason"].to_pylist(), verdicts["detail"].to_pylist()
    for user_filter in filters:
        rows = np.flatnonzero([reason is None for reason in reasons])
        for row, reason in zip(rows, user_filter.reasons(documents.take(rows)) if len(rows) else (), strict=True):
            if reason:
                reasons[row], details[row] = reason, f"the filter {user_filter.name} rejected it"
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
