"""Genetic programming: formulas are bred by tournament, crossover and mutation, and pay for their size."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from random import Random

from riskpilot.data.learned.formulas import FormulasSpec
from riskpilot.training.learned.formulas.evidence import Loans
from riskpilot.training.learned.formulas.formula import Formula, column, joined

_OPERATIONS = {"add": 3, "sub": 3, "mul": 3, "div": 4, "least": 0.5, "greatest": 0.5, "gap": 0.5}
"""With how often each is drawn."""
_CONSTANTS, _SHARE_OF_CONSTANTS = (1, 2, 10, 12, 100), 0.04
_COST_OF_A_PART, _SHARE_FOR_A_PART = 4.0, 0.03
"""Each column or constant must add this much chi-square, and this share of the whole."""
_TOURNAMENT = 4
_MOST_ALIKE = 4
"""Parents with the same columns. More, and the first fair formula soon leaves room for no other."""
_FIRST_GENERATION = 3
"""Times the population."""
_POLISHED = 3
_PATIENCE = 4
_TRIES = 5
_CONFIRMED = 2.33
"""Standard errors: one formula in a hundred passes by luck."""


def search(
    loans: Loans,
    strengths: dict[int, float],
    spec: FormulasSpec,
    seed: int,
    out_of_time: Callable[[], bool],
) -> tuple[list[Formula], int]:
    """The formulas that passed their check, each on top of those before; and how many were tried.

    `strengths` has the columns to use, each with how often to draw it.
    """
    breeder, found, tried = _Breeder(strengths, spec, Random(seed)), list[Formula](), 0
    while len(found) < spec.most and not (found and out_of_time()):
        fitness = breeder.evolve(loans, out_of_time)
        tried += len(fitness)
        best = max(fitness, key=fitness.__getitem__)
        log_odds = loans.with_formula(best)
        if best in found or loans.checked(log_odds) < _CONFIRMED:
            break
        found.append(best)
        loans = replace(loans, log_odds=log_odds)
    return found, tried


class _Breeder:
    def __init__(self, strengths: dict[int, float], spec: FormulasSpec, random: Random) -> None:
        self._columns, self._strengths = [*map(column, strengths)], [*strengths.values()]
        self._spec, self._random = spec, random

    def evolve(self, loans: Loans, out_of_time: Callable[[], bool]) -> dict[Formula, float]:
        """Every formula that was tried, with its fitness."""
        size, fitness = self._spec.population, dict[Formula, float]()

        def admit(make: Callable[[], Formula], count: int, also: Sequence[Formula] = ()) -> None:
            new = dict.fromkeys(each for each in also if self._is_allowed(each) and each not in fitness)
            for _ in range(_TRIES * count):
                if len(new) < count and (each := make()) not in fitness and self._is_allowed(each):
                    new[each] = None
            for each, gain in zip(new, loans.gains([*new]).tolist() if new else (), strict=True):
                fitness[each] = gain * (1 - _SHARE_FOR_A_PART * each.size) - _COST_OF_A_PART * each.size

        def fittest() -> list[Formula]:
            alike, chosen = Counter[frozenset[int]](), list[Formula]()
            for each in sorted(fitness, key=fitness.__getitem__, reverse=True):
                alike[columns := frozenset(each.columns)] += 1
                chosen += [each] if alike[columns] <= _MOST_ALIKE else []
                if len(chosen) == size // 2:
                    break
            return chosen

        def child() -> Formula:
            return self._child(parents)

        pair = joined("div", *self._columns[:2])
        admit(lambda: self._drawn(self._random.randint(2, 4)), _FIRST_GENERATION * size, [pair])
        parents, unchanged = fittest(), 0
        for _ in range(self._spec.generations):
            if unchanged == _PATIENCE or out_of_time():
                break
            leader = parents[0]
            admit(child, size, [near for each in parents[:_POLISHED] for near in _neighbours(each)])
            parents = fittest()
            unchanged = unchanged + 1 if parents[0] == leader else 0
        admit(child, 0, _neighbours(parents[0]))
        return fitness

    def _is_allowed(self, formula: Formula) -> bool:
        """A tree splits any function of one column as well as the column."""
        return (
            formula.size <= self._spec.largest
            and len({*formula.columns}) > 1
            and all(each.columns and len({*each.parts}) == 2 for each in formula.subtrees() if each.parts)
        )

    def _drawn(self, size: int) -> Formula:
        random = self._random
        if size > 1:
            left = random.randint(1, size - 1)
            return joined(self._operation(), self._drawn(left), self._drawn(size - left))
        if random.random() < _SHARE_OF_CONSTANTS:
            return Formula("constant", number=random.choice(_CONSTANTS))
        return random.choices(self._columns, self._strengths)[0]

    def _operation(self) -> str:
        return self._random.choices([*_OPERATIONS], [*_OPERATIONS.values()])[0]

    def _child(self, parents: list[Formula]) -> Formula:
        """`parents` has the fittest first."""
        random = self._random
        mother, father = (parents[min(random.choices(range(len(parents)), k=_TOURNAMENT))] for _ in range(2))
        place, part = random.choice([*enumerate(mother.subtrees())])
        gift = random.choice([*father.subtrees()])
        match random.choice(("cross", "graft", "extend", "extend", "replace", "change")):
            case "cross":
                new = gift
            case "graft":
                new = joined(self._operation(), *random.sample([part, gift], 2))
            case "extend":
                new = joined(self._operation(), *random.sample([part, self._drawn(1)], 2))
            case "change" if part.parts:
                new = joined(self._operation(), *random.sample(part.parts, 2))
            case _:
                new = self._drawn(random.choice((1, 1, 2)))
        return mother.replacing(place, new)


def _neighbours(formula: Formula) -> list[Formula]:
    """Every way to change one operation, or to drop it with one of its two sides."""
    return [
        formula.replacing(place, new)
        for place, each in enumerate(formula.subtrees())
        if each.parts
        for new in (*each.parts, *(joined(operation, *each.parts) for operation in _OPERATIONS))
    ]
