"""Open the dashboard on a file, or on the samples."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from fifa_dash.cli.options import (
    COLUMNS,
    METHOD,
    READING,
    add_analysis_options,
    analyze_file,
    given,
)
from fifa_dash.errors import InputError


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE", nargs="?", help="default: the bundled samples")
    parser.add_argument("--port", type=int, metavar="N", help="default: the first free from 8050")
    parser.add_argument("--host", default="127.0.0.1", help="any but loopback asks for a token")
    parser.add_argument("--no-browser", action="store_true", help="only print the address")
    add_analysis_options(parser)


def run(options: Namespace) -> None:
    from fifa_dash.dashboard.serving import serve

    if options.file is None and (stray := given(options, COLUMNS | METHOD | READING)):
        raise InputError(
            f"--{next(iter(stray))} needs a FILE. The samples have their own settings."
        )
    serve(
        None if options.file is None else analyze_file(options),
        title=Path(options.file or "").name,
        host=options.host,
        port=options.port,
        browser=not options.no_browser,
    )
