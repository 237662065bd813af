"""Save a live model as an animated GIF."""

from collections.abc import Iterator, Mapping
from os import PathLike
from pathlib import Path

import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from PIL import Image

from netsim.atomic import atomic_write
from netsim.descriptions.checks import check_choice, check_float
from netsim.errors import InputError
from netsim.watch.live_model import LiveModel
from netsim.watch.viewer import DEFAULT_SPEED, FIGURE_SIZE, Viewer

FRAME_SECONDS = 0.1
DPI = 75
DEFAULT_SECONDS = 15.0
MAX_SECONDS = 120.0


def save_animation(
    model: LiveModel,
    path: str | PathLike[str],
    speed: float = DEFAULT_SPEED,
    seconds: float = DEFAULT_SECONDS,
    slider_targets: Mapping[str, float] | None = None,
) -> Viewer:
    """Write a GIF of `model` at `speed` to `path`, without a display, and return its viewer.

    The animation lasts `seconds`, or until the simulation ends or fails. Each slider named in
    `slider_targets` moves linearly to its target during the second quarter.
    """
    if Path(path).suffix.lower() != ".gif":
        raise InputError(f"the animation's file name must end in .gif, not {str(path)!r}")
    frame_count = round(check_float("seconds", seconds, FRAME_SECONDS, MAX_SECONDS) / FRAME_SECONDS)
    slider_values = {}
    for name, target in (slider_targets or {}).items():
        parameter = model.parameters[check_choice("the slider", name, model.parameters)]
        check_float(name, target, 0, parameter.maximum)
        slider_values[name] = np.interp(
            range(1, frame_count + 1), [frame_count / 4, frame_count / 2], [parameter.value, target]
        )
    canvas = FigureCanvasAgg(Figure(FIGURE_SIZE, DPI))
    viewer = Viewer(model, canvas.figure, speed)
    canvas.draw()

    def capture_frame() -> Image.Image:
        return Image.fromarray(np.asarray(canvas.buffer_rgba())).convert("RGB")

    # A shared palette keeps static regions identical between frames, so that they compress.
    first_frame = capture_frame().quantize(255, Image.Quantize.FASTOCTREE)

    def generate_frames() -> Iterator[Image.Image]:
        for frame_index in range(1, frame_count):
            for name, values in slider_values.items():
                if values[frame_index] != model.parameters[name].value:
                    viewer.sliders[name].set_val(values[frame_index])
            viewer.advance(FRAME_SECONDS)
            yield capture_frame().quantize(palette=first_frame, dither=Image.Dither.NONE)
            if viewer.is_paused:
                return

    with atomic_write(path) as temporary_path:
        first_frame.save(
            temporary_path,
            "gif",
            save_all=True,
            append_images=generate_frames(),
            duration=1000 * FRAME_SECONDS,
            loop=0,
        )
    return viewer
