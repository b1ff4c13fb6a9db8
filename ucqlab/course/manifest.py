"""The course as `chapters/*/chapter.toml` describes it. `docs/extending.md` gives the format."""

import difflib
import tomllib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from importlib.resources import files
from pathlib import Path
from typing import Any

SCALES = ("smoke", "class", "thesis")
NOTEBOOKS = Path(str(files("ucqlab.notebooks")))
CHAPTERS = Path(str(files("ucqlab.chapters")))
START_PAGE = NOTEBOOKS / "00_start.ipynb"


@dataclass(frozen=True)
class Reference:
    """A number to compare ours with.

    Attributes:
        value: The number.
        source: Where it comes from.
        error: Its standard error, if it is itself an estimate.
        tolerance: What its rounding or its discretisation leaves open, as an absolute amount.
    """

    value: float
    source: str
    error: float = 0.0
    tolerance: float = 0.0


@dataclass(frozen=True)
class Quantity:
    """One number in an item, and the `reason` it differs from the published one, if it does."""

    label: str
    published: Reference | None = None
    independent: Reference | None = None
    reason: str = ""


@dataclass(frozen=True)
class Item:
    """A figure or table of the source, and the notebook that makes it."""

    id: str
    title: str
    notebook: str
    quantities: Mapping[str, Quantity] = field(default_factory=dict)
    label: str = ""
    """A caveat shown with the item, such as that its inputs are our reconstruction."""


@dataclass(frozen=True)
class Notebook:
    """A lesson, with its parameters at each scale."""

    name: str
    scales: Mapping[str, Mapping[str, Any]]
    items: tuple[Item, ...]

    @property
    def path(self) -> Path:
        return NOTEBOOKS / f"{self.name}.ipynb"


@dataclass(frozen=True)
class Chapter:
    """A folder of `chapters/`."""

    number: int
    title: str
    source: str
    folder: Path
    notebooks: tuple[Notebook, ...]


def _read_item(item_id: str, entry: dict[str, Any], chapter: dict[str, Any]) -> Item:
    """Sources and reasons are often shared, so either may be a key of the chapter's `texts`."""
    texts = chapter.get("texts", {})
    quantities = {}
    for name, quantity in entry.pop("quantities", {}).items():
        for side in {"published", "independent"} & quantity.keys():
            source = quantity[side].pop(
                "source", chapter["source"] if side == "published" else None
            )
            if source is None:
                raise ValueError(f"The independent value of {item_id}, {name}, needs a source.")
            quantity[side] = Reference(source=texts.get(source, source), **quantity[side])
        reason = quantity.pop("reason", "")
        quantities[name] = Quantity(reason=texts.get(reason, reason), **quantity)
    return Item(item_id, quantities=quantities, **entry)


def read_chapter(folder: Path) -> Chapter:
    """The chapter described by `folder/chapter.toml`."""
    data = tomllib.loads((folder / "chapter.toml").read_text(encoding="utf-8"))
    items = [_read_item(name, entry, data) for name, entry in data.get("items", {}).items()]
    if lost := {item.notebook for item in items} - data["notebooks"].keys():
        raise ValueError(f"{folder.name} has items in notebooks that it does not list: {lost}.")
    notebooks = tuple(
        Notebook(
            name,
            {scale: scales.get("class", {}) | scales.get(scale, {}) for scale in SCALES},
            tuple(item for item in items if item.notebook == name),
        )
        for name, scales in data["notebooks"].items()
    )
    return Chapter(int(folder.name[:2]), data["title"], data["source"], folder, notebooks)


@cache
def chapters() -> tuple[Chapter, ...]:
    """Every chapter, in order."""
    return tuple(read_chapter(path.parent) for path in sorted(CHAPTERS.glob("*/chapter.toml")))


def notebooks() -> dict[str, Notebook]:
    """Every notebook by name, in order."""
    return {notebook.name: notebook for chapter in chapters() for notebook in chapter.notebooks}


def suggestion(word: str, known: Sequence[str]) -> str:
    """A sentence offering the nearest known word, or nothing if none is near."""
    return "".join(f" Did you mean {near}?" for near in difflib.get_close_matches(word, known, 1))


def select(targets: Sequence[str]) -> list[Notebook]:
    """The notebooks for chapter numbers, item ids and notebook names; all of them for none."""
    known: dict[str, Sequence[Notebook]] = {}
    for chapter in chapters():
        for name in (str(chapter.number), f"{chapter.number:02}", chapter.folder.name):
            known[name] = chapter.notebooks
        for notebook in chapter.notebooks:
            names = [
                notebook.name,
                notebook.name.split("_")[0],
                *(item.id for item in notebook.items),
            ]
            known |= dict.fromkeys(names, (notebook,))
    wanted = set()
    for target in targets:
        if (key := target.lower().removesuffix(".ipynb")) not in known:
            raise ValueError(
                f"There is no chapter, item or notebook {target!r}.{suggestion(key, list(known))} "
                f"The chapters are {', '.join(str(chapter.number) for chapter in chapters())}; "
                "`ucqlab list` shows their items."
            )
        wanted |= {notebook.name for notebook in known[key]}
    return [notebook for name, notebook in notebooks().items() if name in wanted or not targets]
