"""Prepare a new table as the analysed one was, and check that they match. It needs no truth."""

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
from fifa_dash.data.attachments import extract_layers, given_layers
from fifa_dash.data.cleaning import cleaned_column, rows_meeting
from fifa_dash.data.dataset import Dataset
from fifa_dash.data.embeddings import Embeddings, Projection
from fifa_dash.data.frames import Frame, Table, as_frame
from fifa_dash.data.images.sources import Finder, with_images
from fifa_dash.data.networks.network import Network
from fifa_dash.data.setup import Setup
from fifa_dash.data.variables import UNSEEN, Variable
from fifa_dash.io.column_names import find_column, matching_column
from fifa_dash.io.files import RawTable, read_raw_table
from fifa_dash.io.numbers import unit_in
from fifa_dash.io.parsing import mask_missing

#: A column is on another scale if its median magnitude is off by this factor, and outside the
#: usual range. The factor is just under the smallest step between metric units.
SCALE_FACTOR = 8
#: The values on which a scale is measured. Fewer than the least may all be outliers.
FEWEST_SCALED, MOST_SCALED = 5, 5_000


@dataclass(frozen=True)
class ColumnScale:
    """The 1st, 50th and 99th percentile of a column's non-zero absolute values."""

    name: str
    low: float
    median: float
    high: float

    def mismatch(self, values: Floats) -> str:
        """Return a warning if new values seem to have another unit or decimal mark."""
        if len(sizes := _magnitudes(values)) < FEWEST_SCALED:
            return ""
        least = min(self.low, self.median / SCALE_FACTOR)
        if least <= (now := float(np.median(sizes))) <= max(self.high, self.median * SCALE_FACTOR):
            return ""
        return (
            f"{self.name!r} is about {number(now)} here, and was about {number(self.median)}. "
            "Check its unit and its decimal mark."
        )


def scales_of(columns: Iterable[tuple[Variable, Floats]]) -> tuple[ColumnScale, ...]:
    sizes = {each.name: _magnitudes(values) for each, values in columns if each.kind == "number"}
    return tuple(
        ColumnScale(name, *np.quantile(each, [0.01, 0.5, 0.99]).tolist())
        for name, each in sizes.items()
        if len(each) >= FEWEST_SCALED
    )


def _magnitudes(values: Floats) -> Floats:
    sizes = np.abs(subsample(values, MOST_SCALED))
    return sizes[sizes > 0]


@dataclass(frozen=True, eq=False)
class NewTable:
    """A new table whose columns are encoded on demand, as a group or a correction needs them."""

    table: pd.DataFrame
    setup: Setup
    #: What was passed over, or cannot be used.
    notes: tuple[str, ...] = ()
    _encoded: dict[Variable, Floats] = field(default_factory=dict)
    #: On columns that are on another scale, or that held numbers and hold only text here.
    warnings: tuple[str, ...] = ()
    #: As in `Encoder`.
    inputs: tuple[Variable, ...] = ()

    @property
    def size(self) -> int:
        return len(self.table)

    def values_of(self, variable: Variable) -> Floats:
        if variable not in self._encoded:
            self._encoded[variable] = variable.encode(self.cells(variable.name))
        return self._encoded[variable]

    @cached_property
    def is_empty(self) -> Mask:
        """The rows with no value in any input, for which nothing can be predicted."""
        found = [matching_column(self.table.columns, each.name) for each in self.inputs]
        empty = np.full(self.size, bool(found) and all(found))
        for variable in self.inputs:
            # The first input mostly settles it, and the others need not be encoded.
            if empty.any():
                empty &= np.isnan(self.values_of(variable))
        return empty

    def warn(self) -> None:
        """Issue the warnings, for a result that has no place for notes."""
        for warning in self.warnings:
            warnings.warn(warning, stacklevel=3)

    def left_out(self, *, by_truth: bool = False) -> Mask:
        """Return the rows that meet `leave_out`. A condition on the truth needs `by_truth`."""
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
    """Turns a table into a `NewTable`. It holds no analysed row, so it can be deployed."""

    setup: Setup = field(default_factory=Setup)
    probabilities: tuple[str, ...] = ()
    projection: Projection | None = None
    #: For embeddings that were taken from the images.
    network: Network | None = None
    image_columns: tuple[str, ...] = ()
    image_shape: tuple[int, ...] | None = None
    scales: tuple[ColumnScale, ...] = ()
    #: A row is empty if all of these are missing. None are listed if the analysis had such rows.
    inputs: tuple[Variable, ...] = ()

    @classmethod
    def of(cls, dataset: Dataset) -> Encoder:
        frame = dataset.frame
        projection = frame.embeddings.projection if frame.embeddings else None
        columns = dataset.every_column.items()
        unscaled = {dataset.roles.time, *frame.embedded}
        has_empty_rows = np.isnan(dataset.inputs.values).all(axis=0).any()
        return cls(
            replace(dataset.resolved_setup, sheet=()),
            dataset.roles.probabilities,
            projection,
            frame.network if projection and projection.origin == "model" else None,
            frame.images.columns if frame.images else (),
            frame.images.shape if frame.images else None,
            scales_of(column for name, column in columns if name not in unscaled),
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
        variables, wanted = dict.fromkeys(needed), dict.fromkeys(each.name for each in needed)
        frame = self._frame(table, wanted)
        if probabilities is not None and self.probabilities:
            frame = self._with_probabilities(frame, probabilities)
        if self.projection and wanted.keys() & set(self.projection.names):
            frame = self._with_embeddings(frame, embeddings, images, find)
        self._check_columns(frame, wanted)
        new = NewTable(frame.table, self.setup, inputs=self.inputs)
        scales = {each.name: each for each in self.scales}
        numbers = [each for each in variables if each.kind == "number" and each.name in scales]
        rescaled = tuple(filter(None, (scales[e.name].mismatch(new.values_of(e)) for e in numbers)))
        notes = [note for variable in variables for note in _column_notes(new, variable)]
        if empty := int(new.is_empty.sum()):
            notes.append(f"In {count(empty, 'row')}, every input is empty.")
        unreadable = tuple(
            f"{each.name!r} held numbers, and here it has only text, which counts as a gap."
            for each in variables
            if each.kind == "number"
            and np.isnan(new.values_of(each)).all()
            and len(_unparsed(new.cells(each.name)))
        )
        notes = [*frame.notes, *notes, *rescaled]
        return replace(new, notes=tuple(notes), warnings=(*rescaled, *unreadable))

    def _check_columns(self, frame: Frame, wanted: Collection[str]) -> None:
        """Raise an error if a wanted column is absent, or states another unit."""
        found = {name: matching_column(frame.table.columns, name) for name in wanted}
        if absent := [name for name in wanted if not found[name]]:
            if absent[0] in self.probabilities and absent[0].startswith("probability #"):
                raise InputError("The analysis had the model's probabilities. Give probabilities=.")
            unused = [name for name in frame.table if name not in found.values()]
            hint = f" Its unused columns are {names(unused, most=20)}." if unused else ""
            listed = listing(map(repr, absent), "or", most=20)
            cause = f"The new table has no column {listed}, which the analysis had.{hint}"
            raise InputError(cause, column=absent[0])
        for name, unit in self.setup.stated_units:
            if column := found.get(name):
                own, cells = frame.units.get(column), frame.table[column]
                # A short column is not recognised as numbers, and stays text.
                own = own or (unit_in(cells.astype("str")) if cells.dtype.kind == "O" else "")
                if own and own != unit:
                    raise _other_form(name, f"was in {unit}, and here it is in {own}")

    def _frame(self, table: Table | RawTable, wanted: Collection[str]) -> Frame:
        """Read the table. In a file, only the columns that are used get parsed."""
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
        self, frame: Frame, embeddings: Any, images: Any, find: Finder | None
    ) -> Frame:
        projection = self.projection
        assert projection is not None
        if embeddings is not None:
            layers = given_layers(frame, embeddings)
        elif images is None and set(projection.names) <= set(frame.table):
            return frame
        elif projection.origin == "given":
            raise _needs("embeddings", "The analysis had embeddings.")
        elif images is None and not self.image_columns:
            raise _needs("images", "The analysis took its inputs from images.")
        else:
            given = self.image_columns if images is None else images
            loaded = with_images(frame, given, find, self.image_shape).images
            assert loaded is not None
            if loaded.shape != self.image_shape:
                raise InputError(
                    f"The analysis had images of shape {self.image_shape}; got {loaded.shape}."
                )
            layers = extract_layers(loaded, self.network, projection)
        return frame.with_embeddings(Embeddings.of(layers, projection.origin, projection))


def _needs(option: str, cause: str) -> InputError:
    return InputError(cause, f"Give {option}= (--{option}).", option=option)


def _other_form(name: str, change: str) -> InputError:
    return InputError(f"Column {name!r} {change}. Give it as the analysis had it.", column=name)


def _unparsed(cells: pd.Series) -> pd.Series:
    """Of cells that were encoded as missing, return those that do not say so themselves."""
    return mask_missing(cells.dropna().astype("str").str.strip()).dropna()


def _column_notes(table: NewTable, variable: Variable) -> list[str]:
    """Return notes on a column's unseen categories and unparsable cells."""
    values, name = table.values_of(variable), variable.name
    if variable.kind == "category" and (unseen := values == UNSEEN).any():
        labels = table.cells(name)[unseen].astype("str").unique()
        where, examples = count(int(unseen.sum()), "row"), names(labels, most=3)
        return [f"In {where}, {name!r} has a value that the analysis never saw: {examples}."]
    if not (is_missing := np.isnan(values)).any():
        return []
    cells = _unparsed(table.cells(name)[is_missing])
    if not is_missing.all():
        where = count(len(cells), "row")
        unread = f"In {where}, {name!r} has a value that counts as a gap: "
        return [f"{unread}{names(cells.unique(), most=3)}."] if len(cells) else []
    # A few odd cells count as missing, but a whole column of them has changed its format.
    if cells.nunique() > 1:
        raise _other_form(name, f"held numbers, and here it has values such as {cells.iloc[0]!r}")
    return [f"{name!r} has no value in any row."]
