import signal

from hypothesis import HealthCheck, settings

# Seeded, and with no deadline, since a first call compiles.
settings.register_profile(
    "tsheg", derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("tsheg")

# A shell's background job ignores Ctrl-C, and the commands that tests start would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)

_LONGEST = [f"test_{name}.py" for name in "engines training processes rebuilds invariants whole_build s3".split()]


def pytest_collection_modifyitems(items):
    """The longest files start first, so that both workers end together."""
    items.sort(key=lambda item: [*_LONGEST, item.path.name].index(item.path.name))
