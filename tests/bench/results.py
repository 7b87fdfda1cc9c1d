"""Targets, and how a row's figures stand against its target."""
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple


class Target(NamedTuple):
    text: str
    # From lull's figure and the others'; None if the target is not a ratio.
    ratio: Callable[[float, Sequence[float]], float] | None
    is_met: Callable[[float], bool]  # by the ratio, or else by lull's figure
    lead: float | None = None  # over the best peer, if that is what is asked for


def times_fastest(factor: float) -> Target:
    return Target(f"{factor:g}× or more", lambda own, others: own / max(others),
                  lambda ratio: ratio >= factor, factor)


def lowest() -> Target:
    return Target("the lowest", lambda own, others: min(others) / own, lambda ratio: ratio > 1, 1)


def cost_within(factor: float) -> Target:
    """For figures that are rates."""
    return Target(f"cost within {factor:g}×", lambda own, others: others[0] / own,
                  lambda ratio: ratio <= factor)


def time_within(factor: float) -> Target:
    return Target(f"time within {factor:g}×", lambda own, others: own / others[0],
                  lambda ratio: ratio <= factor)


def under(limit: float) -> Target:
    return Target(f"under {limit:g}", None, lambda own: own < limit)


def none_at_all() -> Target:
    return Target("none", None, lambda own: own == 0)


def number(value: float) -> str:
    """To three digits."""
    rounded = float(f"{value:.3g}")
    return f"{rounded:,.0f}" if rounded >= 100 else f"{rounded:g}"


@dataclass
class Result:
    name: str
    title: str
    unit: str
    target: Target
    figures: dict[str, float]  # lull's is first

    @property
    def own(self) -> float:
        return next(iter(self.figures.values()))

    @property
    def ratio(self) -> float | None:
        others = list(self.figures.values())[1:]
        return self.target.ratio(self.own, others) if self.target.ratio and others else None

    @property
    def verdict(self) -> str:
        """Empty for a ratio that has nothing to be taken against."""
        judged = self.ratio if self.target.ratio else self.own
        return "" if judged is None else "met" if self.target.is_met(judged) else "short"

    @property
    def ratio_text(self) -> str:
        return "" if self.ratio is None else f"{self.ratio:.2f}×"

    def listing(self, skip: int = 0) -> str:
        return "; ".join(f"{name} {number(value)}"
                         for name, value in list(self.figures.items())[skip:])

    def __str__(self) -> str:
        return (f"{self.name:16}{self.ratio_text:>7}  {self.target.text:18}{self.verdict:7}"
                f"{self.listing()} ({self.unit})")
