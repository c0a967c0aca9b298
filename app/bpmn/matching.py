"""Finds which element of one model is which of another.

Ids alone will not do: a model that was drawn again, or exported by another tool, has new ones.
"""

import heapq
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable
from functools import lru_cache
from itertools import pairwise, product

from app.bpmn.model import Element, Model

ALIKE, NEARLY_EQUAL = 0.7, 0.85  # Names must be this similar next to a matched element, and anywhere else.
MOST_PAIRS = 400  # Past this, candidates are tried in order rather than each against each.
COMPARED_CHARACTERS = 80
MOST_EFFORT = 300_000  # Only a tangle needs more neighbours looked at. What is left of it counts as added and removed.

type _Neighbours = dict[str, dict[str, list[str]]]


def match_elements(old: Model, new: Model) -> dict[str, str]:
    """Return the id in `new` for each element of `old` that has a counterpart. The surest evidence goes first."""
    matcher = _Matcher(old, new)
    matcher.pair_by(lambda each: (each.family, name) if (name := plain_name(each.name)) else None)
    # Some tools number their elements, so equal ids count only if they agree with most of the names.
    if 2 * sum(before == after for before, after in matcher.pairs.items()) >= len(matcher.pairs):
        matcher.pair_by(lambda each: (each.family, each.id))
    matcher.spread()
    matcher.pair_similar_names()
    matcher.pair_by(lambda each: (each.noun, plain_name(each.name)) if each.family == "start" else None)
    matcher.spread()
    # What is left has twins, or no neighbours to go by.
    while matcher.pair_first_twins():
        matcher.spread()
    return matcher.pairs


def plain_name(name: str) -> str:
    """Drop what only serves the layout: capitals, spaces and line breaks."""
    return "".join(name.casefold().split())


class _Matcher:
    def __init__(self, old: Model, new: Model) -> None:
        self.pairs: dict[str, str] = {}
        self._old, self._new = old.elements, new.elements
        self._around_old, self._around_new = _neighbours(old), _neighbours(new)
        # These hold the elements that have no counterpart yet.
        self._free_old = {key: each for key, each in old.elements.items() if each.is_compared}
        self._free_new = {key: each for key, each in new.elements.items() if each.is_compared}
        self._unexplored: list[str] = []
        self._effort = 0
        self._twins: list[tuple[str, str]] | None = None

    def pair_by(self, key: Callable[[Element], Hashable]) -> None:
        """Pair the elements that are alone with their key on both sides."""
        for before, after in self._groups(key):
            if len(before) == len(after) == 1:
                self._pair(before[0], after[0])

    def pair_similar_names(self) -> None:
        for before, after in self._groups(lambda each: each.family if each.name else None):
            scored = [(_likeness(self._old[a], self._new[b]), a, b) for a, b in _candidates(before, after)]
            for likeness, a, b in sorted(scored, key=lambda each: -each[0]):
                if NEARLY_EQUAL <= likeness < 1:
                    self._pair(a, b)

    def pair_first_twins(self) -> bool:
        """Pair one element with its first free namesake, and return whether there was one."""
        if self._twins is None:
            groups = self._groups(self._twin_key)
            self._twins = [pair for before, after in groups for pair in _candidates(before, after)][::-1]
        while self._twins:
            if self._pair(*self._twins.pop()):
                return True
        return False

    def spread(self) -> None:
        """Pair the neighbours of paired elements, the best fit first, and then their neighbours."""
        offers: list[tuple[float, int, str, str]] = []
        count = 0
        while self._unexplored or offers:
            while self._unexplored:
                for a, b in self._neighbouring_candidates(self._unexplored.pop()):
                    if fit := self._fit(self._old[a], self._new[b]):
                        count += 1
                        heapq.heappush(offers, (-fit, count, a, b))
            if offers:
                self._pair(*heapq.heappop(offers)[2:])

    def _pair(self, before: str, after: str) -> bool:
        if before not in self._free_old or after not in self._free_new:
            return False
        del self._free_old[before], self._free_new[after]
        self.pairs[before] = after
        self._unexplored.append(before)
        return True

    def _groups(self, key: Callable[[Element], Hashable]) -> list[tuple[list[str], list[str]]]:
        groups: dict[Hashable, tuple[list[str], list[str]]] = defaultdict(lambda: ([], []))
        for side, free in enumerate((self._free_old, self._free_new)):
            for element in free.values():
                groups[key(element)][side].append(element.id)
        return [group for value, group in groups.items() if value is not None]

    def _twin_key(self, element: Element) -> Hashable:
        """A gateway or event without a name is known only by its place, unless it is where a path begins."""
        has_no_place = element.family in ("start", "activity")
        return (element.noun, plain_name(element.name)) if element.name or has_no_place else None

    def _neighbouring_candidates(self, paired: str) -> Iterable[tuple[str, str]]:
        for relation, around in self._around_old[paired].items():
            before = [key for key in around if key in self._free_old]
            after = [key for key in self._around_new[self.pairs[paired]].get(relation, ()) if key in self._free_new]
            if relation != "holds":  # Two steps are not the same merely because they share a lane.
                yield from _candidates(before, after)

    def _fit(self, before: Element, after: Element) -> float:
        """Score two elements that share a neighbour, or return 0 if they are not the same element."""
        if before.family != after.family or self._effort > MOST_EFFORT:
            return 0
        ours, theirs = self._around_old[before.id], self._around_new[after.id]
        degree = max(sum(map(len, ours.values())), sum(map(len, theirs.values())))
        self._effort += degree
        shared = sum(
            len({self.pairs.get(key) for key in keys} & set(theirs.get(relation, ())))
            for relation, keys in ours.items()
        )
        overlap = shared / degree
        likeness, same_kind = _likeness(before, after), before.noun == after.noun
        if before.family == "activity" and before.name and after.name:
            is_same = likeness >= ALIKE  # A task with quite another name is another task, even in the same place.
        else:
            names_agree = likeness >= ALIKE or (overlap >= 0.5 and not (before.name and after.name))
            is_same = (same_kind and names_agree) or overlap > 0.5
        return is_same * (2 * likeness + overlap + same_kind / 2)


def _neighbours(model: Model) -> _Neighbours:
    around: _Neighbours = {key: {} for key in model.elements}
    links = [(flow.source, "leads to", "follows", flow.target) for flow in model.paths]
    for each in model.elements.values():
        links.append((each.id, "is attached to", "carries", each.host or ""))
        links.append((each.id, "is in", "holds", each.parent or each.lane or ""))
    for one, relation, reverse, other in links:
        if other in around and model.elements[other].is_compared:
            around[one].setdefault(relation, []).append(other)
            around[other].setdefault(reverse, []).append(one)
    return around


def _candidates(before: list[str], after: list[str]) -> Iterable[tuple[str, str]]:
    return product(before, after) if len(before) * len(after) <= MOST_PAIRS else zip(before, after, strict=False)


def _likeness(before: Element, after: Element) -> float:
    """Return the share of letter pairs that two names have in common, which is Dice's coefficient."""
    ours, theirs = _letter_pairs(before.name), _letter_pairs(after.name)
    return 2 * len(ours & theirs) / (len(ours) + len(theirs))


@lru_cache(2 * MOST_PAIRS)
def _letter_pairs(name: str) -> frozenset[tuple[str, str]]:
    return frozenset(pairwise(f" {plain_name(name)[:COMPARED_CHARACTERS]} "))
