"""Errors that a user can act on. Each message gives the place, the cause and the fix."""


class TshegError(Exception):
    """The run failed for a reason that its message explains."""


class InputError(TshegError):
    """An input file is missing, unreadable or not what it should be."""


class SettingsError(TshegError):
    """A setting or an option is unknown or has a wrong value."""


class BundleError(TshegError):
    """A model bundle is missing, damaged or from a later release."""


class OutputError(TshegError):
    """The output folder cannot be used."""
