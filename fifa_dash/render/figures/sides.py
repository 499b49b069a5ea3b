"""The two sides of a figure: some rows, and the rest."""

from collections.abc import Iterator

from fifa_dash._utils.arrays import Mask
from fifa_dash.render import theme


class Sides:
    """The rest and then the rows, each with its colour, as far as they have any rows."""

    def __init__(self, rows: Mask, name: str) -> None:
        self.rows, self.names = rows, (name, "Rest" if rows.any() else "All")
        self.key = theme.key_of_sides(self.names, [rows.sum(), (~rows).sum()])

    def __iter__(self) -> Iterator[tuple[Mask, str]]:
        sides = ((~self.rows, theme.REST), (self.rows, theme.SELECTION))
        return ((side, colour) for side, colour in sides if side.any())
