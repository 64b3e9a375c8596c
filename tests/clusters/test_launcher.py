"""Ray's settings. No test here starts it."""

import importlib

from tsheg_workers.launcher import confined


def test_ray_keeps_to_loopback_though_the_program_imported_it_first(monkeypatch):
    monkeypatch.setenv("RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER", "1")  # Linux's default
    constants = importlib.reload(importlib.import_module("ray._private.ray_constants"))
    assert constants.ENABLE_RAY_CLUSTER
    with confined():
        assert not constants.ENABLE_RAY_CLUSTER
