"""Show a live model in a Matplotlib window."""

import signal
import threading

import matplotlib

from netsim.errors import InputError
from netsim.watch.live_model import LiveModel
from netsim.watch.viewer import DEFAULT_SPEED, FIGURE_SIZE, Viewer

TITLE = "netsim watch"
DPI = 90
"""The window then fits a projector of 1280 by 720 pixels."""
FRAME_SECONDS = 0.04
NO_WINDOW_MESSAGE = (
    "cannot open a window{}. That requires a display, and Python's tkinter or a Qt binding "
    "(pip install PySide6). Without them, --save FILE.gif writes an animation"
)


def show_window(model: LiveModel, speed: float = DEFAULT_SPEED) -> None:
    """Show `model` at `speed` in a window. Return when the window closes, or on Ctrl-C."""
    from matplotlib import pyplot

    try:
        with matplotlib.rc_context({"toolbar": "None"}):
            figure = pyplot.figure(TITLE, figsize=FIGURE_SIZE, dpi=DPI)
    except ImportError as error:
        raise InputError(NO_WINDOW_MESSAGE.format(f" ({error})")) from None
    try:
        if figure.canvas.required_interactive_framework is None:
            raise InputError(NO_WINDOW_MESSAGE.format(""))
        _run_event_loop(Viewer(model, figure, speed))
    finally:
        pyplot.close(figure)


def _run_event_loop(viewer: Viewer) -> None:
    from matplotlib import pyplot

    interrupted = threading.Event()

    def handle_timer() -> None:
        if interrupted.is_set():
            pyplot.close(viewer.figure)
        elif pyplot.fignum_exists(TITLE):  # The timer can fire while the window closes.
            viewer.advance_in_real_time(FRAME_SECONDS)

    timer = viewer.figure.canvas.new_timer(interval=round(1000 * FRAME_SECONDS / 2))
    timer.add_callback(handle_timer)
    timer.start()
    # A GUI toolkit would print a KeyboardInterrupt from its callback, and keep the window open.
    previous_handler = signal.signal(signal.SIGINT, lambda *_: interrupted.set())
    try:
        pyplot.show(block=True)
    finally:
        signal.signal(signal.SIGINT, previous_handler)
        timer.stop()
