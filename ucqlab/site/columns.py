"""Column names as people write them: any letter case or spacing, often with a unit."""

import re
import unicodedata
from collections.abc import Iterable

UNITS = frozenset(
    {"m", "cm", "mm", "ft", "pa", "kpa", "mpa", "gpa", "psi", "tsf", "bar", "%", "°", "deg", "-"}
    | {"kn", "kn/m2", "kn/m3", "mn/m2", "n/mm2", "kg/m3", "m/s"}
)
_SPELLINGS = {"meter": "m", "metre": "m", "meters": "m", "metres": "m", "mn/m2": "mpa"}
_SYNONYMS = {
    "easting": "x",
    "northing": "y",
    "east": "x",
    "north": "y",
    "level": "elevation",
    "qc": "coneresistance",
    "qt": "correctedconeresistance",
    "fs": "localfriction",
    "sleevefriction": "localfriction",
    "rf": "frictionratio",
    "u2": "porepressureu2",
    **dict.fromkeys(["borehole", "bh", "cpt", "loca", "location", "hole", "test"], "sounding"),
}
_NAMED = re.compile(r"(.+?)(id|no|nr|number|name|ref)")
_DATUM = re.compile(r"(?<=m)\s*(bgl|bgs|a?od|nap|ahd|[am]sl)$|(?<=ft)\s*(bgl|bgs|[am]sl)$")


def tidy(text: str) -> str:
    """The text without surrounding or invisible spaces, and with plain digits and signs."""
    if not text.isascii():
        text = re.sub("[\u200b\ufeff]", "", unicodedata.normalize("NFKC", text))
        text = text.replace("\u2212", "-").replace("\u2013", "-").replace("\u2019", "'")
    return text.strip()


def is_unit(cell: str) -> bool:
    """Whether a cell holds only a unit, as in the row under a header."""
    return cell.casefold() in UNITS or bool(re.fullmatch(r"[(\[].*[)\]]", cell))


def same_unit(first: str, second: str) -> bool:
    """Whether two units agree; one that is not stated agrees with any."""
    bare = (_DATUM.sub("", unit.casefold()) for unit in (first, second))
    one, other = (_SPELLINGS.get(unit, unit) for unit in bare)
    return not one or not other or one == other


def name_and_unit(heading: str) -> tuple[str, str]:
    """`Cone Resistance (MPa)` as `cone_resistance` and `MPa`."""
    name, unit = tidy(heading), ""
    if found := re.fullmatch(r"([^(\[]+)[(\[](.*)[)\]]", name, re.DOTALL):
        name, unit = found.groups()
    elif len(words := re.split(r"[,/\s]+", name)) > 1 and words[-1].casefold() in UNITS:
        name, unit = " ".join(words[:-1]), words[-1]
    return "_".join(re.findall(r"[^\W_]+", name.casefold())), unit.strip()


def _letters(name: str) -> str:
    return name_and_unit(name)[0].replace("_", "")


def _meaning(name: str) -> str:
    letters = _letters(name)
    # A unit may be joined on, as in depth_m.
    stem, _, last = name_and_unit(name)[0].rpartition("_")
    letters = stem.replace("_", "") if stem and last in UNITS else letters
    if (named := _NAMED.fullmatch(letters)) and _meaning(named[1]) == "sounding":
        return "sounding"
    letters = re.sub(r"^([xyz])coord(inate)?$", r"\1", letters)
    return _SYNONYMS.get(letters, letters)


def unit_of(name: str, stated: str) -> str:
    """The stated unit, or else one joined on to the name."""
    stem, _, last = name.rpartition("_")
    return stated or (last if stem and last in UNITS else "")


def find(name: str, columns: Iterable[str]) -> str | None:
    """The column of this name, or else the only one with this meaning: `qc` is cone resistance."""
    columns = [column for column in columns if isinstance(column, str)]
    for key in (_letters, _meaning):
        if len(matches := [column for column in columns if key(column) == key(name)]) == 1:
            return matches[0]
    return None
