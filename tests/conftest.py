import os
import sys

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def no_hub_or_real_caches(tmp_path_factory):
    """Keep the tests, and the processes that they start, from the hub and from the user's caches."""
    folder = tmp_path_factory.mktemp("caches")
    with pytest.MonkeyPatch.context() as patch:
        for name in list(os.environ):
            if name.startswith(("HF_", "HUGGINGFACE_", "HUGGING_FACE_")):
                patch.delenv(name)
        patch.setenv("HF_HUB_OFFLINE", "1")
        patch.setenv("HF_HOME", str(folder / "huggingface"))
        patch.setenv("GPBOOLEAN_CACHE", str(folder / "gpboolean"))
        patch.setenv("ORT_DISABLE_TELEMETRY", "1")
        if constants := sys.modules.get("huggingface_hub.constants"):  # It has already read its variables.
            patch.setattr(constants, "HF_HUB_OFFLINE", True)
            patch.setattr(constants, "HF_HUB_CACHE", str(folder / "huggingface" / "hub"))
        yield
