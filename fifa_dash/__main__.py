import sys

from fifa_dash.cli import main

sys.exit(main())
