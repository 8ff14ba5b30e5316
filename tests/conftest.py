"""Real data for the tests that can use it. Each fixture skips, with the reason, where its data is absent."""

import os
from pathlib import Path

import pytest


def existing(variable, what, default=""):
    path = os.environ.get(variable) or default
    if not path or not Path(path).exists():
        pytest.skip(f"set {variable} to {what}")
    return Path(path).resolve()


@pytest.fixture(scope="session")
def jaffe_path():
    return existing("FACEPAPER_JAFFE", "your copy of JAFFE")


@pytest.fixture(scope="session")
def shared_data():
    beside_the_checkout = Path(__file__).resolve().parents[2] / "shared" / "data"
    return existing("FACEPAPER_DATA", "a folder with london, pointing04 and ar_markup", beside_the_checkout)


@pytest.fixture(scope="session")
def landmark_model():
    pytest.importorskip("dlib", reason="install the extra 'photos'")
    return existing("FACEPAPER_LANDMARK_MODEL", "dlib's 68-point model")
