"""How a command ends when it does not succeed: it was stopped, it met a known fault, or it met a bug in tsheg."""

import os
import signal
from contextlib import suppress
from pathlib import Path

STOPPED, BUG = 130, 70  # exit statuses; the second is EX_SOFTWARE
_BUG_NOTE = "a bug in tsheg: "
_signals: list[int] = []


def listen_for_stops() -> None:
    signal.signal(signal.SIGTERM, _stop)
    if signal.getsignal(signal.SIGINT) is not signal.SIG_IGN:  # as it is for a shell's background job
        signal.signal(signal.SIGINT, _stop)


def _stop(number: int, frame: object) -> None:
    """Only the first interrupts, so that a second cannot cut the clean-up short. A third ends the process at once."""
    _signals.append(number)
    if len(_signals) == 1:
        raise KeyboardInterrupt
    if len(_signals) > 2:
        os._exit(STOPPED)


def was_stopped(error: BaseException) -> bool:
    """Ctrl-C and SIGTERM often reach workers too, whose deaths must not be taken for the reason why a run ended."""
    return bool(_signals) or isinstance(error, KeyboardInterrupt)


def cause_of(error: BaseException, folder: Path | None = None) -> tuple[str, int]:
    """One line, and the exit status. A bug's traceback is saved once: in `folder`, or else among temporary files."""
    from tsheg_schemas.faults import explained

    if known := explained(error):
        return str(known), known.exit_status
    notes = (note for note in getattr(error, "__notes__", []) if note.startswith(_BUG_NOTE))
    return next(notes, None) or _bug_report(error, folder), BUG


def _bug_report(error: BaseException, folder: Path | None) -> str:
    import tempfile
    import traceback

    from tsheg_schemas.faults import without_credentials

    text = without_credentials("".join(traceback.format_exception(error)))
    cause = without_credentials(repr(getattr(error, "cause", error)))[:200]  # Ray's wrapper says less than its cause
    with suppress(Exception):
        from tsheg_schemas.storage.locations import write_whole
        from tsheg_schemas.storage.output import TRACEBACK

        file = (folder or Path(tempfile.mkdtemp(prefix="tsheg-"))) / TRACEBACK
        write_whole(file, text.encode(errors="backslashreplace"))
        error.add_note(line := f"{_BUG_NOTE}{cause}. Please report it, with {file}.")
        return line
    return f"{_BUG_NOTE}{cause}. Please report it, with this: {text}"
