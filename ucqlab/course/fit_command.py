"""`ucqlab fit`: read site files, fit a random field to each layer, and print what they tell."""

import argparse
import re
from itertools import pairwise
from pathlib import Path
from typing import TYPE_CHECKING, Any

import ucqlab as uq

if TYPE_CHECKING:
    from ucqlab.site.selection import Readings

_KERNELS: dict[str, tuple[str, dict[str, float]]] = {
    "exponential": ("Exponential", {}),
    "separable": ("SeparableExponential", {}),
    "matern-1.5": ("Matern", {"nu": 1.5}),
    "matern-2.5": ("Matern", {"nu": 2.5}),
    "squared-exponential": ("SquaredExponential", {}),
    "rational-quadratic": ("RationalQuadratic", {}),
}
_LAYERED = 0.6  # the share of the variance that three level layers must explain, to be mentioned


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """The command's options."""
    parser.add_argument("files", metavar="FILE", nargs="+", help="CSV, xlsx or GEF, or a folder")
    parser.add_argument("--value", required=True, metavar="COLUMN", help="what to fit, such as qc")

    add = parser.add_argument_group("which readings").add_argument
    add("--coords", nargs="+", metavar="COLUMN", help="the vertical last; x y depth by default")
    add("--vertical", choices=["depth", "elevation"], help="depth by default")
    add("--layers", nargs="+", type=float, metavar="LIMIT", help="fit between each pair of limits")
    add("--find-layers", type=int, metavar="N", help="split into the N layers that fit best")
    add("--section", nargs="*", type=float, metavar="X Y", help="two points, or the best line")
    add("--within", type=float, metavar="DISTANCE", help="keep soundings this near the section")
    add("--thin", type=float, metavar="SPACING", help="keep one reading in each spacing")

    add = parser.add_argument_group("the model").add_argument
    add("--log", action="store_true", help="fit the logarithm: a lognormal field")
    add("--kernel", choices=_KERNELS, default="exponential", type=str.lower)
    add("--trend", choices=["constant", "vertical", "linear"], default="constant")
    add("--noise", type=float, metavar="STD", help="hold the readings' error; fitted by default")
    add("--anisotropy", choices=["vertical", "none", "full"], default="vertical")
    add("--length", action="append", default=[], metavar="NAME=VALUE", help="hold a length")
    add("--method", choices=["auto", "exact", "vecchia"], default="auto")
    add("--compare", action="store_true", help="also rank the usual kernels")
    add("--plot", type=Path, metavar="FILE", help="save the variograms and cross-validation")

    add = parser.add_argument_group("the files").add_argument
    add("--missing", nargs="*", type=float, metavar="CODE", help="numbers that mean no value")
    add("--decimal", choices=[".", ","], metavar="MARK", help="if no cell shows which it is")
    add("--sheet", metavar="NAME", help="read only this sheet of each workbook")
    add("--encoding", default="utf-8-sig", metavar="NAME", help="of CSV files; UTF-8 by default")


def _readings(options: argparse.Namespace) -> "Readings":
    reading = {name: getattr(options, name) for name in ("missing", "decimal", "sheet", "encoding")}
    try:
        table = uq.read_site(options.files, **reading)
    except ValueError as error:
        spelt = re.sub(r"\b(missing|decimal|encoding)=(\[\])?", r"--\1 ", str(error))
        raise ValueError(spelt.replace("--missing .", "--missing alone.")) from None
    readings = uq.site.select(table, options.value, options.coords, vertical=options.vertical)
    if options.section is not None:
        readings = readings.section(options.section or None, options.within)
    elif options.within is not None:
        raise ValueError("--within is a distance from a section, so it needs --section.")
    return readings if options.thin is None else readings.thinned(options.thin)


def _layers(readings: "Readings", options: argparse.Namespace) -> "dict[str, Readings]":
    """The readings to fit, by heading."""
    limits = options.layers
    if options.find_layers is not None:
        if limits:
            raise ValueError("Give --layers or --find-layers, not both.")
        limits = uq.site.find_layers(readings, options.find_layers, log=options.log)
    if not limits:
        return {"": readings}
    if len(set(limits)) < 2:
        raise ValueError("--layers takes the top and the bottom at least, such as --layers 2.5 9.")
    return {
        f"Layer from {readings.coords[-1]} {low:.4g} to {high:.4g}\n": readings.layer(low, high)
        for low, high in pairwise(sorted(set(limits)))
    }


def _model(options: argparse.Namespace) -> dict[str, Any]:
    try:
        pairs = [pair.split("=") for pair in options.length]
        lengths = {name.strip().lower(): float(text) for name, text in pairs}
    except ValueError:
        raise ValueError("--length takes NAME=VALUE, such as horizontal=50.") from None
    chosen = {name: getattr(options, name) for name in ("trend", "noise", "anisotropy", "method")}
    return chosen | {"marginal": "lognormal" if options.log else "normal", "lengths": lengths}


def _layering(readings: "Readings", log: bool) -> str:
    """A warning, if level layers would explain most of what the fit takes for correlation."""
    import numpy as np

    if readings.coords[-1] not in ("depth", "elevation") or len(set(readings.points[:, -1])) < 30:
        return ""
    limits = uq.site.find_layers(readings, 3, log=log)
    scale = np.log if log else np.asarray
    layers = [scale(readings.layer(*pair).values) for pair in pairwise(limits)]
    left = sum(each.var() * len(each) for each in layers) / len(readings)
    explained = 1 - left / scale(readings.values).var()
    if explained < _LAYERED:
        return ""
    return (
        f"\nLayers that change at {limits[1]:.3g} and {limits[2]:.3g} would explain "
        f"{explained:.0%} of the variance, and one fit mistakes layering for correlation. "
        "Try --layers, --find-layers or --trend vertical."
    )


def run(options: argparse.Namespace) -> int:
    """Print the fits."""
    if options.plot and not (
        options.plot.parent.is_dir() and options.plot.suffix in (".png", ".pdf", ".svg")
    ):
        raise ValueError(f"--plot takes a PNG, PDF or SVG file in a folder, not {options.plot}.")
    model, readings = _model(options), _readings(options)
    layers = _layers(readings, options)
    name, shape = _KERNELS[options.kernel]
    print(f"{options.value}: {readings}")
    if readings.groups is not None:
        print("With no horizontal coordinate, the soundings are taken to be unrelated.")

    rows = []
    for heading, layer in layers.items():
        model["groups"] = layer.groups
        try:
            fit = uq.fit_field(layer.points, layer.values, getattr(uq, name)(1, **shape), **model)
        except ValueError as error:
            raise ValueError(heading.replace("\n", ": ") + str(error)) from None
        print(f"\n{heading}{fit}\n{fit.cross_validate()}", flush=True)
        if options.compare:
            from ucqlab.fields.fitting import compare_kernels

            ranking = compare_kernels(layer.points, layer.values, **model)
            print(f"\n{ranking.to_string(float_format='{:.4g}'.format, index_names=False)}")
        if options.plot:
            rows.append(fit.charts(heading.strip()))
    if "" in layers and options.trend == "constant":
        print(_layering(readings, options.log))
    if options.plot:
        from ucqlab import plots
        from ucqlab.plots.export import save

        charts = [chart for row in rows for chart in row]
        save(plots.render(plots.panels(*charts, columns=len(rows[0]))), options.plot)
    return 0
