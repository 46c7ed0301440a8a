"""Where harbench keeps things on this machine."""

import os
import tempfile
from pathlib import Path

import platformdirs

HOME = "HARBENCH_HOME"
TEMPORARY = "HARBENCH_TMPDIR"  # set in a trial, whose TMPDIR is the model's own


def home() -> Path:
    return Path(os.environ.get(HOME) or platformdirs.user_data_dir("harbench")).expanduser()


def for_large_arrays() -> Path:
    """The system's own folder is the last choice, since it is often held in memory."""
    if chosen := os.environ.get(TEMPORARY) or os.environ.get("TMPDIR"):
        return Path(chosen)
    return home() if os.access(home(), os.W_OK) else Path(tempfile.gettempdir())
