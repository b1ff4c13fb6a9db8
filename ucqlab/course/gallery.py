"""The explorers in the order of the course."""

from ucqlab.course import manifest
from ucqlab.explorers.base import Explorer
from ucqlab.explorers.gallery import every_explorer


def explorers_by_chapter() -> dict[str, list[type[Explorer]]]:
    """Each explorer under the heading of the first chapter whose lessons show it."""
    left = every_explorer()
    sections: dict[str, list[type[Explorer]]] = {}
    for chapter in manifest.chapters():
        for notebook in chapter.notebooks:
            text = notebook.path.read_text(encoding="utf-8")
            for name in [name for name in left if f'"{name}(' in text or f" {name}(" in text]:
                sections.setdefault(f"{chapter.number}. {chapter.title}", []).append(left.pop(name))
    return sections
