"""Sliders: live in a notebook, and from frames drawn ahead in a report's page."""

import base64
import contextlib
import itertools
import math
import os
import pickle
from collections.abc import Callable, Iterable, Mapping
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
from IPython import get_ipython
from IPython.display import DisplayHandle, display
from IPython.utils.capture import capture_output

from facepaper.notebook.figures import lay_out, picture

MAX_FRAMES = 30
Place = tuple[int, ...]
"""For each slider, the index of its value."""


def slider(
    draw: Callable[..., Any], start: Mapping[str, Any] | None = None, **choices: Iterable[Any]
) -> None:
    """One slider for each argument of ``draw``, which makes a figure.

    With ``FACEPAPER_STATIC`` set, as in reports and tests, it draws at the ``start`` values, and for a
    report's page at up to ``MAX_FRAMES`` positions.
    """
    options = {name: list(values) for name, values in choices.items()}
    first = {name: values[0] for name, values in options.items()} | dict(start or {})
    for name, value in first.items():
        if value not in options.get(name, []):
            raise ValueError(f"The slider {name} cannot start at {value!r}, which is not one of its values.")
    if not os.environ.get("FACEPAPER_STATIC"):
        _show_live(draw, options, first)
    elif os.environ.get("FACEPAPER_PAGES"):
        _show_frames(draw, options, first)
    else:
        draw(**first)
        plt.show()


def _show_live(draw: Callable[..., Any], options: dict[str, list[Any]], first: dict[str, Any]) -> None:
    """The picture is an ordinary output, which is saved with the notebook; what a widget holds is not."""
    import ipywidgets

    sliders = {
        name: ipywidgets.SelectionSlider(
            options=values,
            value=first[name],
            description=name.replace("_", " "),
            continuous_update=False,
            style={"description_width": "initial"},
        )
        for name, values in options.items()
    }
    messages, screen = ipywidgets.Output(), DisplayHandle()

    def redraw(show: Callable[..., Any]) -> None:
        messages.clear_output()
        with messages:  # what draw prints or raises
            draw(**{name: control.value for name, control in sliders.items()})
        show(*[plt.gcf()] if plt.get_fignums() else [ipywidgets.Box()])
        plt.close("all")

    for control in sliders.values():
        control.observe(lambda _: redraw(screen.update), "value")
    display(ipywidgets.VBox([*sliders.values(), messages]))
    redraw(screen.display)


def _show_frames(draw: Callable[..., Any], options: dict[str, list[Any]], first: dict[str, Any]) -> None:
    import cloudpickle

    from facepaper.support.cache import cached

    draw(**first)
    if len(plt.get_fignums()) != 1:
        plt.show()
        return
    data, metadata = get_ipython().display_formatter.format(plt.gcf())
    plt.close()
    start = tuple(values.index(first[name]) for name, values in options.items())
    wanted = places([len(values) for values in options.values()], start)
    try:
        # The pickle holds all that draw reads, so it can be the cache's key.
        frozen = cloudpickle.dumps((draw, options))
    except (TypeError, pickle.PicklingError):
        frames = _frames(draw, options, wanted)
    else:
        frames = cached(_frames_of_copy)(frozen, wanted, data.get("image/png"))
    labels = {name.replace("_", " "): list(map(str, values)) for name, values in options.items()}
    metadata.setdefault("facepaper", {})["slider"] = {"values": labels, "start": start, "frames": frames}
    display(data, metadata=metadata, raw=True)


def places(sizes: list[int], start: Place) -> list[Place]:
    """Where to draw frames: everywhere if they fit, else along each slider from ``start``, which is first."""
    if math.prod(sizes) <= MAX_FRAMES:
        return list(dict.fromkeys([start, *itertools.product(*map(range, sizes))]))
    share = (MAX_FRAMES - 1) // len(sizes)
    moves = (
        (*start[:axis], int(index), *start[axis + 1 :])
        for axis, size in enumerate(sizes)
        for index in np.linspace(0, size - 1, min(share, size)).round()
    )
    return list(dict.fromkeys([start, *moves]))


def _frames_of_copy(frozen: bytes, wanted: list[Place], first_picture: str) -> list[tuple[Place, str]]:
    """``first_picture`` only joins the key: it changes with the style, and with code that was imported."""
    draw, options = pickle.loads(frozen)
    return _frames(draw, options, wanted)


def _frames(
    draw: Callable[..., Any], options: dict[str, list[Any]], wanted: list[Place]
) -> list[tuple[Place, str]]:
    """Each place with its WebP. All take the first one's layout, which saves time and holds them still."""
    frames = []
    layout: list[Any] = []
    for place in wanted:
        # A position that cannot be drawn, which nobody has asked to see yet, must not cost the report.
        with capture_output(), contextlib.suppress(Exception):
            draw(**{name: options[name][index] for name, index in zip(options, place, strict=True)})
            figure = plt.gcf()
            if len(layout) != len(figure.axes):
                box = lay_out(figure)
                layout = [axes.get_position(original=True) for axes in figure.axes]
            for axes, position in zip(figure.axes, layout, strict=True):
                axes.set_position(position)
            webp = picture(figure, box, format="webp", pil_kwargs={"quality": 90, "method": 1})
            frames.append((place, base64.b64encode(webp).decode()))
        plt.close("all")
    return frames
