"""Where gpboolean keeps what it needs between runs."""

import os
from pathlib import Path


def cache_folder(name: str) -> Path:
    """Return a folder in the user's cache, or under ``GPBOOLEAN_CACHE``. It may not exist yet."""
    from platformdirs import user_cache_path

    return Path(os.environ.get("GPBOOLEAN_CACHE") or user_cache_path("gpboolean", appauthor=False), name)
