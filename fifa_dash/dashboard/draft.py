"""The files that a user has sent, and their setup, until the analysis starts."""

from __future__ import annotations

import re
import shutil
import threading
from dataclasses import dataclass, field, replace
from pathlib import Path
from tempfile import mkdtemp
from typing import IO

from fifa_dash.analysis import Analysis
from fifa_dash.dashboard.folders import Folder
from fifa_dash.data.cleaning import cleaned
from fifa_dash.data.files import sheet_names
from fifa_dash.data.frames import Frame, as_frame
from fifa_dash.data.joining import shared_columns
from fifa_dash.data.preview import Preview, preview
from fifa_dash.data.roles import matching_column
from fifa_dash.data.setup import Setup
from fifa_dash.data.variables import Variable
from fifa_dash.errors import InputError

#: The settings that decide how the files are read.
READING = ("sheet", "decimal", "dayfirst", "join_on")
_PLACES = {"truth": 0, "prediction": 1, "id": 2, "time": 3, "probabilities": 4, "ignored": 5}


@dataclass(eq=False)
class Draft:
    tables: list[Path] = field(default_factory=list)
    saved: list[Path] = field(default_factory=list)
    setup: Setup = field(default_factory=Setup)
    #: The analysis whose settings and named groups are on offer, and whether they are taken.
    earlier: Analysis | None = None
    follows: bool = True
    #: The open source that this one is to replace, where only its setup changes.
    source: str | None = None
    frame: Frame | None = None
    shown: Preview = field(default_factory=lambda: Preview({}, {}))
    #: The columns on which the files could be joined, and each file's sheets.
    keys: list[str] = field(default_factory=list)
    sheets: list[list[str]] = field(default_factory=list)
    #: The columns as the form lists them. They stay in place when their roles change.
    order: list[str] = field(default_factory=list)
    last_edit: object = None
    lock: threading.Lock = field(default_factory=threading.Lock)
    _settled_with: Analysis | None = None
    _folder: Folder | None = None

    @classmethod
    def of(cls, analysis: Analysis, source: str) -> Draft:
        dataset = analysis.dataset
        draft = cls(earlier=analysis, source=source, frame=dataset.frame)
        draft.change(dataset.setup)
        return draft

    def receive(self, name: str, content: IO[bytes]) -> None:
        """The browser's name for the file never chooses where it goes."""
        self._folder = self._folder or Folder()
        name = (
            re.sub(r"[^\w .,()+&-]", "_", name).strip(". ").encode()[-200:].decode(errors="ignore")
        )
        file = Path(mkdtemp(dir=self._folder.path)) / (name or "table")
        with file.open("wb") as copy:
            shutil.copyfileobj(content, copy, 1 << 20)
        (self.saved if file.suffix.lower() == ".fifa" else self.tables).append(file)

    def begin(self, known: list[Analysis]) -> None:
        """Read the files as an earlier analysis did, if that gives its columns."""
        self.sheets = list(map(sheet_names, self.tables))
        if read := len(self.setup.sheet):
            added = [None] * (len(self.tables) - read)
            self.read(replace(self.setup, sheet=(*self.setup.sheet, *added)))
        else:
            for earlier in [self.earlier] if self.earlier else known:
                self.read(self._reading_of(earlier.dataset.setup))
                if self.earlier or (self.frame and _is_alike(self.frame, earlier)):
                    break
            else:
                self.read(self._reading_of(Setup()))
        self.settle(known)

    def settle(self, known: list[Analysis]) -> None:
        """After reading. What the user has set stays, unless its columns are gone."""
        if (frame := self.frame) is None:
            return
        earlier = self.earlier or next((each for each in known if _is_alike(frame, each)), None)
        before, now = set(self.order), set(frame.table)
        if before != now:
            self.order = []
        if (
            before
            and before <= now
            and earlier is self._settled_with
            and (before == now or not earlier)
        ):
            self.change(self.setup)
        else:
            self.earlier = self._settled_with = earlier
            self.follow(self.follows)

    def read(self, setup: Setup) -> None:
        """Only if that could give another table than the one already read."""
        is_same = all(getattr(setup, name) == getattr(self.setup, name) for name in READING)
        if self.frame and is_same and len(self.frame.files) == len(self.tables):
            return
        self.setup, self.frame = setup, None
        try:
            sheets = zip(self.tables, setup.sheet, strict=True)
            parts = [as_frame(file, replace(setup, sheet=(sheet,))) for file, sheet in sheets]
            self.keys = shared_columns(part.table for part in parts) if len(parts) > 1 else []
            self.frame = as_frame(parts, setup)
        except InputError as error:
            self.shown = Preview({}, {}, problem=str(error))

    def follow(self, follows: bool) -> None:
        """Start again, from the earlier settings or from none."""
        self.follows = follows
        start = self.earlier.dataset.settled if self.earlier and follows else Setup()
        self.change(replace(start, **{name: getattr(self.setup, name) for name in READING}))

    def change(self, setup: Setup) -> None:
        before, self.setup = (
            self.setup,
            setup.within(self.frame.table.columns) if self.frame else setup,
        )
        # A name changes nothing that a preview shows, and one of a large table takes seconds.
        is_renaming = before != setup == replace(before, names=setup.names, units=setup.units)
        if self.frame and not (is_renaming and self.order):
            self.shown = preview(self.frame, self.setup)
            roles = self.shown.roles
            self.order = self.order or sorted(roles, key=lambda name: _PLACES.get(roles[name], 9))

    def variable(self, name: str) -> Variable:
        if self.frame is None:
            raise InputError("Open the table again.")
        return Variable.of(name, cleaned(self.frame.table[[name]], self.setup)[0][name])

    def _reading_of(self, setup: Setup) -> Setup:
        """A sheet is taken wherever a workbook has one of that name."""
        sheets = tuple(next((s for s in setup.sheet if s in own), None) for own in self.sheets)
        if len(setup.sheet) == len(self.sheets) and all(
            sheet in [*own, None] for sheet, own in zip(setup.sheet, self.sheets, strict=True)
        ):
            sheets = setup.sheet
        join_on = setup.join_on if len(self.tables) > 1 else None
        return Setup(sheet=sheets, decimal=setup.decimal, dayfirst=setup.dayfirst, join_on=join_on)


def _is_alike(frame: Frame, earlier: Analysis) -> bool:
    roles = earlier.roles
    has = [
        matching_column(frame.table.columns, name) is not None
        for name in (roles.truth, roles.prediction, *roles.inputs)
    ]
    return all(has[:2]) and sum(has[2:]) >= 0.8 * len(roles.inputs)
