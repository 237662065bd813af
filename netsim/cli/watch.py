"""The command `netsim watch`."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

import click

from netsim.cli import options as shared
from netsim.cli.values import parse_assignments, parse_value
from netsim.errors import InputError

if TYPE_CHECKING:
    from netsim.watch.live_model import LiveModel


@click.command()
@click.argument("data", required=False)
@click.option("--hebbian", is_flag=True, help="Watch a Hebbian network instead of a race.")
@click.option("--competitive", is_flag=True, help="Race under the random competitive law.")
@click.option("--speed", default=4.0, help="Trials, or time units, per second. [4]")
@click.option("--save", metavar="FILE.gif", help="Write an animation instead of opening a window.")
@click.option("--seconds", type=float, help="The animation's duration. [15]")
@click.option(
    "--drag",
    multiple=True,
    metavar="SLIDER=VALUE",
    help="Move a slider in the animation. Repeatable.",
)
@click.option("--standardize/--no-standardize", default=True, help="Scale DATA. [on]")
@shared.table_options
@shared.model_options
def watch(
    data: str | None,
    hebbian: bool,
    competitive: bool,
    speed: float,
    save: str | None,
    seconds: float | None,
    drag: tuple[str, ...],
    standardize: bool,
    **options: Any,
) -> None:
    """Watch a network learn, and change its faults while it runs.

    DATA is a table, or iris, wine or digits. Without it three prototypes race for three
    clusters: drag the inhibition delay up, and they merge. Space pauses, and the right arrow
    steps through one event.

    Here the defaults are 3 prototypes (for each class), a constant learning rate of 0.1 and
    100,000 presentations. The engine is always agents.
    """
    from netsim.watch.animation import DEFAULT_SECONDS, save_animation
    from netsim.watch.window import show_window

    if not save and (drag or seconds is not None):
        raise InputError("--drag and --seconds apply to an animation: add --save FILE.gif")
    if options["engine"] not in (None, "agents"):
        raise InputError("watch processes one event at a time, so --engine can only be agents")
    if hebbian:
        model = _build_hebbian_model(data, options | {"competitive": competitive})
    else:
        model = _build_race_model(data, options, standardize=standardize, competitive=competitive)
    if not save:
        show_window(model, speed)
        return
    target_texts = parse_assignments("--drag", drag, "SLIDER=VALUE, like inhibition-delay=3")
    slider_targets = {name: parse_value(text) for name, text in target_texts.items()}
    duration = DEFAULT_SECONDS if seconds is None else seconds
    viewer = save_animation(model, save, speed, duration, slider_targets)
    click.echo(f"Saved {save}")
    if viewer.error:
        raise viewer.error
    click.echo(model.format_status())


def _build_race_model(
    data: str | None, options: dict[str, Any], *, standardize: bool, competitive: bool
) -> LiveModel:
    from netsim.estimators.scaling import Scaling
    from netsim.watch import race

    if data is None:
        _reject_options(options, shared.TABLE_OPTIONS, "without DATA")
        X, initial_prototypes = race.make_demo_data()
        y = None
        defaults = race.DEMO_PARAMETERS | {"prototypes": initial_prototypes}
    else:
        table = shared.load_table(data, options)
        X = Scaling.of(table.X, standardize).apply(table.X)
        y = table.y
        defaults = race.CONTINUOUS_LEARNING_PARAMETERS | {"prototypes": 3}
    if options["rule"] == "som" or options["shape"] or options["grid"]:
        del defaults["prototypes"]  # A map's shape determines its prototype count.
    completed_options = options | {
        name: value for name, value in defaults.items() if options[name] is None
    }
    if competitive:
        _reject_options(options, ["rule", "schedule", "shape", "grid"], "with --competitive")
        return race.RandomCompetitiveModel(
            shared.make_model(completed_options, has_labels=False), X
        )
    return race.RaceModel(shared.make_model(completed_options, has_labels=y is not None), X, y)


def _build_hebbian_model(data: str | None, options: dict[str, Any]) -> LiveModel:
    from netsim.watch.hebbian import HebbianModel

    if data is not None:
        raise InputError("--hebbian generates its own signals: omit DATA")
    _reject_options(options, options.keys() - {"seed", "engine"}, "with --hebbian")
    return HebbianModel(options["seed"] or 0)


def _reject_options(options: dict[str, Any], names: Iterable[str], context: str) -> None:
    """Raise `InputError` if any option in `names` was given."""
    for name in sorted(names):
        if options[name] is not None and options[name] is not False and options[name] != ():
            raise InputError(f"--{name.replace('_', '-')} has no meaning {context}")
