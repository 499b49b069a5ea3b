"""The groups that the user has named."""

from __future__ import annotations

import re
import threading
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from functools import reduce
from operator import or_

import pandas as pd

from fifa_dash._utils.errors import InputError
from fifa_dash._utils.formatting import names
from fifa_dash.analysis.group import Group, SharedContext, summary

LONGEST_NAME, LONGEST_NOTE = 80, 10_000
#: The names that the analysis gives to its own groups, anew for each graph.
_RESERVED = re.compile(r"(group|candidate|episode) [\d.]+|selection|the rest", re.IGNORECASE)


class MyGroups(Mapping[str, Group]):
    """Your named groups, by name. They survive `rebuild`, and every change can be undone."""

    def __init__(self, shared: SharedContext, groups: Iterable[Group] = ()) -> None:
        self.shared = shared
        self._history = [{group.name: group for group in groups}]
        self._lock = threading.RLock()
        #: The number of changes so far, by which a view can tell that it is out of date.
        self.revision = 0
        #: The selected group. Like the named ones, it is kept when the graph is rebuilt.
        self.selection: Group | None = None

    def __getitem__(self, name: str) -> Group:
        if (group := self._history[-1].get(name)) is None:
            known = f"The named groups are {names(self)}." if self else "No group is named yet."
            raise UnknownGroupError(f"There is no group {name!r}. {known}")
        return group

    def __iter__(self) -> Iterator[str]:
        return iter(self._history[-1])

    def __len__(self) -> int:
        return len(self._history[-1])

    def add(self, name: str, group: Group, note: str = "") -> Group:
        """Keep a found group or a selection under a name."""
        if not isinstance(group, Group) or group.shared.context is not self.shared.context:
            raise InputError("Add a group of this analysis, such as one from select() or where().")
        return self._change([], group.copy(name=name, note=note))

    def edit(self, name: str, *, new_name: str | None = None, note: str | None = None) -> Group:
        """Change a group's name, its note or both, as one step to undo."""
        group = self[name]
        new_name = name if new_name is None else new_name
        note = group.note if note is None else note
        return self._change([name], group.copy(name=new_name, note=note))

    def rename(self, name: str, new_name: str) -> Group:
        return self.edit(name, new_name=new_name)

    def annotate(self, name: str, note: str) -> Group:
        return self.edit(name, note=note)

    def merge(self, name: str, *others: Group | str) -> Group:
        """Add the others' rows and notes to a group, and delete the others given by name."""
        parts = list(dict.fromkeys(map(self._given, (name, *others))))
        note = "\n".join(part.note for part in parts if part.note)
        replaced = [each for each in (name, *others) if isinstance(each, str)]
        return self._change(replaced, reduce(or_, parts).copy(name=name, note=note))

    def subtract(self, name: str, other: Group | str) -> Group:
        """Remove the rows of `other` from a group."""
        left = self[name] - self._given(other)
        if not left.size:
            raise InputError(f"That would leave {name!r} no row. Delete the group instead.")
        return self._change([name], left.copy(name=name, note=self[name].note))

    def sharpen(self, name: str) -> Group:
        """Replace a group's rows by those that its recogniser picks."""
        return self._change([name], self[name].sharpen().copy(name=name, note=self[name].note))

    def delete(self, name: str) -> None:
        with self._lock:
            gone = self[name]
            self._record([group for group in self.values() if group is not gone])

    @property
    def all_versions(self) -> set[Group]:
        """Every group in its current form and in each earlier one."""
        return {group for state in self._history for group in state.values()}

    @property
    def can_undo(self) -> bool:
        return len(self._history) > 1

    def undo(self) -> None:
        with self._lock:
            if not self.can_undo:
                raise InputError("There is no change to the groups to undo.")
            self._history.pop()
            self.revision += 1

    def summary(self) -> pd.DataFrame:
        """Return `Analysis.summary` for these groups, with notes and any earlier figures."""
        table = summary(self.values())
        table["note"] = [group.note for group in self.values()]
        if any(group.before for group in self.values()):
            earlier = pd.DataFrame([vars(g.before) if g.before else {} for g in self.values()])
            is_comparable = earlier["loss_name"] == self.shared.context.dataset.outcome.loss_name
            table["size_before"] = earlier["size"]
            for figure in ("loss", "rest_loss"):
                table[f"{figure}_before"] = earlier[figure].where(is_comparable)
        return table

    @contextmanager
    def one_step(self) -> Iterator[None]:
        """Make a transaction: its changes are undone together, and rolled back if one fails."""
        with self._lock:
            start = len(self._history)
            try:
                yield
            except InputError:
                del self._history[start:]
                raise
            del self._history[start:-1]

    def _given(self, group: Group | str) -> Group:
        if not isinstance(group, Group | str):
            raise InputError(f"Give a group, or the name of one of yours; got {group!r}.")
        return self[group] if isinstance(group, str) else group

    def _change(self, replaced: list[str], group: Group) -> Group:
        """Put the group in the position of the first that it replaces, or else at the end."""
        with self._lock:
            group.name = _checked(group.name, group.note, set(self) - set(replaced))
            groups = dict(self)
            for name in set(replaced[1:]) - set(replaced[:1]):
                del groups[name]
            groups[replaced[0] if replaced else group.name] = group
            if any(self.selection is self[name] for name in replaced):
                self.selection = group
            self._record(groups.values())
        return group

    def _record(self, groups: Iterable[Group]) -> None:
        self._history.append({group.name: group for group in groups})
        self.revision += 1

    def __repr__(self) -> str:
        return f"<My groups: {names(self) or 'none'}>"


class UnknownGroupError(InputError, KeyError):
    """A missing name. A mapping must raise `KeyError`, and this package raises `InputError`."""

    __str__ = InputError.__str__


def _checked(name: object, note: object, taken: set[str]) -> str:
    if not isinstance(name, str) or not isinstance(note, str):
        raise InputError("A group's name and its note must be text.")
    name = " ".join(name.split())
    if not 0 < len(name) <= LONGEST_NAME or re.search("[\0-\x1f\ud800-\udfff\ufffe\uffff]", name):
        raise InputError(f"Give the group a name of 1 to {LONGEST_NAME} printable characters.")
    if ";" in name:
        raise InputError("A group's name cannot hold ';', which parts the names in an export.")
    if _RESERVED.fullmatch(name):
        raise InputError(f"{name!r} is how the analysis names its own groups. Choose another name.")
    if name.casefold() in {each.casefold() for each in taken}:
        raise InputError(f"There is already a group {name!r}. Choose another name.")
    if len(note) > LONGEST_NOTE:
        raise InputError(f"A note holds {LONGEST_NOTE:,} characters; this one has {len(note):,}.")
    return name
