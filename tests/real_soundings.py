"""Five cone tests from the Dutch Basisregistratie Ondergrond, kept outside the project."""

from pathlib import Path

import pytest

FOLDER = Path(__file__).parents[2] / "shared" / "data" / "cpt"
needed = pytest.mark.skipif(not FOLDER.is_dir(), reason=f"no soundings in {FOLDER}")
