"""Arithmetic in which a result that is not finite is null.

PostgreSQL stops at an overflow, and even at an underflow, so the operands are tested and not the result.
"""

import math
import sys

from riskpilot.scoring.export.steps import Step, as_step, case, null, number

_LARGEST = sys.float_info.max
# Logarithms just inside those of the largest float, and of the smallest result that is not rounded to 0.
_HIGHEST_LN, _LOWEST_LN = 709.7827128933, -745.1332191019
_ALL_WHOLE = 2.0**52
_NULL = null("number")


def absolute(value: Step) -> Step:
    is_known = value.is_constant and value.detail is not None
    return as_step(abs(value.detail)) if is_known else number("abs", value)


def negated(value: Step) -> Step:
    return as_step(-value.detail) if value.is_constant and value.detail is not None else value * -1


def sign(value: Step) -> Step:
    return case([(value > 0, 1), (value < 0, -1)], value)


def clipped(value: Step, limit: float) -> Step:
    return case([(value > limit, limit), (value < -limit, -limit)], value)


def floor(value: Step) -> Step:
    return number("floor", value)


def add(left: Step, right: Step) -> Step:
    return _addable(left, right, 1) + right


def subtract(left: Step, right: Step) -> Step:
    return _addable(left, right, -1) - right


def _addable(left: Step, right: Step, direction: int) -> Step:
    if any(each.is_constant and abs(each.detail or 0) < 1e290 for each in (left, right)):
        return left
    # Only two large numbers can overflow, and halving a tiny one could underflow.
    first, second = (each.where(absolute(each) > 1) for each in (left, right))
    return case([(absolute(first / 2 + second / (2 * direction)) > _LARGEST / 2, _NULL)], left)


def _size(value: Step) -> Step:
    """The logarithm of the magnitude; null for 0."""
    if value.is_constant:
        return as_step(math.log(abs(value.detail))) if value.detail else _NULL
    return number("ln", absolute(number("unless_zero", value)))


def _scalable(value: Step, ln_factor: Step) -> Step:
    """`value`, but null or 0 where its product with the factor would leave the range of floats."""
    if not ln_factor.is_constant:
        size = _size(value) + ln_factor
        return case([(size > _HIGHEST_LN, _NULL), (size < _LOWEST_LN, 0)], value)
    if not ln_factor.detail:
        return value
    if ln_factor.detail > 0:
        return value.where(absolute(value) < math.exp(_HIGHEST_LN - ln_factor.detail))
    return case([(absolute(value) < math.exp(_LOWEST_LN - ln_factor.detail), 0)], value)


def multiply(left: Step, right: Step) -> Step:
    if not right.is_constant and left.is_constant:
        left, right = right, left
    return _scalable(left, _size(right)) * right


def divide(left: Step, right: Step) -> Step:
    if right.is_constant:
        return _scalable(left, negated(_size(right))) / right if right.detail else _NULL
    return _scalable(left, negated(_size(right))) / number("unless_zero", right)


def remainder(left: Step, right: Step) -> Step:
    """C's fmod, which PostgreSQL lacks. It is exact for quotients below 2**52, and null beyond."""
    dividend, divisor = absolute(left), absolute(right)
    quotient = floor(divide(dividend, divisor))
    quotient = quotient.where(quotient < _ALL_WHOLE)
    product = multiply(quotient, divisor)
    # Dekker's product: the halves multiply without rounding, and so give what `product` lost.
    (a, b), (c, d) = _halves(quotient), _halves(divisor)
    lost = multiply(a, c) - product + multiply(a, d) + multiply(b, c) + multiply(b, d)
    rest = dividend - product - lost
    rest = rest + case([(rest < 0, divisor)], 0)
    return case([(dividend < divisor, left)], rest * sign(left))


def _halves(value: Step) -> tuple[Step, Step]:
    spread = multiply(value, as_step(2.0**27 + 1))
    high = spread - (spread - value)
    return high, value - high


def square_root(value: Step) -> Step:
    return number("sqrt", value.where(value >= 0))


def ln(value: Step) -> Step:
    return number("ln", value.where(value > 0))


def log(base: Step, value: Step) -> Step:
    return divide(_log10(value), _log10(base))


def _log10(value: Step) -> Step:
    if value.is_constant:
        return as_step(math.log10(value.detail)) if (value.detail or 0) > 0 else _NULL
    # Older SQLite gives 2.9999999999999996 for 1000.
    close = number("log10", value.where(value > 0))
    whole = floor(close + 0.5)
    return case([(number("power", 10, clipped(whole, 300)).equals(value), whole)], close)


def exp(value: Step) -> Step:
    in_range = value.where((value >= _LOWEST_LN) & (value <= _HIGHEST_LN))
    return case([(value < _LOWEST_LN, 0)], number("exp", in_range))


def power(base: Step, exponent: Step) -> Step:
    size = multiply(clipped(exponent, 1e300), _size(base))
    has_none = ((base < 0) & (floor(exponent) < exponent)) | (base.equals(0) & (exponent < 0))
    usable = case([(has_none | (size > _HIGHEST_LN) | (size < _LOWEST_LN), _NULL)], base)
    return case([(~has_none & (size < _LOWEST_LN), 0)], number("power", usable, exponent))


def rounded(value: Step, scale: Step) -> Step:
    """Halves away from zero. `scale` is 10 to the power of the digits."""
    return divide(floor(multiply(absolute(value), scale) + 0.5) * sign(value), scale)


def nearest_even(value: Step) -> Step:
    """The nearest whole number, as NumPy and Polars round."""
    below = floor(value)
    fraction, is_odd = value - below, floor(below / 2) * 2 < below
    return below + case([(fraction > 0.5, 1), (fraction.equals(0.5) & is_odd, 1)], 0)
