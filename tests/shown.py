"""Whether a page of the manual shows what a program printed.

Words are compared in order, whatever space lies between them. A whole number must be equal, and any
other within a unit of the last digit shown. `...` stands for any words. What a run cost depends on
the machine, so the columns `iterations` and `seconds` of a table may hold any number.
"""

import re
from decimal import Decimal

NUMBER = r"-?\d+(?:\.(?!\.)\d*)?(?:e[-+]?\d+)?"
WORD = re.compile(rf"\.\.\.|{NUMBER}|\w+|\S")
COSTS = re.compile(r"(?<=  )(iterations|seconds)(?=  )")
# Devices round differently, so the last two of a float's seven digits are their own.
SINGLE_PRECISION = Decimal("1e-5")


def words_shown(page):
    """With None for a cost, which is a number that ends where its heading does."""
    cost_ends = set()
    for line in page.splitlines():
        for word in WORD.finditer(line):
            yield None if word.end() in cost_ends and re.fullmatch(NUMBER, word[0]) else word[0]
        cost_ends = {heading.end() for heading in COSTS.finditer(line)} or cost_ends


def agree(shown, printed):
    if not re.fullmatch(NUMBER, printed):
        return shown == printed
    if shown is None or not re.fullmatch(NUMBER, shown):
        return shown is None
    value = Decimal(shown)
    error = abs(Decimal(printed) - value)
    last_digit = value.as_tuple().exponent
    if last_digit == 0:
        return error == 0
    return error <= max(Decimal(1).scaleb(last_digit), SINGLE_PRECISION * abs(value))


def shows(page, printed):
    words = WORD.findall(printed)
    reached = {0}  # how many of the printed words the page so far may stand for
    for shown in words_shown(page):
        if shown == "..." and reached:
            reached = set(range(min(reached), len(words) + 1))
        else:
            reached = {i + 1 for i in reached if i < len(words) and agree(shown, words[i])}
    return len(words) in reached
