"""Checksummed downloads into the cache."""

import os
from pathlib import Path
from typing import Any

from facepaper.support.locations import cache_folder


def download_folder() -> Path:
    """Where downloads are kept."""
    return cache_folder() / "downloads"


def download(url: str, sha256: str, otherwise: str, processor: Any = None) -> Path:
    """The cached copy of ``url``, fetched if need be. ``otherwise`` tells the user what to do on failure."""
    import pooch

    name, bar = url.rsplit("/", 1)[1], not os.environ.get("FACEPAPER_STATIC")
    try:
        return Path(pooch.retrieve(url, sha256, name, download_folder(), processor, progressbar=bar))
    except (OSError, ValueError) as error:
        raise OSError(f"Could not download {url}. {otherwise}\nCause: {error}") from error
