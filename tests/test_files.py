import subprocess
import sys

import pytest

FULL_DISK = """
import pathlib, resource, sys
from ucqlab.files import write_whole
resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))
write_whole(pathlib.Path(sys.argv[1]), bytes(5000))
"""


@pytest.mark.skipif(sys.platform == "win32", reason="needs a limit on a file's size")
def test_a_write_that_runs_out_of_room_leaves_the_old_file_and_nothing_else(tmp_path):
    (path := tmp_path / "résultat 1").write_text("old")
    run = subprocess.run([sys.executable, "-c", FULL_DISK, path], capture_output=True, check=False)
    assert b"OSError" in run.stderr
    assert (list(tmp_path.iterdir()), path.read_text()) == ([path], "old")
