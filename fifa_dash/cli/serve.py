"""Open the dashboard on a file, or on the samples."""

from argparse import ArgumentParser, Namespace

from fifa_dash.cli.options import FILES, add_analysis_options, analyze_files, refuse_options


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("files", metavar="FILE", nargs="*", help=f"{FILES} (default: a sample)")
    parser.add_argument("--port", type=int, metavar="N", help="default: the first free from 8050")
    parser.add_argument("--host", default="127.0.0.1", help="any but loopback asks for a token")
    parser.add_argument(
        "--prefix", metavar="PATH", help="a proxy's, such as /fifa; asks for a token"
    )
    parser.add_argument("--no-browser", action="store_true", help="only print the address")
    add_analysis_options(parser)


def run(options: Namespace) -> None:
    from fifa_dash.dashboard.serving import serve

    if not options.files:
        refuse_options(options, "needs a FILE. The samples have their own settings.")
    analysis = analyze_files(options) if options.files else None
    serve(
        analysis,
        host=options.host,
        port=options.port,
        prefix=options.prefix,
        browser=not options.no_browser,
    )
