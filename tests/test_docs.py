import inspect
import re
import shlex
from pathlib import Path

import pytest

import ucqlab as uq
from ucqlab.course import cli, manifest, runner

ROOT = Path(__file__).parent.parent
PAGES = [
    ROOT / "README.md",
    *sorted(ROOT.glob("docs/*.md")),
    *sorted(ROOT.glob("chapters/*/README.md")),
]
every_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", page.read_text(encoding="utf-8"), re.DOTALL)


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(encoding="utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", each).replace(" ", "-").lower() for each in headings}


@every_page
def test_its_python_and_toml_examples_work(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {"__name__": "__main__"}
    for example in blocks(page, "python"):
        exec(example, names)
    for example in blocks(page, "toml"):
        (folder := tmp_path / "11_new").mkdir()
        (folder / "chapter.toml").write_text(example, encoding="utf-8")
        assert manifest.read_chapter(folder).notebooks[0].items


@every_page
def test_its_fit_commands_run_and_its_reproduce_commands_are_accepted(page, tmp_path, monkeypatch):
    """The notebooks themselves run in their own tests."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(runner, "reproduce", lambda *_, **__: True)
    Path("soundings").mkdir()
    uq.site.synthetic_site(rng=0).to_csv("soundings/site.csv", index=False)
    pattern = r"(?:^|`)ucqlab ((?:fit|reproduce) [^`\n]*)"
    for command in re.findall(pattern, page.read_text(encoding="utf-8"), re.MULTILINE):
        assert cli.main(shlex.split(command, comments=True)) == 0, command


@every_page
def test_its_links_and_scripts_exist(page):
    text = page.read_text(encoding="utf-8")
    for path, anchor in re.findall(r"\]\((?!http)([^)#\s]+\.\w+)#?([^)\s]*)\)", text):
        assert (page.parent / path).exists(), path
        assert not anchor or anchor in anchors(page.parent / path), anchor
    for script in re.findall(r"benchmarks/\w+\.py", text):
        assert (ROOT / script).exists(), script


def test_the_api_page_lists_every_public_name():
    listed = re.findall(r"`(\w+)`", (ROOT / "docs/api.md").read_text(encoding="utf-8"))
    assert set(listed) == set(uq.__all__)


def test_help_can_show_every_public_signature():
    for each in (getattr(uq, name) for name in uq.__all__):
        methods = inspect.getmembers(each, inspect.isfunction) if inspect.isclass(each) else []
        for function in [each, *dict(methods).values()]:
            if callable(function):
                assert str(inspect.signature(function)).startswith("(")
