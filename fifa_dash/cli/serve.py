"""Open the dashboard on a file, or on the samples."""

from argparse import ArgumentParser, Namespace

from fifa_dash.cli import options


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "files", metavar="FILE", nargs="*", help=f"{options.FILES} (default: a sample)"
    )
    parser.add_argument("--port", type=int, metavar="N", help="default: the first free from 8050")
    parser.add_argument("--host", default="127.0.0.1", help="any but loopback asks for a token")
    parser.add_argument(
        "--prefix", metavar="PATH", help="a proxy's, such as /fifa; asks for a token"
    )
    parser.add_argument("--no-browser", action="store_true", help="only print the address")
    options.add_analysis_options(parser)


def run(args: Namespace) -> None:
    from fifa_dash.dashboard.serving import serve

    if not args.files:
        options.refuse_options(args, "needs a FILE. The samples have their own settings.")
    analysis = options.analyze_files(args) if args.files else None
    serve(analysis, host=args.host, port=args.port, prefix=args.prefix, browser=not args.no_browser)
