"""Pickle a fitted estimator as its public class, the user's own model and a versioned record."""

from typing import Any, ClassVar

from sklearn.base import BaseEstimator

from fifa_dash.storage import pickles, records

# A pickle names the estimator's class first, so this runs before any inner class is looked up.
pickles.accept_released_pickles()


class VersionedEstimator(BaseEstimator):
    """An estimator whose fitted attributes are pickled as a record: `name_` as the field `name`."""

    _record: ClassVar[type[records.Record]]

    def __getstate__(self) -> dict[str, Any]:
        state, names = dict(super().__getstate__()), self._record.model_fields
        if all(f"{name}_" in state for name in names):
            fitted = {name: state.pop(f"{name}_") for name in names}
            state["record"] = pickles.packed(self._record, fitted)
        return state

    def __setstate__(self, state: dict[str, Any]) -> None:
        state = dict(pickles.with_record(state))
        if record := state.pop("record", None):
            fitted = pickles.unpacked(self._record, record)
            state |= {f"{name}_": value for name, value in fitted.items()}
        super().__setstate__(state)
