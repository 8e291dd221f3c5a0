"""Installs what a benchmark compares with or measures by, apart from Folkmoot's own packages."""

import os
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

from platformdirs import user_cache_path


def python_with(packages: Sequence[str]) -> Path:
    """An interpreter that has them, in Folkmoot's cache folder."""
    home = user_cache_path("folkmoot", False) / "peers" / "-".join(packages)
    python = home / ("Scripts" if os.name == "nt" else "bin") / "python"
    if not (home / "complete").exists():
        print(f"Installing {', '.join(packages)} in {home}.", file=sys.stderr)
        subprocess.run([sys.executable, "-m", "venv", "--clear", home], check=True)
        subprocess.run([python, "-m", "pip", "install", "--quiet", *packages], check=True)
        (home / "complete").touch()
    return python
