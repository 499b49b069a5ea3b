"""The one place where an analysis holds its features' settings and results."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any, TypeVar

from fifa_dash.data.dataset import Dataset
from fifa_dash.features import FEATURES, Feature
from fifa_dash.render.result import FeatureSettings, Result

R = TypeVar("R", bound=Result)
S = TypeVar("S", bound=FeatureSettings)


@dataclass(frozen=True)
class _Slot:
    """What the store holds for one feature."""

    settings: dict[type, Any] = field(default_factory=dict)
    #: The results by their class and variant.
    results: dict[tuple[type, str | None], Any] = field(default_factory=dict)
    #: The keys of the results whose settings have changed since.
    outdated: set[tuple[type, str | None]] = field(default_factory=set)


@dataclass(frozen=True, eq=False)
class Store:
    """Settings and results. Only its methods change it, so an outdated result is always known."""

    _slots: dict[str, _Slot] = field(default_factory=lambda: {f.name: _Slot() for f in FEATURES})

    def settings(self, kind: type[S]) -> S | None:
        return self._slots[kind.feature].settings.get(kind)

    def settings_or_defaults(self, kind: type[S]) -> S:
        return self.settings(kind) or kind()

    def result(self, kind: type[R]) -> R | None:
        """Return the kept result of that class, unless it is outdated."""
        return None if (kind, None) in self._slots[kind.feature].outdated else self.latest(kind)

    def latest(self, kind: type[R], variant: str | None = None) -> R | None:
        """Return the kept result even if it is outdated, so that parts of it can be reused."""
        return self._slots[kind.feature].results.get((kind, variant))

    def results_of(self, feature: Feature) -> list[Result]:
        slot = self._slots[feature.name]
        return [each for key, each in list(slot.results.items()) if key not in slot.outdated]

    def has_settings(self, feature: Feature) -> bool:
        return bool(self._slots[feature.name].settings)

    def configure(self, settings: FeatureSettings) -> None:
        """Put settings in force. If they differ, the old settings' results become outdated."""
        if settings != self.settings(type(settings)):
            # In one step, so that another thread never sees the defaults in between.
            self._slots[settings.feature].settings[type(settings)] = settings
            self._outdate_results_under(type(settings))

    def reset(self, kind: type[FeatureSettings]) -> None:
        """Restore a feature's default settings."""
        self._slots[kind.feature].settings.pop(kind, None)
        self._outdate_results_under(kind)

    def _outdate_results_under(self, kind: type[FeatureSettings]) -> None:
        for slot in self._slots.values():
            results = list(slot.results.items())
            slot.outdated.update(key for key, r in results if isinstance(r.used_settings, kind))

    def add(self, result: Result) -> None:
        """Hold a result that was computed under the settings in force."""
        slot, key = self._slots[result.feature], (type(result), result.variant)
        slot.results[key] = result
        slot.outdated.discard(key)

    def keep(self, result: Result) -> None:
        """Hold a result and what it builds on, and put its settings in force."""
        if result.base:
            self.keep(result.base)
        elif settings := result.used_settings:
            self.configure(settings)
        self.add(result)

    def outdate(self, kind: type[Result]) -> None:
        self._slots[kind.feature].outdated.add((kind, None))

    def copy(self) -> Store:
        return Store(
            {
                name: _Slot(
                    dict(slot.settings),
                    {key: each.copy() for key, each in list(slot.results.items())},
                    set(slot.outdated),
                )
                for name, slot in self._slots.items()
            }
        )

    def for_another_graph(self) -> Store:
        """Return a store that shares with this one whatever does not depend on the graph."""
        return Store(
            {f.name: _Slot() if f.follows_graph else self._slots[f.name] for f in FEATURES}
        )

    def transferred(self, then: Dataset, now: Dataset) -> Store:
        """Return the settings that still apply to a later table, or to this one set up anew."""
        store = Store()
        for slot in self._slots.values():
            for settings in list(slot.settings.values()):
                if carried := settings.transferred(then, now):
                    store.configure(carried)
        return store
