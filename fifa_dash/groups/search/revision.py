"""A second look at regions that were found one at a time.

The first of two neighbouring faults tends to swallow part of the second, and a poor first fit
leaves slivers that come back as regions of their own. So entangled regions are fitted again, apart
and together, and a change is kept if the regions as a whole then explain the errors better.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from fifa_dash._utils.arrays import Floats, Mask
from fifa_dash.data.outcome.tasks import Kind
from fifa_dash.groups.regions.fitting import Fit, Fitter
from fifa_dash.groups.regions.target import FEWEST_FITTED, Target

MOST_REFITS = 8


@dataclass(frozen=True, eq=False)
class Draft:
    fit: Fit
    kind: Kind
    #: The community of the graph that it grew from.
    seed: Mask


class Revision:
    def __init__(self, fitter: Fitter, signals: dict[Kind, Floats]) -> None:
        self.fitter, self.signals, self.search = fitter, signals, fitter.search
        self.targets = {kind: Target.of(signal, self.search) for kind, signal in signals.items()}
        self.tried: set[tuple[object, ...]] = set()

    def revised(self, drafts: list[Draft]) -> list[Draft]:
        """This ends, because each change raises the one merit by a fixed step."""
        while True:
            bar = self._merit(drafts) + 1
            better = next((new for new in self._options(drafts) if self._merit(new) > bar), None)
            if better is None:
                return drafts
            drafts = better

    def _options(self, drafts: list[Draft]) -> Iterator[list[Draft]]:
        for draft in drafts:
            yield _without(drafts, draft)
            yield [draft, *_without(drafts, draft)]
        owned = dict(zip(drafts, self._owned(drafts), strict=True))
        for place, draft in enumerate(drafts):
            mine, excess = owned[draft], self._excess(owned[draft], draft.kind)
            peers = [
                other
                for other in _without(drafts, draft)
                if other.kind == draft.kind and self._excess(owned[other], draft.kind) > excess / 2
            ]
            inside = draft.fit.inside & self.search
            crossing = [
                peer for peer in peers if (peer.fit.inside & inside).sum() > mine.sum() / 10
            ]
            if crossing and self._may_try("apart", draft, *crossing):
                for apart in self._refits(draft, mine, peers):
                    yield [*peers, apart, *_without(drafts, draft, *peers)]
            for peer in (peer for peer in drafts[place:] if peer in peers):
                shared = [v for v in draft.fit.shape.variables if v in peer.fit.shape.variables]
                if (peer in crossing or shared) and self._may_try("together", draft, peer):
                    others, both = _without(drafts, draft, peer), mine | owned[peer]
                    pair = [] if peer in crossing else [variable.name for variable in shared[:2]]
                    for whole in self._refits(draft, both, _without(peers, peer), pair):
                        yield [*others[:place], whole, *others[place:]]

    def _may_try(self, *move: object) -> bool:
        is_new = move not in self.tried and len(self.tried) < MOST_REFITS
        if is_new:
            self.tried.add(move)
        return is_new

    def _refits(
        self, draft: Draft, seed: Mask, avoided: list[Draft], pair: Sequence[str] = ()
    ) -> Iterator[Draft]:
        """Two separate corners of one `pair` of columns may be the two sides of an interaction."""
        pool = self.search.copy()
        for other in avoided:
            pool &= ~other.fit.inside
        if not FEWEST_FITTED <= (seed & pool).sum() < pool.sum():
            return
        target = Target.of(self.signals[draft.kind], pool)
        if len(set(pair)) == 2:
            yield replace(draft, fit=self.fitter.saddle(target, seed, pair))
        if fit := self.fitter.fit(target, seed, outline=True):
            yield replace(draft, fit=fit)

    def _owned(self, drafts: Sequence[Draft]) -> list[Mask]:
        """A row belongs to the first region that holds it."""
        owned, free = [], self.search
        for draft in drafts:
            owned.append(draft.fit.inside & free)
            free = free & ~draft.fit.inside
        return owned

    def _excess(self, rows: Mask, kind: Kind) -> float:
        signal = self.signals[kind]
        return float(signal @ rows / max(rows.sum(), 1) - self.targets[kind].signal.mean())

    def _merit(self, drafts: Sequence[Draft]) -> float:
        """Each region has a level of its own in the signal of its kind."""
        parts: dict[Kind, list[Mask]] = {}
        for draft, rows in zip(drafts, self._owned(drafts), strict=True):
            parts.setdefault(draft.kind, []).append(rows[self.search])
        gain = sum(self.targets[kind].joint_gain(each) for kind, each in parts.items())
        return gain - sum(draft.fit.cost for draft in drafts)


def _without(drafts: list[Draft], *left_out: Draft) -> list[Draft]:
    return [draft for draft in drafts if draft not in left_out]
