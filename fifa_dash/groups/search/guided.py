"""Step 3 of `discovery`, the guided search. It sees the search rows only.

1. Grow: by sequential covering, fit a shape from the best community and set its rows aside.
2. Revise: improve the list of regions as a whole, by local search. A region then gives way to its
   rule, if that is nearly as good.
3. Find cores: fit boxes of still higher loss within each region, recursively.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from fifa_dash._utils.arrays import Floats, Mask, mask_of, union
from fifa_dash.data.outcome.tasks import Kind
from fifa_dash.groups.findings import SearchContext
from fifa_dash.groups.regions.fitting import Fit, Fitter
from fifa_dash.groups.regions.shapes import Recogniser, Shape
from fifa_dash.groups.regions.target import FEWEST_FITTED, Target
from fifa_dash.groups.rules.closest import simplified
from fifa_dash.groups.search.communities import communities
from fifa_dash.groups.validation.by_entity import named_in, without_proxies
from fifa_dash.mapper.graph import Graph, membership
from fifa_dash.stats.dependence import Dependence, contrast

MOST_REGIONS, MOST_CORES, CORE_DEPTH = 10, 3, 3
#: A community needs this gain to be a seed. After this many seeds without a region, none is tried.
LEAST_SEED_GAIN, MOST_MISSES = 2.0, 2
#: Below this gain a few large errors may share a sign by chance, so scatter is fitted too.
CLEAR_GAIN = 40
#: The penalised gain that a core needs before its region is fitted again from it.
RESTART_GAIN = 5
#: The revision tries this many refits. A move must raise its objective by a fixed step, so it ends.
MOST_REFITS, LEAST_IMPROVEMENT = 8, 1


@dataclass(frozen=True, eq=False)
class Candidate:
    """A region that has not been tested yet."""

    shape: Shape
    inside: Mask
    #: The penalty of the fit, and the community, from which the region grew.
    penalty: float
    seed: Mask
    kind: Kind
    #: The regions of higher loss within this one, in the order found.
    cores: tuple[Candidate, ...] = ()

    def with_cores(self) -> Iterator[Candidate]:
        yield self
        for core in self.cores:
            yield from core.with_cores()


Candidates = list[Candidate]


class Search:
    def __init__(self, context: SearchContext, graph: Graph) -> None:
        self.dataset, self.split, self.fitter = context.dataset, context.split, context.fitter
        self.outcome, self.loss = context.dataset.outcome, context.capped_loss
        found = communities(graph, self.outcome.error, resolution=1)
        self.seeds = membership([rows.tolist() for rows in found], self.dataset.size)
        self.has_failed = np.zeros(len(found), bool)

    def regions(self) -> Candidates:
        revision = _Revision(self.fitter, signals := self.outcome.signals(self.split.search))
        first = self._grow([])
        if (found := revision.revise(first)) != first:
            found = revision.revise(self._grow(found))
        regions, free = [], self.split.search
        for region in found:
            shape, signal = region.shape, signals[region.kind]
            if free.any() and not named_in(Recogniser(shape), self.dataset.entities):
                shape = simplified(shape, Target.of(signal, free), self.fitter)
            shape = without_proxies(shape, signal, free, self.dataset)
            regions.append(self._find_cores(region, shape, free, CORE_DEPTH))
            free = free & ~regions[-1].inside
        return regions

    def _grow(self, found: Candidates) -> Candidates:
        """Add regions to those found. The seeds are ranked anew on the rows that remain."""
        free, misses = _outside(found, self.split.search), 0
        while len(found) < MOST_REGIONS and free.sum() > 2 * FEWEST_FITTED:
            signals = self.outcome.signals(free)
            best, kind = self._best_seed(signals, free)
            seed = None if best is None else mask_of(self.seeds[[best]].indices, len(free)) & free
            if region := self._grow_one(seed, kind, signals, free):
                found, free = [*found, region], free & ~region.inside
            elif best is None:
                break
            else:
                misses += 1
                self.has_failed[best if misses < MOST_MISSES else slice(None)] = True
        return found

    def _best_seed(self, signals: dict[Kind, Floats], free: Mask) -> tuple[int | None, Kind]:
        """Return the community and kind that gain most. None asks for a fit without a seed."""
        seeds, kinds = self.seeds, list(signals)
        counts = seeds @ free.astype(float)
        gains = np.array(
            [Target.of(each, free).gain(counts, seeds @ (each * free)) for each in signals.values()]
        )
        is_raised = seeds @ (self.loss * free) > counts * self.loss[self.split.search].mean()
        overall = kinds[int(gains.sum(axis=1).argmax())]
        gains[:, self.has_failed | ~is_raised] = 0
        if gains.max(initial=0) < LEAST_SEED_GAIN:
            return None, overall
        kind, best = divmod(int(gains.argmax()), gains.shape[1])
        return best, kinds[kind]

    def _grow_one(
        self, seed: Mask | None, kind: Kind, signals: dict[Kind, Floats], free: Mask
    ) -> Candidate | None:
        fit = self.fitter.fit(Target.of(signals[kind], free), seed)
        if fit and 0 < fit.gain < CLEAR_GAIN and "erratic" in signals.keys() - {kind}:
            other = self.fitter.fit(Target.of(signals["erratic"], free), fit.inside)
            if other and other.penalised_gain > fit.penalised_gain:
                fit, kind = other, "erratic"
        if fit is None or fit.penalised_gain <= 0 or not (fit.inside & free).any():
            return None
        seed = free & fit.inside if seed is None else seed
        fit = self._restart_from_core(fit, signals[kind], free) or fit
        return Candidate(fit.shape, fit.inside, fit.penalty, seed, kind)

    def _restart_from_core(self, fit: Fit, signal: Floats, free: Mask) -> Fit | None:
        """Escape a local maximum: a shape with under half of its core's excess around the core."""
        core = self._core(signal, rows := free & fit.inside)
        if core is None or core.penalised_gain < RESTART_GAIN:
            return None
        inner, outer, base = rows & core.inside, rows & ~core.inside, signal[free & ~rows].mean()
        if signal @ outer / max(outer.sum(), 1) - base > (signal[inner].mean() - base) / 2:
            return None
        if (again := self.fitter.fit(Target.of(signal, free & ~outer), inner)) is None:
            return None
        gain = Target.of(signal, free).gain_of(again.inside[free])
        return again if gain - again.penalty > fit.penalised_gain else None

    def _find_cores(self, region: Candidate, shape: Shape, pool: Mask, depth: int) -> Candidate:
        """Return the region with this shape, and with its cores down to `depth` levels."""
        inside = shape.contains(self.fitter.bins.inputs)
        cores: Candidates = []
        while depth and len(cores) < MOST_CORES and (left := _outside(cores, pool & inside)).any():
            # Squared, since a core is where large losses are, not where small ones are fewer.
            signal = self.outcome.signals(left)[region.kind] ** 2
            if (core := self._core(signal, left)) is None:
                break
            inner = without_proxies(core.shape, signal, left, self.dataset)
            cores.append(self._find_cores(region, shape & inner, left, depth - 1))
        return replace(region, shape=shape, inside=inside, cores=tuple(cores))

    def _core(self, signal: Floats, rows: Mask) -> Fit | None:
        """Fit a box within `rows`, so that a core adds plain conditions to its region's rule."""
        if rows.sum() < 3 * FEWEST_FITTED:
            return None
        core = self.fitter.box(Target.of(signal, rows))
        if core is None or core.penalised_gain <= 0 or not (core.inside & rows).any():
            return None
        # Dependent rows inflate the gain. Corrected for that, it must still pass half the penalty.
        dependence = Dependence.of(signal, core.inside, rows, self.split, self.split.block)
        inflation = dependence.inflation(contrast(core.inside, rows))
        return core if core.gain / inflation > core.penalty / 2 else None


class _Revision:
    """Local search on the list of regions, for the highest joint penalised gain.

    The first of two neighbouring faults tends to swallow part of the second, and a poor first fit
    leaves slivers that come back as regions of their own.
    """

    def __init__(self, fitter: Fitter, signals: dict[Kind, Floats]) -> None:
        self.fitter, self.signals, self.search = fitter, signals, fitter.search
        self.targets = {kind: Target.of(signal, self.search) for kind, signal in signals.items()}
        self.tried: set[tuple[object, ...]] = set()

    def revise(self, regions: Candidates) -> Candidates:
        least = self._objective(regions) + LEAST_IMPROVEMENT
        better = next((new for new in self._moves(regions) if self._objective(new) > least), None)
        return regions if better is None else self.revise(better)

    def _moves(self, regions: Candidates) -> Iterator[Candidates]:
        """Drop a region, put it first, refit it without its peers' rows, or merge it with one."""
        for region in regions:
            yield _without(regions, region)
            yield [region, *_without(regions, region)]
        owned = self._owned(regions)
        for place, region in enumerate(regions):
            mine, kind = owned[region], region.kind
            # Peers have the same kind and half the excess. One crosses with a tenth of the rows.
            alike = (other for other in _without(regions, region) if other.kind == kind)
            least, inside = self._excess(mine, kind) / 2, region.inside & self.search
            peers = [other for other in alike if self._excess(owned[other], kind) > least]
            crossing = [peer for peer in peers if (peer.inside & inside).sum() > mine.sum() / 10]
            if crossing and self._may_try("apart", region, *crossing):
                for apart in self._refits(region, mine, peers):
                    yield [*peers, apart, *_without(regions, region, *peers)]
            for peer in (peer for peer in regions[place:] if peer in peers):
                shared = [v.name for v in region.shape.variables if v in peer.shape.variables]
                if (peer in crossing or shared) and self._may_try("together", region, peer):
                    others, both = _without(regions, region, peer), mine | owned[peer]
                    pair = [] if peer in crossing else shared[:2]
                    for merged in self._refits(region, both, _without(peers, peer), pair):
                        yield [*others[:place], merged, *others[place:]]

    def _may_try(self, *move: object) -> bool:
        if is_new := move not in self.tried and len(self.tried) < MOST_REFITS:
            self.tried.add(move)
        return is_new

    def _refits(
        self, region: Candidate, seed: Mask, avoided: Candidates, pair: Sequence[str] = ()
    ) -> Iterator[Candidate]:
        """Refit from `seed`. Two corners of one `pair` of columns may be a single interaction."""
        pool = _outside(avoided, self.search)
        if not FEWEST_FITTED <= (seed & pool).sum() < pool.sum():
            return
        target = Target.of(self.signals[region.kind], pool)
        if len(set(pair)) == 2:
            saddle = self.fitter.saddle(target, seed, pair)
            yield replace(region, shape=saddle.shape, inside=saddle.inside, penalty=saddle.penalty)
        if fit := self.fitter.fit(target, seed, outline=True):
            yield replace(region, shape=fit.shape, inside=fit.inside, penalty=fit.penalty)

    def _owned(self, regions: Candidates) -> dict[Candidate, Mask]:
        """Give each search row to the first region that holds it."""
        owned, free = {}, self.search
        for region in regions:
            owned[region], free = region.inside & free, free & ~region.inside
        return owned

    def _excess(self, rows: Mask, kind: Kind) -> float:
        signal = self.signals[kind]
        return float(signal @ rows / max(rows.sum(), 1) - self.targets[kind].signal.mean())

    def _objective(self, regions: Candidates) -> float:
        """Return the penalised gain when each region has its own mean in its kind's signal."""
        parts: dict[Kind, list[Mask]] = {}
        for region, rows in self._owned(regions).items():
            parts.setdefault(region.kind, []).append(rows[self.search])
        gain = sum(self.targets[kind].joint_gain(each) for kind, each in parts.items())
        return gain - sum(region.penalty for region in regions)


def _outside(regions: Candidates, pool: Mask) -> Mask:
    return pool & ~union((region.inside for region in regions), len(pool))


def _without(regions: Candidates, *left_out: Candidate) -> Candidates:
    return [region for region in regions if region not in left_out]
