import signal

from hypothesis import HealthCheck, settings

# Seeded, and with no deadline, since a first call compiles.
settings.register_profile(
    "tsheg", derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("tsheg")

# A shell's background job ignores Ctrl-C, and the commands that tests start would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)


def pytest_collection_modifyitems(items):
    """The longest files start first, so that both workers end together."""
    items.sort(key=lambda item: item.path.name not in ("test_training.py", "test_engines.py", "test_processes.py"))
