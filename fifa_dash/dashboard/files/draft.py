"""Uploaded files and their set-up, from the upload until the analysis starts."""

from __future__ import annotations

import threading
from dataclasses import dataclass, field, replace

from fifa_dash._utils.errors import InputError
from fifa_dash.analysis.analysis import Analysis
from fifa_dash.analysis.transfer import missing_inputs
from fifa_dash.dashboard.files.uploads import Upload, is_attachment, read_attachments
from fifa_dash.data.cleaning import cleaned_column, decimal_of
from fifa_dash.data.frames import Frame, as_frame
from fifa_dash.data.loading import Preview, chosen_columns, preview
from fifa_dash.data.setup import Setup
from fifa_dash.data.variables import Variable
from fifa_dash.io.column_names import matching_column

#: The settings for reading the files. In a draft, `sheet` and `join_on` have one entry per file.
READING = ("sheet", "join_on", "decimal", "dayfirst")
#: The form lists the columns with these roles first.
_FIRST = ("truth", "prediction", "id", "entity", "time", "probabilities", "ignored")
_PLACES = {role: place for place, role in enumerate(_FIRST)}
#: The share of an earlier analysis's inputs that a table needs to be offered its settings.
MIN_SHARED_INPUTS = 0.8


@dataclass(eq=False)
class SetupDraft:
    tables: list[Upload] = field(default_factory=list)
    saved: list[Upload] = field(default_factory=list)
    attachments: list[Upload] = field(default_factory=list)
    setup: Setup = field(default_factory=Setup)
    #: The analysis whose settings and named groups can be inherited, and whether they are.
    earlier: Analysis | None = None
    inherits: bool = True
    #: The open source to replace, if only its set-up is being changed.
    source: str | None = None
    frame: Frame | None = None
    preview: Preview = field(default_factory=lambda: Preview({}, {}))
    #: The columns as the form lists them. They stay in place when their roles change.
    order: list[str] = field(default_factory=list)
    last_edit: object = None
    #: Why a typed value was rejected, by the column and field of its cell.
    cell_errors: dict[tuple[str, str], InputError] = field(default_factory=dict)
    lock: threading.Lock = field(default_factory=threading.Lock)
    _reconciled_with: Analysis | None = None
    #: The table as it was read, without attachments.
    _plain: Frame | None = None
    #: How many attachments `frame` has, and the analysis whose embedding they follow.
    _attached: tuple[int, Analysis | None] | None = None

    @classmethod
    def of(cls, analysis: Analysis, source: str, uploads: list[Upload]) -> SetupDraft:
        """Return a draft for changing the set-up of an open analysis."""
        frame = analysis.dataset.frame
        draft = cls(earlier=analysis, source=source, frame=frame, _reconciled_with=analysis)
        for upload in uploads:
            draft.add(upload)
        draft._attached = (len(draft.attachments), None)
        draft.change(analysis.dataset.setup)
        return draft

    def add(self, upload: Upload) -> None:
        if upload.path.suffix.lower() == ".fifa":
            self.saved.append(upload)
        else:
            (self.attachments if is_attachment(upload) else self.tables).append(upload)

    def read_uploads(self, known: list[Analysis]) -> None:
        """Read new uploads, with a `known` analysis's settings if they yield its columns."""
        if read := len(self.setup.sheet):
            added = [table.sheet() for table in self.tables[read:]]
            keys = (*self.setup.join_on, *[None] * len(added)) if self.setup.join_on else ()
            self._read(replace(self.setup, sheet=(*self.setup.sheet, *added), join_on=keys))
        else:
            for earlier in [self.earlier] if self.earlier else known:
                self._read(self._reading_of(earlier.dataset.setup))
                if self.earlier or (self._plain and _is_alike(self._plain, earlier)):
                    break
            else:
                self._read(self._reading_of(Setup()))
        self._reconcile(known)

    def read_again(self, setup: Setup, known: list[Analysis]) -> None:
        self._read(setup)
        self._reconcile(known)

    def remove(self, place: int, known: list[Analysis]) -> None:
        del self.tables[place]
        sheets = self.setup.sheet[:place] + self.setup.sheet[place + 1 :]
        keys = self.setup.join_on[:place] + self.setup.join_on[place + 1 :]
        self.read_again(replace(self.setup, sheet=sheets, join_on=keys), known)

    def inherit(self, inherits: bool) -> None:
        """Reset the set-up to the earlier analysis's settings, or to none."""
        self.inherits = inherits
        self._attach()
        start = self.earlier.dataset.resolved_setup if self.earlier and inherits else Setup()
        self.change(replace(start, **{name: getattr(self.setup, name) for name in READING}))

    def change(self, setup: Setup) -> None:
        before = self.setup
        self.setup = setup.within(self.frame.table.columns) if self.frame else setup
        if self.frame is None:
            return
        # Units do not affect the preview, which takes seconds for a large table.
        if self.order and before != setup == replace(before, units=setup.units):
            return
        self.preview = preview(self.frame, self.setup)
        if self.earlier and self.inherits:
            lacking = missing_inputs(self.earlier.dataset, self.frame.table.columns)
            self.preview = replace(self.preview, notes=(*lacking, *self.preview.notes))
        roles = self.preview.roles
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
        matches = (
            (matching_column(table.columns, each) for each in (own, *likely) if each)
            for table, own in zip(self.tables, chosen, strict=True)
        )
        return [next(filter(None, columns), None) for columns in matches]

    def _read(self, setup: Setup) -> None:
        is_same = all(getattr(setup, name) == getattr(self.setup, name) for name in READING)
        is_attached = self.frame and self._attached == (len(self.attachments), None)
        if is_same and (self._plain or is_attached):
            return
        self.setup, self.frame, self._plain, self._attached, parts = setup, None, None, None, []
        try:
            for table, sheet in zip(self.tables, setup.sheet, strict=True):
                parts.append(as_frame(table.path, replace(setup, sheet=(sheet,))))
                table.columns = tuple(parts[-1].table.columns)
            self._plain = as_frame(parts, setup)
        except InputError as error:
            self.preview = Preview({}, {}, problem=error)

    def _attach(self) -> None:
        """Add the attachments. Embeddings must be comparable with the earlier analysis's."""
        like = self.earlier if self.inherits and not self.source else None
        if self._plain is None or self._attached == (wanted := (len(self.attachments), like)):
            return
        self._attached, self.order = wanted, []
        earlier_frame = like.dataset.frame if like else None
        try:
            self.frame = read_attachments(self.attachments).on(self._plain, earlier_frame)
        except InputError as error:
            self.frame, self.preview = None, Preview({}, {}, problem=error)

    def _reconcile(self, known: list[Analysis]) -> None:
        """Match an earlier analysis, and keep the user's set-up unless this is another table."""
        if (frame := self._plain or self.frame) is None:
            return
        earlier = self.earlier or next((each for each in known if _is_alike(frame, each)), None)
        before, order, self.earlier = set(self.order), self.order, earlier
        self._attach()
        now = set(chosen_columns(self.frame)) if self.frame else before
        self.order = order if before == now else []
        has_grown = before and before < now and (self.source or not earlier)
        if earlier is self._reconciled_with and (before == now or has_grown):
            self.change(self.setup)
        else:
            self._reconciled_with = earlier
            self.inherit(self.inherits)

    def _reading_of(self, setup: Setup) -> Setup:
        """Adapt the reading settings of `setup` to these files, which may be in another order."""
        sheets = tuple(
            table.sheet(*setup.sheet[place : place + 1], *setup.sheet)
            for place, table in enumerate(self.tables)
        )
        keys = setup.join_on if len(setup.join_on) == len(self.tables) else ()
        return Setup(sheet=sheets, decimal=setup.decimal, dayfirst=setup.dayfirst, join_on=keys)


def _is_alike(frame: Frame, earlier: Analysis) -> bool:
    """Return whether the frame has the analysis's truth, prediction and most of its inputs."""
    roles = earlier.roles
    names = (roles.truth, roles.prediction, *earlier.dataset.own_inputs)
    has = [matching_column(frame.table.columns, name) is not None for name in names]
    return all(has[:2]) and sum(has[2:]) >= MIN_SHARED_INPUTS * len(has[2:])
