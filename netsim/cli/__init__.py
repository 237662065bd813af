"""The command line interface."""

from typing import Any

import click

from netsim.cli import fit, inspect, predict, run, sweep, tolerance, watch
from netsim.errors import NetsimError
from netsim.version import VERSION

# Each command imports the slow libraries only when it is invoked.
COMMANDS = [
    fit.fit,
    predict.predict,
    inspect.inspect,
    run.run,
    sweep.sweep,
    tolerance.tolerance,
    watch.watch,
]
CONTEXT_SETTINGS = {"help_option_names": ["-h", "--help"]}


class _CommandGroup(click.Group):
    """Lists commands in their declared order, and reports a `NetsimError` without a traceback."""

    def list_commands(self, context: click.Context) -> list[str]:
        return list(self.commands)

    def invoke(self, context: click.Context) -> Any:
        try:
            return super().invoke(context)
        except NetsimError as error:
            raise click.ClickException(str(error)) from None


@click.group(cls=_CommandGroup, commands=COMMANDS, context_settings=CONTEXT_SETTINGS)
@click.version_option(VERSION)
def main() -> None:
    """Simulate learning in noisy, asynchronous neural networks."""
