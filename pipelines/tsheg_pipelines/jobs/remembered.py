"""A Beam job whose tasks each leave a receipt as they finish, so that a crash loses none of them."""

from collections.abc import Callable, Mapping
from typing import Any

from tsheg_pipelines.runner import Progress, Runner
from tsheg_schemas.store import Receipt, Store


def run_and_remember(
    runner: Runner,
    store: Store,
    stage: str,
    tasks: Mapping[str, Any],
    function: Callable[..., Receipt],
    *arguments: object,
    progress: Progress,
) -> dict[str, Receipt]:
    """`function(task, store, *arguments)` for each task, by its key."""
    receipts = runner.each(list(tasks.items()), _remember, store, stage, function, arguments, progress=progress)
    return dict(zip(tasks, receipts, strict=True))


def _remember(
    task: tuple[str, Any], store: Store, stage: str, function: Callable[..., Receipt], arguments: Any
) -> Receipt:
    return store.remember(stage, task[0], function(task[1], store, *arguments))
