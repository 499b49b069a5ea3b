"""The `fifa-dash` command. A command imports the library only once it runs, so help is instant."""

import argparse
import gc
import traceback
from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext
from importlib import import_module
from importlib.metadata import version

from fifa_dash._utils.errors import InputError
from fifa_dash._utils.limits import OUT_OF_MEMORY
from fifa_dash.cli import find, output, report, serve
from fifa_dash.features import FEATURES


def main(arguments: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(
        prog="fifa-dash",
        description="Find where a model fails, from a table of its inputs, predictions and truths.",
    )
    parser.add_argument("--version", action="version", version=version("fifa-dash"))
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    features = {f.command: import_module(f"fifa_dash.cli.{f.name}") for f in FEATURES}
    for name, command in {"serve": serve, "find": find, "report": report, **features}.items():
        subparser = commands.add_parser(name, help=command.__doc__, description=command.__doc__)
        command.add_arguments(subparser)
        subparser.set_defaults(run=command.run)
    args = parser.parse_args(arguments)
    # Collect less often: importing the libraries creates many objects, and none is garbage.
    gc.set_threshold(50_000)
    try:
        with _cluster(getattr(args, "scheduler", None)):
            return args.run(args) or 0
    except InputError as error:
        output.log(f"fifa-dash: {error}")
        return 2
    except MemoryError:
        output.log(f"fifa-dash: {OUT_OF_MEMORY}")
        return 2
    except KeyboardInterrupt:
        return 130
    except Exception:
        # An uncaught exception exits with 1, which a scheduler would take for the drift alarm.
        traceback.print_exc()
        return 70


def _cluster(scheduler: str | None) -> AbstractContextManager[object]:
    if scheduler is None:
        return nullcontext()
    from fifa_dash.partitions.table import connect

    return connect(scheduler)
