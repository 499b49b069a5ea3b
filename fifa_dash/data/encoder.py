"""Take in a new table the way an analysed one was. It needs no truth."""

from __future__ import annotations

import os
import warnings
from collections.abc import Collection, Iterable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from fifa_dash._utils.arrays import Floats, Mask, subsample
from fifa_dash._utils.errors import InputError
from fifa_dash._utils.formatting import count, listing, names, number
from fifa_dash.data.attachments import given_layers, taken_layers
from fifa_dash.data.cleaning import cleaned_column, rows_meeting
from fifa_dash.data.dataset import Dataset
from fifa_dash.data.embeddings import Embeddings, Projection
from fifa_dash.data.frames import Frame, Table, as_frame
from fifa_dash.data.images.columns import with_images
from fifa_dash.data.images.files import Finder
from fifa_dash.data.networks.network import Network
from fifa_dash.data.setup import Setup
from fifa_dash.data.variables import UNSEEN, Variable
from fifa_dash.io.column_names import find_column, matching_column
from fifa_dash.io.files import RawTable, read_raw_table
from fifa_dash.io.numbers import unit_in
from fifa_dash.io.parsing import mask_missing

#: A column is on another scale if its median size is this many times off, and outside the usual
#: range. That is just under the smallest step between metric units.
SCALE_FACTOR = 8
#: Fewer values may all be outliers.
FEWEST_SCALED = 5


@dataclass(frozen=True)
class Scale:
    """The 1st, 50th and 99th percentile of the sizes of a column's values other than 0."""

    name: str
    low: float
    median: float
    high: float

    def doubt(self, values: Floats) -> str:
        """Of a new table's values, if they have another unit, or 32.802 meant thousands."""
        if len(sizes := _sizes(values)) < FEWEST_SCALED:
            return ""
        least = min(self.low, self.median / SCALE_FACTOR)
        if least <= (now := float(np.median(sizes))) <= max(self.high, self.median * SCALE_FACTOR):
            return ""
        return (
            f"{self.name!r} is about {number(now)} here, and was about {number(self.median)}. "
            "Check its unit and its decimal mark."
        )


def scales_of(columns: Iterable[tuple[Variable, Floats]]) -> tuple[Scale, ...]:
    sizes = {each.name: _sizes(values) for each, values in columns if each.kind == "number"}
    return tuple(
        Scale(name, *np.quantile(each, [0.01, 0.5, 0.99]).tolist())
        for name, each in sizes.items()
        if len(each) >= FEWEST_SCALED
    )


def _sizes(values: Floats) -> Floats:
    sizes = np.abs(subsample(values, 5_000))
    return sizes[sizes > 0]


@dataclass(frozen=True, eq=False)
class NewTable:
    """Coded column by column, as a group or a correction asks for it."""

    table: pd.DataFrame
    setup: Setup
    #: What was passed over, or cannot be used.
    notes: tuple[str, ...] = ()
    _coded: dict[Variable, Floats] = field(default_factory=dict)
    #: The notes on columns that are on another scale.
    rescaled: tuple[str, ...] = ()
    #: As in `Encoder`.
    inputs: tuple[Variable, ...] = ()

    @property
    def size(self) -> int:
        return len(self.table)

    def values_of(self, variable: Variable) -> Floats:
        if variable not in self._coded:
            self._coded[variable] = variable.encode(self.cells(variable.name))
        return self._coded[variable]

    @cached_property
    def is_empty(self) -> Mask:
        """The rows with no value in any input. Nothing can be said of them."""
        if not all(matching_column(self.table.columns, each.name) for each in self.inputs):
            return np.zeros(self.size, bool)
        return _are_empty(map(self.values_of, self.inputs), self.size)

    def warn(self) -> None:
        """For a bare array of results, which has no place for the notes."""
        for doubt in self.rescaled:
            warnings.warn(doubt, stacklevel=3)

    def left_out(self, *, by_truth: bool = False) -> Mask:
        """The rows that meet a condition for leaving rows out. One on the truth counts if asked."""
        columns, met = self.table.columns, np.zeros(self.size, bool)
        truth = None if by_truth else matching_column(columns, self.setup.truth)
        for criterion in self.setup.leave_out:
            if matching_column(columns, criterion.column) not in (None, truth):
                # A few rows may not show what kind of column it is.
                with suppress(InputError):
                    met |= rows_meeting(criterion, self.cells(criterion.column))[0]
        return met

    def cells(self, name: str) -> pd.Series:
        column = find_column(self.table.columns, name, "this analysis")
        return cleaned_column(self.table, column, self.setup)


@dataclass(frozen=True, eq=False)
class Encoder:
    """It holds none of the analysed rows, so it can travel with a deployed model."""

    setup: Setup = field(default_factory=Setup)
    probabilities: tuple[str, ...] = ()
    projection: Projection | None = None
    #: For embeddings that were taken from the images.
    network: Network | None = None
    image_columns: tuple[str, ...] = ()
    image_shape: tuple[int, ...] | None = None
    scales: tuple[Scale, ...] = ()
    #: Those by which a row is empty. There are none if the analysis had such rows itself.
    inputs: tuple[Variable, ...] = ()

    @classmethod
    def of(cls, dataset: Dataset) -> Encoder:
        frame = dataset.frame
        projection = frame.embeddings.projection if frame.embeddings else None
        columns = dataset.every_column.items()
        passed_over = {dataset.roles.time, *frame.embedded}
        has_empty_rows = _are_empty(dataset.inputs.values, dataset.size).any()
        return cls(
            replace(dataset.settled, sheet=()),
            dataset.roles.probabilities,
            projection,
            frame.network if projection and projection.origin == "model" else None,
            frame.images.columns if frame.images else (),
            frame.images.shape if frame.images else None,
            scales_of(column for name, column in columns if name not in passed_over),
            () if has_empty_rows else dataset.inputs.variables,
        )

    def take(
        self,
        table: Table | RawTable,
        needed: Collection[Variable],
        *,
        embeddings: Any = None,
        images: Any = None,
        probabilities: Any = None,
        find: Finder | None = None,
    ) -> NewTable:
        wanted = dict.fromkeys(each.name for each in needed)
        frame = self._frame(table, wanted)
        if probabilities is not None:
            frame = self._with_probabilities(frame, probabilities)
        if self.projection and wanted.keys() & set(self.projection.names):
            frame = self._with_embeddings(frame, self.projection, embeddings, images, find)
        if lacking := [n for n in wanted if not matching_column(frame.table.columns, n)]:
            if lacking[0] in self.probabilities and lacking[0].startswith("probability #"):
                raise InputError("The analysis had the model's probabilities. Give probabilities=.")
            taken = {matching_column(frame.table.columns, name) for name in wanted}
            spare = [name for name in frame.table if name not in taken]
            raise InputError(
                f"The new table has no column {listing(map(repr, lacking), 'or', most=20)}, which "
                "the analysis had."
                + f" Its unused columns are {names(spare, most=20)}."
                * bool(spare)
            )
        _check_units(frame, wanted, self.setup)
        new = NewTable(frame.table, self.setup, inputs=self.inputs)
        scales = {each.name: each for each in self.scales}
        numbers = [e for e in dict.fromkeys(needed) if e.kind == "number" and e.name in scales]
        rescaled = tuple(filter(None, (scales[e.name].doubt(new.values_of(e)) for e in numbers)))
        doubts = [doubt for variable in dict.fromkeys(needed) for doubt in _doubts(new, variable)]
        if empty := int(new.is_empty.sum()):
            doubts.append(f"In {count(empty, 'row')}, every input is empty.")
        return replace(new, notes=(*frame.notes, *doubts, *rescaled), rescaled=rescaled)

    def _frame(self, table: Table | RawTable, wanted: Collection[str]) -> Frame:
        """Of a file, only the columns that matter here are given types."""
        setup = self.setup
        written = read_raw_table(table) if isinstance(table, str | os.PathLike) else table
        if not isinstance(written, RawTable):
            return as_frame(written, setup)
        used = (*wanted, *self.image_columns, *(each.column for each in setup.leave_out))
        columns = set(map(str, written.table.columns))
        only = {found for name in used if (found := matching_column(columns, name))}
        frame = as_frame(written.typed(setup.decimal, setup.dayfirst, only), setup)
        return replace(frame, files=(written.file,))

    def _with_probabilities(self, frame: Frame, probabilities: Any) -> Frame:
        if not self.probabilities:
            return frame
        frame, given = frame.with_probabilities(probabilities)
        if len(given) != len(self.probabilities):
            raise InputError(
                f"Give the probabilities as the analysis had them: {names(self.probabilities)}; "
                f"got {len(given)} per row."
            )
        if set(given) == set(self.probabilities):
            return frame
        columns = dict(zip(self.probabilities, np.asarray(frame.table[list(given)]).T, strict=True))
        return replace(frame, table=frame.table.assign(**columns))

    def _with_embeddings(
        self,
        frame: Frame,
        projection: Projection,
        embeddings: Any,
        images: Any,
        find: Finder | None,
    ) -> Frame:
        if embeddings is not None:
            layers = given_layers(frame, embeddings)
        elif images is None and set(projection.names) <= set(frame.table):
            return frame
        elif projection.origin == "given":
            raise InputError(
                "The analysis had embeddings.",
                "Give embeddings= (--embeddings).",
                option="embeddings",
            )
        elif images is None and not self.image_columns:
            raise InputError(
                "The analysis took its inputs from images.",
                "Give images= (--images).",
                option="images",
            )
        else:
            given = self.image_columns if images is None else images
            pictures = with_images(frame, given, find, self.image_shape).images
            assert pictures is not None
            if pictures.shape != self.image_shape:
                raise InputError(
                    f"The analysis had images of shape {self.image_shape}; got {pictures.shape}."
                )
            layers = taken_layers(pictures, self.network, projection)
        return frame.with_embeddings(Embeddings.of(layers, projection.origin, projection))


def _check_units(frame: Frame, wanted: Collection[str], setup: Setup) -> None:
    for name, unit in setup.stated_units:
        if name in wanted and (column := matching_column(frame.table.columns, name)):
            cells = frame.table[column]
            # A short column is not known for numbers, and stays text.
            own = frame.units.get(column) or (
                unit_in(cells.astype("str")) if cells.dtype.kind == "O" else ""
            )
            if own and own != unit:
                raise InputError(
                    f"Column {name!r} was in {unit}, and here it is in {own}. "
                    "Give it as the analysis had it.",
                    column=name,
                )


def _doubts(table: NewTable, variable: Variable) -> list[str]:
    """What keeps a column from telling as much as it did in the analysis."""
    values, name = table.values_of(variable), variable.name
    if variable.kind == "category" and (unseen := values == UNSEEN).any():
        strangers = table.cells(name)[unseen].astype("str").unique()
        return [
            f"In {count(int(unseen.sum()), 'row')}, {name!r} has a value that the analysis never "
            f"saw: {names(strangers, most=3)}."
        ]
    if not (is_gap := np.isnan(values)).any():
        return []
    cells = mask_missing(table.cells(name)[is_gap].dropna().astype("str").str.strip()).dropna()
    if not is_gap.all():
        where = count(len(cells), "row")
        unread = f"In {where}, {name!r} has a value that counts as a gap: "
        return [f"{unread}{names(cells.unique(), most=3)}."] if len(cells) else []
    # An odd cell is a gap, but a whole column of them is in another form than it was.
    if cells.nunique() > 1:
        raise InputError(
            f"Column {name!r} held numbers, and here it has values such as {cells.iloc[0]!r}. "
            "Give it as the analysis had it.",
            column=name,
        )
    return [f"{name!r} has no value in any row."]


def _are_empty(columns: Iterable[Floats], size: int) -> Mask:
    """The first column mostly settles it, and the others are then not read."""
    empty = None
    for values in columns:
        empty = np.isnan(values) if empty is None else empty & np.isnan(values)
        if not empty.any():
            break
    return np.zeros(size, bool) if empty is None else empty
