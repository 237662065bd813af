"""A Matplotlib figure with the plots and controls of a live model. It requires no window."""

import functools
import math
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

import matplotlib
from matplotlib.figure import Figure
from matplotlib.widgets import Button, Slider

from netsim.descriptions.checks import check_float
from netsim.errors import SimulationError
from netsim.plots.style import COLOURS, STYLE, escape_text
from netsim.watch.activity import describe_events
from netsim.watch.live_model import LiveModel
from netsim.watch.panels import GraphPanel, RasterPanel

FIGURE_SIZE = (12.8, 7.2)
DEFAULT_SPEED = 4.0
MIN_SPEED = 0.1
MAX_SPEED = 100.0
MAX_CATCH_UP_FRAMES = 5


class Viewer:
    """Draws `model` in `figure`, and advances it by `speed` of its `progress_unit` per second.

    Space pauses and resumes, and the right arrow key steps.
    """

    def __init__(self, model: LiveModel, figure: Figure, speed: float = DEFAULT_SPEED) -> None:
        self.model = model
        self.figure = figure
        self.speed = check_float("speed", speed, MIN_SPEED, MAX_SPEED)
        self.is_paused = False
        self.caption = ""
        self.error: SimulationError | None = None
        self.sliders: dict[str, Any] = {}
        self.buttons: dict[str, Any] = {}
        self._background: Any = None
        self._last_frame_time = time.perf_counter()
        with matplotlib.rc_context(STYLE):
            self._add_plots()
            self._add_controls()
        for artist in self._animated_artists:  # Blitted over a cached background.
            artist.set_animated(True)
        figure.canvas.mpl_connect("draw_event", self._cache_background)
        figure.canvas.mpl_connect("key_press_event", self._handle_key_press)
        self._update_plots()

    def _add_plots(self) -> None:
        add_axes = self.figure.add_axes
        self._panels = (
            GraphPanel(add_axes((0.02, 0.555, 0.47, 0.3)), self.model),
            RasterPanel(add_axes((0.095, 0.3, 0.395, 0.195)), self.model),
        )
        learning_artists = self.model.create_learning_plot(add_axes((0.575, 0.3, 0.405, 0.555)))
        self._status_text = self.figure.text(0.02, 0.958, "", size=14)
        self._caption_text = self.figure.text(0.02, 0.917, "", color=COLOURS[1])
        self._animated_artists = [
            *(artist for panel in self._panels for artist in panel.artists),
            *learning_artists,
            self._status_text,
            self._caption_text,
        ]
        for ax in self.figure.axes:
            ax.tick_params(labelsize=10)

    def _add_controls(self) -> None:
        row_count = max(3, math.ceil(len(self.model.parameters) / 2))
        for index, (name, parameter) in enumerate(self.model.parameters.items()):
            column, row = divmod(index, row_count)
            self.sliders[name] = self._add_slider(
                name.replace("_", " "),
                bounds=(0.14 + 0.32 * column, 0.15 - 0.18 * row / row_count, 0.13, 0.045),
                limits=(0, parameter.maximum),
                value=parameter.value,
            )
            self.sliders[name].on_changed(functools.partial(self._set_parameter, name))
        self.speed_slider: Any = self._add_slider(
            f"{self.model.progress_unit} a second",
            bounds=(0.82, 0.15, 0.125, 0.045),
            limits=(math.log10(MIN_SPEED), math.log10(MAX_SPEED)),
            value=math.log10(self.speed),
        )
        self.speed_slider.on_changed(self._set_speed_exponent)
        self.speed_slider.valtext.set_text(f"{self.speed:.3g}")
        for index, (name, callback) in enumerate(self._get_button_callbacks().items()):
            ax = self.figure.add_axes((0.715 + 0.09 * index, 0.04, 0.08, 0.07))
            self.buttons[name] = Button(ax, name, color="0.92", hovercolor="0.8", useblit=False)
            self.buttons[name].on_clicked(callback)

    def _add_slider(
        self,
        label: str,
        bounds: tuple[float, float, float, float],
        limits: tuple[float, float],
        value: float,
    ) -> Slider:
        ax = self.figure.add_axes(bounds)
        slider = Slider(ax, label, *limits, valinit=value, valfmt="%.3g", handle_style={"size": 14})
        slider.label.set_x(-0.07)  # The handle would overlap the texts at their default positions.
        slider.valtext.set_x(1.07)
        slider.vline.set_visible(False)
        return slider

    def _get_button_callbacks(self) -> dict[str, Callable[[Any], None]]:
        return {
            "Pause": lambda _: self.toggle_pause(),
            "Step": lambda _: self.step(),
            "Restart": lambda _: self.restart(),
        }

    def advance_in_real_time(self, frame_seconds: float) -> None:
        """Advance by the wall time since the last call, computing for about `frame_seconds`."""
        now = time.perf_counter()
        elapsed_seconds = now - self._last_frame_time
        self._last_frame_time = now
        seconds = min(elapsed_seconds, MAX_CATCH_UP_FRAMES * frame_seconds)
        self.advance(seconds, timeout=frame_seconds)

    def advance(self, seconds: float, timeout: float = math.inf) -> None:
        """Advance by `seconds` of playback, or until `timeout` seconds of computing have passed."""
        if self.is_paused:
            return
        remaining = seconds * self.speed
        deadline = time.perf_counter() + timeout
        with self._redraw_on_exit():
            while remaining > 0 and not self.model.is_finished and time.perf_counter() < deadline:
                self.model.advance(min(remaining, 1.0))
                remaining -= 1.0

    def toggle_pause(self) -> None:
        """Pause a running view, or resume a paused one."""
        self._set_paused(is_paused=not self.is_paused)
        with self._redraw_on_exit():
            self.caption = ""

    def step(self) -> None:
        """Pause, process one event, and describe it in the caption."""
        self._set_paused(is_paused=True)
        with self._redraw_on_exit():
            description = describe_events(self.model.step()) or "no event is left"
            self.caption = f"At time {self.model.simulation.now:.6g}: {description}."

    def restart(self) -> None:
        """Reset the simulation. Resume if it had paused because it ended or failed."""
        was_stopped = self.error is not None or self.model.is_finished
        self.model.restart()
        self.error = None
        self.caption = ""
        self._set_paused(is_paused=self.is_paused and not was_stopped)
        self._update_plots()

    def _set_parameter(self, name: str, value: float) -> None:
        with suppress(SimulationError):  # After a failure, `restart` applies the new value.
            self.model.set_parameter(name, value)

    def _set_speed_exponent(self, exponent: float) -> None:
        self.speed = 10**exponent
        self.speed_slider.valtext.set_text(f"{float(f'{self.speed:.2g}'):g}")

    def _set_paused(self, *, is_paused: bool) -> None:
        if is_paused != self.is_paused:
            self.is_paused = is_paused
            self._update_pause_button("Run" if is_paused else "Pause")

    def _update_pause_button(self, label: str) -> None:
        self.buttons["Pause"].label.set_text(label)
        self.figure.canvas.draw_idle()

    def _handle_key_press(self, event: Any) -> None:
        callbacks = {" ": self.toggle_pause, "right": self.step}
        if event.key in callbacks:
            callbacks[event.key]()

    @contextmanager
    def _redraw_on_exit(self) -> Iterator[None]:
        """Update the plots after the block, and pause with a caption if the run ends or fails."""
        try:
            yield
            if self.model.is_finished:
                self.caption = "The run is over."
                self._set_paused(is_paused=True)
            self._update_plots()
        except SimulationError as error:
            self.error = self.error or error
            self.caption = f"Stopped: {self.error}"
            self._set_paused(is_paused=True)
            self._render_frame()

    def _update_plots(self) -> None:
        self.model.update_learning_plot()
        for panel in self._panels:
            panel.update()
        self._status_text.set_text(self.model.format_status())
        self._render_frame()

    def _render_frame(self) -> None:
        canvas: Any = self.figure.canvas
        self._caption_text.set_text(escape_text(self.caption))
        if self._background is not None:
            canvas.restore_region(self._background)
            self._draw_animated_artists()
            canvas.blit(self.figure.bbox)

    def _cache_background(self, event: Any) -> None:
        if not event.canvas.is_saving():
            self._background = event.canvas.copy_from_bbox(self.figure.bbox)
            self._draw_animated_artists()

    def _draw_animated_artists(self) -> None:
        for artist in self._animated_artists:
            self.figure.draw_artist(artist)
