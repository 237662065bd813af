"""The viewer for Jupyter: the plots as an image widget, and the controls as native widgets."""

import io
import math
from typing import Any

import ipywidgets as widgets
import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from PIL import Image

from netsim.watch.live_model import LiveModel
from netsim.watch.viewer import DEFAULT_SPEED, FIGURE_SIZE, MAX_SPEED, MIN_SPEED, Viewer

FRAME_SECONDS = 0.08
DPI = 80
PLOT_HEIGHT_FRACTION = 0.79
"""The fraction of the figure's height above the area of a window's controls."""


class NotebookViewer(Viewer):
    """A viewer of `model` whose root widget is `widget`. It starts paused.

    A timer in the browser requests each frame, so the simulation stops when the page closes.
    """

    def __init__(self, model: LiveModel, speed: float = DEFAULT_SPEED) -> None:
        self.image = widgets.Image(layout={"max_width": f"{FIGURE_SIZE[0] * DPI:.0f}px"})
        self.timer = widgets.Play(max=2**31, interval=int(1000 * FRAME_SECONDS), _view_count=0)
        self.timer.layout.display = "none"
        self.timer.observe(lambda _: self.advance_in_real_time(FRAME_SECONDS), "value")
        self.timer.observe(self._handle_view_count_change, "_view_count")
        super().__init__(model, FigureCanvasAgg(Figure(FIGURE_SIZE, DPI)).figure, speed)
        self.figure.canvas.draw()
        self._set_paused(is_paused=True)
        self.caption = "Press Run."
        self._render_frame()

    def _handle_view_count_change(self, change: Any) -> None:
        if change.new < change.old:
            # The cell was cleared or run again. A page that unloads does not decrement the count,
            # so a count above 0 does not imply a visible view.
            self._set_paused(is_paused=True)
        elif not self.is_paused:
            # The page was reloaded. Its timer starts only when `playing` changes to True.
            self.timer.playing = False
            self.timer.playing = True

    def _add_controls(self) -> None:
        appearance: Any = {"style": {"description_width": "140px"}, "layout": {"width": "340px"}}
        for name, parameter in self.model.parameters.items():
            slider = widgets.FloatSlider(
                parameter.value,
                description=name.replace("_", " "),
                max=parameter.maximum,
                step=10 ** math.floor(math.log10(parameter.maximum) - 2),
                readout_format=".3g",
                **appearance,
            )
            slider.observe(lambda change, name=name: self._set_parameter(name, change.new), "value")
            self.sliders[name] = slider
        self.speed_slider = widgets.FloatLogSlider(
            self.speed,
            description=f"{self.model.progress_unit} a second",
            min=math.log10(MIN_SPEED),
            max=math.log10(MAX_SPEED),
            step=0.01,
            **appearance,
        )
        self.speed_slider.observe(lambda change: setattr(self, "speed", change.new), "value")
        for name, callback in self._get_button_callbacks().items():
            self.buttons[name] = widgets.Button(description=name)
            self.buttons[name].on_click(callback)
        sliders = [*self.sliders.values(), self.speed_slider]
        slider_box = widgets.Box(sliders, layout={"flex_flow": "wrap"})
        button_box = widgets.HBox([*self.buttons.values(), self.timer])
        self.widget = widgets.VBox([self.image, slider_box, button_box])

    def _update_pause_button(self, label: str) -> None:
        self.buttons["Pause"].description = label
        self.timer.playing = not self.is_paused

    def _render_frame(self) -> None:
        super()._render_frame()
        if self._background is not None:
            pixels = np.asarray(self.figure.canvas.buffer_rgba())  # type: ignore[attr-defined]
            plot_height = round(PLOT_HEIGHT_FRACTION * len(pixels))
            png = io.BytesIO()
            Image.fromarray(pixels[:plot_height, :, :3]).save(png, "png", compress_level=1)
            self.image.value = png.getvalue()
