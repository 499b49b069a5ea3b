"""A table and its setup, until the analysis starts."""

from __future__ import annotations

import threading
from dataclasses import dataclass, field, replace

from fifa_dash._utils.errors import InputError
from fifa_dash.analysis.analysis import Analysis
from fifa_dash.analysis.carrying import missing_inputs
from fifa_dash.dashboard.extras import attachments, is_extra
from fifa_dash.dashboard.uploads import Upload
from fifa_dash.data.cleaning import cleaned_column
from fifa_dash.data.frames import Frame, as_frame
from fifa_dash.data.preview import Preview, chosen_columns, preview
from fifa_dash.data.setup import Setup
from fifa_dash.data.typed_settings import decimal_of
from fifa_dash.data.variables import Variable
from fifa_dash.io.column_names import matching_column

#: The settings that decide how the files are read. Here, two of them have an entry per file.
READING = ("sheet", "join_on", "decimal", "dayfirst")
#: What the user will look for comes first in the form.
_FIRST = ("truth", "prediction", "id", "entity", "time", "probabilities", "ignored")
_PLACES = {role: place for place, role in enumerate(_FIRST)}


@dataclass(eq=False)
class Draft:
    tables: list[Upload] = field(default_factory=list)
    saved: list[Upload] = field(default_factory=list)
    #: Images, arrays and a model.
    extras: list[Upload] = field(default_factory=list)
    setup: Setup = field(default_factory=Setup)
    #: The analysis whose settings and named groups are on offer, and whether they are taken.
    earlier: Analysis | None = None
    follows: bool = True
    #: The open source that this one is to replace, where only its setup changes.
    source: str | None = None
    frame: Frame | None = None
    shown: Preview = field(default_factory=lambda: Preview({}, {}))
    #: The columns as the form lists them. They stay in place when their roles change.
    order: list[str] = field(default_factory=list)
    last_edit: object = None
    #: By column and field, why what was typed in that cell was not taken.
    refused: dict[tuple[str, str], InputError] = field(default_factory=dict)
    lock: threading.Lock = field(default_factory=threading.Lock)
    _settled_with: Analysis | None = None
    #: The table as it was read. `frame` is that with this many extras, modelled on this analysis.
    _bare: Frame | None = None
    _attached: tuple[int, Analysis | None] | None = None

    @classmethod
    def of(cls, analysis: Analysis, source: str, uploads: list[Upload]) -> Draft:
        frame = analysis.dataset.frame
        draft = cls(earlier=analysis, source=source, frame=frame, _settled_with=analysis)
        for upload in uploads:
            draft.add(upload)
        draft._attached = (len(draft.extras), None)
        draft.change(analysis.dataset.setup)
        return draft

    def add(self, upload: Upload) -> None:
        is_saved = upload.path.suffix.lower() == ".fifa"
        (self.saved if is_saved else self.extras if is_extra(upload) else self.tables).append(
            upload
        )

    def begin(self, known: list[Analysis]) -> None:
        """After an upload. Files are read as an earlier analysis did, if that gives its columns."""
        if read := len(self.setup.sheet):
            added = [table.sheet() for table in self.tables[read:]]
            keys = (*self.setup.join_on, *[None] * len(added)) if self.setup.join_on else ()
            self._read(replace(self.setup, sheet=(*self.setup.sheet, *added), join_on=keys))
        else:
            for earlier in [self.earlier] if self.earlier else known:
                self._read(self._reading_of(earlier.dataset.setup))
                if self.earlier or (self._bare and _is_alike(self._bare, earlier)):
                    break
            else:
                self._read(self._reading_of(Setup()))
        self._settle(known)

    def read_again(self, setup: Setup, known: list[Analysis]) -> None:
        self._read(setup)
        self._settle(known)

    def remove(self, place: int, known: list[Analysis]) -> None:
        del self.tables[place]
        sheets, keys = (
            each[:place] + each[place + 1 :] for each in (self.setup.sheet, self.setup.join_on)
        )
        self.read_again(replace(self.setup, sheet=sheets, join_on=keys), known)

    def follow(self, follows: bool) -> None:
        """Start again, from the earlier settings or from none."""
        self.follows = follows
        self._attach()
        start = self.earlier.dataset.settled if self.earlier and follows else Setup()
        self.change(replace(start, **{name: getattr(self.setup, name) for name in READING}))

    def change(self, setup: Setup) -> None:
        before = self.setup
        self.setup = setup.within(self.frame.table.columns) if self.frame else setup
        if self.frame is None:
            return
        # A unit changes nothing that a preview shows, and one of a large table takes seconds.
        if self.order and before != setup == replace(before, units=setup.units):
            return
        self.shown = preview(self.frame, self.setup)
        if self.earlier and self.follows:
            lacking = missing_inputs(self.earlier.dataset, self.frame.table.columns)
            self.shown = replace(self.shown, notes=(*lacking, *self.shown.notes))
        roles = self.shown.roles
        self.order = self.order or sorted(roles, key=lambda name: _PLACES.get(roles[name], 9))

    def variable(self, name: str) -> Variable:
        if self.frame is None:
            raise InputError("Open the table again.")
        return Variable.of(name, cleaned_column(self.frame.table, name, self.setup))

    @property
    def decimal(self) -> str | None:
        return decimal_of(self.frame, self.setup) if self.frame else self.setup.decimal

    @property
    def keys(self) -> list[str | None]:
        """The column on which each file is joined, whether chosen or guessed."""
        chosen = self.setup.join_on or (None,) * len(self.tables)
        likely = list(filter(None, [*chosen, self.frame.key if self.frame else None]))
        held = (
            (matching_column(table.columns, each) for each in (own, *likely) if each)
            for table, own in zip(self.tables, chosen, strict=True)
        )
        return [next(filter(None, columns), None) for columns in held]

    def _read(self, setup: Setup) -> None:
        is_same = all(getattr(setup, name) == getattr(self.setup, name) for name in READING)
        if is_same and (self._bare or (self.frame and self._attached == (len(self.extras), None))):
            return
        self.setup, self.frame, self._bare, self._attached, parts = setup, None, None, None, []
        try:
            for table, sheet in zip(self.tables, setup.sheet, strict=True):
                parts.append(as_frame(table.path, replace(setup, sheet=(sheet,))))
                table.columns = tuple(parts[-1].table.columns)
            self._bare = as_frame(parts, setup)
        except InputError as error:
            self.shown = Preview({}, {}, problem=error)

    def _attach(self) -> None:
        """Next week's embeddings must mean what last week's did."""
        like = self.earlier if self.follows and not self.source else None
        if self._bare is None or self._attached == (wanted := (len(self.extras), like)):
            return
        self._attached, self.order = wanted, []
        try:
            self.frame = attachments(self.extras).on(
                self._bare, like.dataset.frame if like else None
            )
        except InputError as error:
            self.frame, self.shown = None, Preview({}, {}, problem=error)

    def _settle(self, known: list[Analysis]) -> None:
        """What the user has set stays, unless the table is plainly another."""
        if (frame := self._bare or self.frame) is None:
            return
        earlier = self.earlier or next((each for each in known if _is_alike(frame, each)), None)
        before, order, self.earlier = set(self.order), self.order, earlier
        self._attach()
        now = set(chosen_columns(self.frame)) if self.frame else before
        self.order = order if before == now else []
        has_grown = before and before < now and (self.source or not earlier)
        if earlier is self._settled_with and (before == now or has_grown):
            self.change(self.setup)
        else:
            self._settled_with = earlier
            self.follow(self.follows)

    def _reading_of(self, setup: Setup) -> Setup:
        """The files need not come in the order in which they did before."""
        sheets = tuple(
            table.sheet(*setup.sheet[place : place + 1], *setup.sheet)
            for place, table in enumerate(self.tables)
        )
        keys = setup.join_on if len(setup.join_on) == len(self.tables) else ()
        return Setup(sheet=sheets, decimal=setup.decimal, dayfirst=setup.dayfirst, join_on=keys)


def _is_alike(frame: Frame, earlier: Analysis) -> bool:
    roles = earlier.roles
    has = [
        matching_column(frame.table.columns, name) is not None
        for name in (roles.truth, roles.prediction, *earlier.dataset.own_inputs)
    ]
    return all(has[:2]) and sum(has[2:]) >= 0.8 * len(has[2:])
