"""Waiting for an engine without giving it the main thread, which must show progress and answer Ctrl-C."""

import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_EXCEPTION, Future, ThreadPoolExecutor, wait
from contextlib import contextmanager
from typing import TypeVar

Result = TypeVar("Result")
SWITCH_SECONDS = 0.0005  # a thread that leaves a kernel waits this long for the GIL
TICK_SECONDS = 0.3  # waits are short, since some libraries, such as Polars, keep Ctrl-C from ending a long one


def started(work: Callable[[], Result]) -> Future[Result]:
    """Its thread cannot keep the process alive."""
    finished: Future[Result] = Future()

    def run() -> None:
        try:
            finished.set_result(work())
        except BaseException as error:
            finished.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    return finished


def while_running(work: Callable[[], Result], tick: Callable[[], None]) -> Result:
    """Call `tick` a few times a second until `work` ends."""
    return awaited(started(work), tick)


def awaited(call: Future[Result], tick: Callable[[], None] = lambda: None) -> Result:
    while not wait([call], TICK_SECONDS).done:
        tick()
    return call.result()


def finished(calls: Sequence[Future[list[Result]]]) -> Iterator[list[Result]]:
    """A few times a second, the results of the calls that have ended since. A failure is raised at once."""
    while calls:
        done = wait(calls, TICK_SECONDS, FIRST_EXCEPTION).done
        yield [result for call in calls if call in done for result in call.result()]
        calls = [call for call in calls if call not in done]


@contextmanager
def thread_pool(count: int) -> Iterator[ThreadPoolExecutor]:
    """A failure waits for the calls that are under way, and Ctrl-C does not."""
    threads = ThreadPoolExecutor(count)
    try:
        yield threads
    except Exception:
        threads.shutdown(cancel_futures=True)
        raise
    finally:
        threads.shutdown(wait=False, cancel_futures=True)
