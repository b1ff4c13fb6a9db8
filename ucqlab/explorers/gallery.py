"""Every explorer, and a server that shows them all."""

import gc
import html
import importlib
import inspect
import pkgutil
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import panel as pn
from bokeh.core.validation import silence, warnings

import ucqlab.explorers
from ucqlab.explorers.base import Explorer


def every_explorer() -> dict[str, type[Explorer]]:
    """Each class in this package that has a `title` of its own, by name."""
    found = {}
    for module in pkgutil.iter_modules(ucqlab.explorers.__path__, "ucqlab.explorers."):
        for name, member in inspect.getmembers(
            importlib.import_module(module.name), inspect.isclass
        ):
            if issubclass(member, Explorer) and "title" in vars(member):
                found[name] = member
    return found


def _link(explorer: type[Explorer]) -> str:
    about = " ".join(inspect.cleandoc(explorer.__doc__ or "").split("\n\n")[0].split())
    return (
        f'<li><a href="./{explorer.__name__}">{html.escape(explorer.title)}</a>. '
        f"{html.escape(about)}</li>"
    )


def _index(sections: Mapping[str, Sequence[type[Explorer]]]) -> Any:
    lists = (
        f"<h2>{html.escape(heading)}</h2><ul>{''.join(map(_link, explorers))}</ul>"
        for heading, explorers in sections.items()
    )
    style = {"font-size": "15px", "line-height": "1.5"}
    return pn.pane.HTML(f"<h1>ucqlab explorers</h1>{''.join(lists)}", max_width=900, styles=style)


def _page(explorer: type[Explorer]) -> Callable[[], Any]:
    back = '<a href="./">All explorers</a>'
    return lambda: pn.Column(pn.pane.HTML(back), explorer(), sizing_mode="stretch_width")


def serve(
    sections: Mapping[str, Sequence[type[Explorer]]],
    *,
    address: str = "127.0.0.1",
    port: int = 5006,
    origins: Sequence[str] = (),
    **options: Any,
) -> Any:
    """Serve the explorers under their headings. Each visit builds its own, so none share state.

    `origins` are the further names, as host:port, by which browsers reach the server.
    """
    silence(warnings.FIXED_SIZING_MODE)  # charts fix their frame, which Bokeh's check overlooks
    pages: dict[str, Callable[[], Any]] = {"/": lambda: _index(sections)}
    titles = {"/": "ucqlab explorers"}
    for explorers in sections.values():
        for explorer in explorers:
            pages[explorer.__name__] = _page(explorer)
            titles[explorer.__name__] = explorer.title
    gc.freeze()  # or each full collection stalls a redraw for half a second, on the imports
    hosts = [f"{host}:{port}" for host in ("127.0.0.1", "localhost", address)]
    return pn.serve(
        pages,
        address=address,
        port=port,
        websocket_origin=[*hosts, *origins],
        title=titles,
        **options,
    )
