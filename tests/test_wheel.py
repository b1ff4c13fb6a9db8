import json
import os
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

ROOT = Path(__file__).parent.parent


def test_the_wheel_holds_the_course_and_runs_outside_the_checkout(tmp_path):
    source, site = tmp_path / "source", tmp_path / "site"
    leave = shutil.ignore_patterns(".*", "__pycache__", "*.egg-info", "build", "reproduction")
    shutil.copytree(ROOT, source, ignore=leave)
    build = [sys.executable, "-m", "build", "--wheel", "--no-isolation", "-o", tmp_path, source]
    subprocess.run(build, check=True, capture_output=True)
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        wheel.extractall(site)

    for folder, installed in [
        ("ucqlab", ""),
        *((name, name) for name in ("notebooks", "chapters", "docs")),
    ]:
        for path in (source / folder).rglob("*.*"):
            shipped = site / "ucqlab" / installed / path.relative_to(source / folder)
            assert shipped.exists() == (path.name not in ("assignment.ipynb", "marking.md")), path

    def run(*words):
        environment = os.environ | {"PYTHONPATH": str(site)}
        subprocess.run([sys.executable, *words], cwd=tmp_path, env=environment, check=True)

    run("-c", "from ucqlab.course.lab import course_folder; course_folder(None)")
    assert (tmp_path / "ucqlab-course/notebooks/04b_elastic_footing.ipynb").exists()
    run("-m", "ucqlab", "reproduce", "table-4.2", "--scale", "smoke")
    items = json.loads((tmp_path / "reproduction/report.json").read_text())["items"]
    assert "table-4.2" in [item["id"] for item in items]
