from hypothesis import HealthCheck, settings

# Seeded, and with no deadline, since a first call compiles.
settings.register_profile(
    "tsheg", derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("tsheg")
