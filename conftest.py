"""Settings shared by the tests and by nbval's run of the notebooks."""

import os
import tempfile


def pytest_configure(config):
    # Set in the environment before any worker or kernel starts, so that they all share one cache.
    os.environ["FACEPAPER_STATIC"] = "1"
    if not os.environ.get("FACEPAPER_CACHE"):
        cache = tempfile.TemporaryDirectory(prefix="facepaper-test-cache-")
        config.add_cleanup(cache.cleanup)
        os.environ["FACEPAPER_CACHE"] = cache.name
