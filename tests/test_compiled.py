import subprocess
import sys

HEADER = "from ucqlab.compiled import compiled\n"


def test_a_cached_kernel_follows_a_change_in_another_file(tmp_path):
    (tmp_path / "outer.py").write_text(
        f"{HEADER}from inner import value\n@compiled\ndef twice(): return 2 * value()"
    )
    for value in (1, 25):
        (tmp_path / "inner.py").write_text(f"{HEADER}@compiled\ndef value(): return {value}")
        script = f"import outer; assert outer.twice() == {2 * value}"
        subprocess.run([sys.executable, "-c", script], cwd=tmp_path, check=True)
