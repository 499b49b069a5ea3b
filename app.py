"""`python app.py` opens the dashboard on a sample. `server` is the same app for a WSGI server."""

import sys

from fifa_dash.cli import main
from fifa_dash.dashboard import create_app

if __name__ == "__main__":
    sys.exit(main(["serve", *sys.argv[1:]]))

server = create_app().server
