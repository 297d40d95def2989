"""The difference between two groups' conversion rates, with an interval that survives peeking.

An ordinary interval that is read every week ends up excluding zero far too often. This is a
confidence sequence: Newcombe's interval, with Robbins and Siegmund's boundary (1970) for its z.
From the first reading on, Brownian motion ever crosses that boundary upwards with probability
1 - Phi(a) + a phi(a), and it is narrowest at the first reading, when most people are counted.
"""

import math
from typing import Literal

from tagging_platform.activation.insights.significance import Rate
from tagging_platform.core.records import Record
from tagging_platform.marts.queries.holdouts import Tally

# The `a` for which that probability is 5%.
_FIRST_Z = 2.5003
# About the conversions to be expected in the smaller group. With fewer, no normal curve fits.
_LEAST_INFORMATION = 5


class Lift(Record):
    """The treated group's conversion rate, less that of those held out."""

    difference: float
    low: float
    high: float

    @property
    def verdict(self) -> Literal["gain", "loss", "unclear"]:
        return "gain" if self.low > 0 else "loss" if self.high < 0 else "unclear"


def estimate_lift(treated: Tally, control: Tally, first_cohort: Tally) -> Lift | None:
    """The lift with its interval, or None while the sample is too small to tell."""
    information = _information(treated, control)
    if information < _LEAST_INFORMATION:
        return None
    at_first = max(_information(treated, control, first_cohort), _LEAST_INFORMATION)
    z = math.sqrt(_FIRST_Z**2 + math.log(max(information / at_first, 1)))
    treated_low, treated_high = Rate(treated.converters, treated.people).interval(z)
    control_low, control_high = Rate(control.converters, control.people).interval(z)
    difference = treated.rate - control.rate
    return Lift(
        difference=difference,
        low=difference - math.hypot(treated.rate - treated_low, control_high - control.rate),
        high=difference + math.hypot(treated_high - treated.rate, control.rate - control_low),
    )


def people_needed(treated: Tally, control: Tally) -> int | None:
    """About how many must be counted for a first reading, if they convert as these did."""
    information = _information(treated, control)
    people = treated.people + control.people
    return math.ceil(people * _LEAST_INFORMATION / information) if information else None


def _information(treated: Tally, control: Tally, among: Tally | None = None) -> float:
    """The variance of the number of converters held out, if mailing does nothing.

    It does not depend on which group the converters are in, so waiting for it biases nothing.
    """
    people = treated.people + control.people
    among = among or Tally(people=people, converters=treated.converters + control.converters)
    balance = treated.people * control.people / people**2 if people else 0
    return balance * among.converters * (1 - among.rate)
