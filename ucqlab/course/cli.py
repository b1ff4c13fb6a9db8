"""The `ucqlab` command."""

import argparse
import ast
import math
import sys
from collections.abc import Sequence
from importlib.metadata import version
from pathlib import Path
from typing import Any

from ucqlab import arguments
from ucqlab.course import fit_command, lab, manifest


def _as_type_of(default: Any, name: str, text: str) -> Any:
    """Read a parameter's value as the kind of thing that its default is."""
    if isinstance(default, str):
        return text
    try:
        value = ast.literal_eval(text.capitalize() if isinstance(default, bool) else text)
    except ValueError, SyntaxError:
        value = None
    if isinstance(value, tuple):
        value = list(value)
    if type(value) in (int, float) and type(default) in (int, float) and math.isfinite(value):
        if isinstance(default, float) or value == int(value):
            return type(default)(value)
    elif type(value) is type(default) and not isinstance(value, float):
        return value
    raise ValueError(f"-p {name} takes a value like {default!r}, not {text!r}.")


def _overrides(pairs: Sequence[str], notebooks: Sequence[manifest.Notebook]) -> dict[str, Any]:
    known = {name: value for each in notebooks for name, value in each.scales["class"].items()}
    overrides = {}
    for pair in pairs:
        name, equals, text = (part.strip() for part in pair.partition("="))
        if not equals:
            raise ValueError(f"-p takes NAME=VALUE, not {pair!r}.")
        if name in ("seed", "scale", "out"):
            raise ValueError(f"Set {name} with --{name}, not with -p.")
        if name not in known:
            nearest = manifest.suggestion(name, list(known))
            raise ValueError(
                f"These notebooks have no parameter {name!r}.{nearest}"
                f" They have: {', '.join(known) or 'none'}."
            )
        overrides[name] = _as_type_of(known[name], name, text)
    return overrides


def _reproduce(options: argparse.Namespace) -> int:
    notebooks = manifest.select(options.targets)
    overrides = _overrides(options.parameter, notebooks)
    seed = arguments.count("--seed", options.seed, least=0)
    jobs = None if options.jobs is None else arguments.count("--jobs", options.jobs)
    from ucqlab.course.runner import reproduce

    settings = {"scale": options.scale, "seed": seed, "overrides": overrides, "jobs": jobs}
    passed = reproduce(notebooks, options.out, **settings)
    return 0 if passed else 1


def _lab(options: argparse.Namespace) -> int:
    lab.open_lab(lab.course_folder(options.folder), options.jupyter)
    return 0


def _explore(options: argparse.Namespace) -> int:
    port = arguments.count("--port", options.port, most=65535)
    from ucqlab.course.gallery import explorers_by_chapter
    from ucqlab.explorers.gallery import serve

    place = {"address": options.address, "port": port, "origins": options.origin}
    serve(explorers_by_chapter(), show=not options.no_browser, **place)
    return 0


def _coursework(options: argparse.Namespace) -> int:
    from ucqlab.course.coursework import lay_out_course

    lay_out_course(options.folder.expanduser())
    return 0


def _list(_: argparse.Namespace) -> int:
    for chapter in manifest.chapters():
        print(f"{chapter.number}  {chapter.title}")
        for notebook in chapter.notebooks:
            settings = (f"{name}={value}" for name, value in notebook.scales["class"].items())
            print(f"   {notebook.name}", *settings, sep="  ")
            for item in notebook.items:
                print(f"      {item.id:<30}{item.title}")
    return 0


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="ucqlab", description="A course in uncertainty quantification for mechanics."
    )
    parser.add_argument("--version", action="version", version=version("ucqlab"))
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    opening = commands.add_parser(
        "lab",
        help="open the course in JupyterLab",
        epilog="Other options, such as --port=9000 or --no-browser, go to JupyterLab.",
    )
    opening.add_argument(
        "folder", metavar="DIR", nargs="?", type=Path, help="where your copy of the course goes"
    )
    opening.set_defaults(command=_lab)

    explore = commands.add_parser("explore", help="serve every explorer as a web page")
    explore.add_argument("--address", default="127.0.0.1", help="loopback by default")
    explore.add_argument("--port", type=int, default=5006)
    explore.add_argument(
        "--origin",
        action="append",
        default=[],
        metavar="HOST:PORT",
        help="a name that visitors use",
    )
    explore.add_argument("--no-browser", action="store_true")
    explore.set_defaults(command=_explore)

    coursework = commands.add_parser("coursework", help="lay out the assignments for nbgrader")
    coursework.add_argument("folder", metavar="DIR", type=Path)
    coursework.set_defaults(command=_coursework)

    reproduce = commands.add_parser("reproduce", help="run notebooks and write the report")
    reproduce.add_argument(
        "targets", metavar="CHAPTER|ITEM", nargs="*", help="such as 4 or table-4.2; all by default"
    )
    reproduce.add_argument("--scale", choices=manifest.SCALES, default="class")
    reproduce.add_argument("--seed", type=int, default=0, metavar="N")
    reproduce.add_argument(
        "-p", "--parameter", action="append", default=[], metavar="NAME=VALUE", help="may repeat"
    )
    reproduce.add_argument("--out", type=Path, default=Path("reproduction"), metavar="DIR")
    reproduce.add_argument("--jobs", type=int, metavar="N", help="notebooks to run at once")
    reproduce.set_defaults(command=_reproduce)

    fit = commands.add_parser("fit", help="fit a random field to soundings")
    fit_command.add_arguments(fit)
    fit.set_defaults(command=fit_command.run)

    listing = commands.add_parser("list", help="list the chapters, parameters and items")
    listing.set_defaults(command=_list)
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    """Run the command. The status is 1 if an item failed, 2 for bad input and 130 for Ctrl-C."""
    parser, argv = _parser(), list(sys.argv[1:] if argv is None else argv)
    if argv[:1] == ["lab"]:
        argv = lab.with_values_joined(argv)
    options, extra = parser.parse_known_args(argv)
    if options.command is _lab:
        options.jupyter = extra
    elif options.command is _reproduce and not any(word.startswith("-") for word in extra):
        options.targets += extra
    elif extra:
        parser.error(f"unrecognised arguments: {' '.join(extra)}")
    try:
        return int(options.command(options))
    except (ValueError, OSError, MemoryError) as error:
        print(f"ucqlab: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        print("ucqlab: stopped. What had finished is kept.", file=sys.stderr)
        return 130
