"""The guided search: grow the graph's communities into regions, and look for cores inside them.

It sees search rows only.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from fifa_dash._utils.arrays import Floats, Mask, mask_of
from fifa_dash.data.outcome.tasks import Kind
from fifa_dash.groups.findings import SearchContext
from fifa_dash.groups.regions.fitting import Fit
from fifa_dash.groups.regions.shapes import Shape
from fifa_dash.groups.regions.target import FEWEST_FITTED, Target
from fifa_dash.groups.search.communities import communities
from fifa_dash.groups.search.revision import Draft, Revision
from fifa_dash.groups.validation.by_entity import without_proxies
from fifa_dash.mapper.graph import Graph
from fifa_dash.mapper.nerve import membership
from fifa_dash.stats.dependence import Dependence, contrast

MOST_REGIONS, MOST_CORES, DEEPEST = 10, 3, 3
#: The search gives up on communities after this many that came to nothing.
MOST_MISSES = 2
#: The log-likelihood by which a seed must stand out to be tried.
LEAST_SEED_GAIN = 2.0


@dataclass(frozen=True, eq=False)
class Region:
    shape: Shape
    inside: Mask
    kind: Kind
    seed: Mask
    #: Sharper regions within this one, in the order found.
    cores: tuple[Region, ...] = ()

    def with_cores(self) -> Iterator[Region]:
        yield self
        for core in self.cores:
            yield from core.with_cores()


class Search:
    def __init__(self, context: SearchContext, graph: Graph) -> None:
        self.outcome, self.loss = context.dataset.outcome, context.capped_loss
        self.dataset, self.fitter = context.dataset, context.fitter
        self.split = context.split
        self.search = context.split.search
        found = communities(graph, self.outcome.error, resolution=1)
        self.seeds = membership([rows.tolist() for rows in found], len(self.search))
        self.spent = np.zeros(len(found), bool)

    def regions(self) -> list[Region]:
        revision = Revision(self.fitter, signals := self.outcome.signals(self.search))
        first = self._extended([])
        if (drafts := revision.revised(first)) != first:
            drafts = revision.revised(self._extended(drafts))
        regions, free = [], self.search
        for draft in drafts:
            shape = without_proxies(draft.fit.shape, signals[draft.kind], free, self.dataset)
            regions.append(self._region(draft, shape, free, DEEPEST))
            free = free & ~regions[-1].inside
        return regions

    def _extended(self, drafts: list[Draft]) -> list[Draft]:
        """Each region's rows are set aside, and every seed gets a fresh look without them."""
        drafts, free, misses = list(drafts), self.search.copy(), 0
        for draft in drafts:
            free &= ~draft.fit.inside
        while len(drafts) < MOST_REGIONS and free.sum() > 2 * FEWEST_FITTED:
            signals = self.outcome.signals(free)
            number, kind = self._best_seed(signals, free)
            seed = (
                None if number is None else mask_of(self.seeds[[number]].indices, len(free)) & free
            )
            if grown := self._grown(seed, kind, signals, free):
                drafts.append(grown)
                free = free & ~grown.fit.inside
            elif number is None:
                break
            else:
                self.spent[number], misses = True, misses + 1
                self.spent |= misses >= MOST_MISSES
        return drafts

    def _grown(
        self, seed: Mask | None, kind: Kind, signals: dict[Kind, Floats], free: Mask
    ) -> Draft | None:
        fit = self.fitter.fit(Target.of(signals[kind], free), seed)
        # A few large errors may lean one way by chance.
        if fit and 0 < fit.gain < 40 and "erratic" in signals.keys() - {kind}:
            other = self.fitter.fit(Target.of(signals["erratic"], free), fit.inside)
            if other and other.merit > fit.merit:
                fit, kind = other, "erratic"
        if fit is None or fit.merit <= 0 or not (fit.inside & free).any():
            return None
        return Draft(
            self._undiluted(fit, signals[kind], free),
            kind,
            free & fit.inside if seed is None else seed,
        )

    def _best_seed(self, signals: dict[Kind, Floats], free: Mask) -> tuple[int | None, Kind]:
        """When no community is left to try, the last seed is all that is left of the graph."""
        counts = self.seeds @ free.astype(float)
        gains = np.array(
            [
                Target.of(each, free).gain(counts, self.seeds @ (each * free))
                for each in signals.values()
            ]
        )
        is_raised = self.seeds @ (self.loss * free) > counts * self.loss[self.search].mean()
        overall = list(signals)[int(gains.sum(axis=1).argmax())]
        gains[:, self.spent | ~is_raised] = 0
        if gains.max(initial=0) < LEAST_SEED_GAIN:
            return None, overall
        kind, number = divmod(int(gains.argmax()), gains.shape[1])
        return number, list(signals)[kind]

    def _undiluted(self, fit: Fit, signal: Floats, free: Mask) -> Fit:
        """A shape that is mostly ordinary around its core is stuck. Start again from the core."""
        rows = free & fit.inside
        core = self._core(signal, rows)
        if core is None or core.merit < 5:
            return fit
        inner, outer, base = rows & core.inside, rows & ~core.inside, signal[free & ~rows].mean()
        if signal @ outer / max(outer.sum(), 1) - base > (signal[inner].mean() - base) / 2:
            return fit
        again = self.fitter.fit(Target.of(signal, free & ~outer), inner)
        if again and Target.of(signal, free).gain_of(again.inside[free]) - again.cost > fit.merit:
            return again
        return fit

    def _region(self, draft: Draft, shape: Shape, pool: Mask, depth: int) -> Region:
        inside = shape.contains(self.fitter.inputs)
        cores: list[Region] = []
        left = pool & inside
        while depth and len(cores) < MOST_CORES and left.any():
            # Squared, since a core is where large losses are, not where small ones are fewer.
            signal = self.outcome.signals(left)[draft.kind] ** 2
            if (core := self._core(signal, left)) is None:
                break
            inner = without_proxies(core.shape, signal, left, self.dataset)
            cores.append(self._region(draft, shape & inner, left, depth - 1))
            left = left & ~cores[-1].inside
        return Region(shape, inside, draft.kind, draft.seed, tuple(cores))

    def _core(self, signal: Floats, rows: Mask) -> Fit | None:
        """A box, so that it adds plain conditions to the rule of its region."""
        if rows.sum() < 3 * FEWEST_FITTED:
            return None
        core = self.fitter.box(Target.of(signal, rows))
        return core if core and self._is_beyond_noise(core, signal, rows) else None

    def _is_beyond_noise(self, fit: Fit, signal: Floats, pool: Mask) -> bool:
        """Whether its gain, over the variance inflation, still repays half of its cost."""
        if fit.merit <= 0 or not (fit.inside & pool).any():
            return False
        dependence = Dependence.of(signal, fit.inside, pool, self.split, self.split.block)
        return fit.gain / dependence.inflation(contrast(fit.inside, pool)) > fit.cost / 2
