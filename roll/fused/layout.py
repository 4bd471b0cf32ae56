"""What the kernels hand each other. A *slot* is one class of one column: 2 * column + class.

| Buffer     | Shape                   | Holds                                                     |
|------------|-------------------------|-----------------------------------------------------------|
| members    | (slots, 2, rows)        | The class's ascending scores, then masses that sum to 1   |
| cumulative | (columns, rows)         | The running sum of the negatives' masses                  |
| tallies    | (slots, blocks, FIELDS) | Sums and extremes over one block of rows                  |
| facts      | (slots, FIELDS)         | The same over all rows, and the bandwidth                 |
| histogram  | (slots, BINS)           | The binned masses from which ISJ works                    |
| found      | (columns, FOUND, count) | For each threshold, three points and its part of the loss |
"""

import math

import triton.language as tl

from roll import constants

INF = tl.constexpr(math.inf)
BINS = tl.constexpr(constants.ISJ_BINS)

FIELDS = tl.constexpr(16)
# In tallies and facts alike, about the class. BAD counts the invalid rows of both classes.
SIZE, TOTAL, CONCENTRATION, LOWEST, HIGHEST, BAD = map(tl.constexpr, range(6))
# In tallies, about both classes: how many rows have weight, and the two outermost scores at each end.
PRESENT, BOTTOM, ABOVE_BOTTOM, TOP, BELOW_TOP = map(tl.constexpr, range(6, 11))
# In tallies, about the class: parts of its four quantiles, measured from LOWEST.
LOW_TAIL, LOW_QUARTILE, HIGH_QUARTILE, HIGH_TAIL = map(tl.constexpr, range(11, 15))
# In tallies, once the classes are dealt: parts of the first two moments.
FIRST_MOMENT, SECOND_MOMENT = map(tl.constexpr, range(6, 8))
# In facts: the bounds to which far scores are pulled in, the range that is left, and the bandwidth.
FLOOR, CEILING, EXTENT, WIDTH = map(tl.constexpr, range(6, 10))

# A point takes three rows of `found`: its position as a sum of two numbers, and its weight in the gradient.
# The negatives are pulled at the two edges, which differ only where their CDF is flat.
LEFT_EDGE, RIGHT_EDGE, THRESHOLD, MISS_RATE, FOUND = map(tl.constexpr, (0, 3, 6, 9, 10))
