"""Numbers that define the estimators, shared by all back ends."""

import math

# A logistic kernel's scale for each unit of its standard deviation.
LOGISTIC_SCALE = math.sqrt(3) / math.pi
# Beyond this many scales the kernel's tail is lost in float64.
KERNEL_REACH = 36.0
# Between far clusters a CDF is flat to rounding. The threshold there is midway between the points where the
# CDF is this much below and above its level.
LEVEL_MARGIN = 1e-9
# A CDF counts as flat where it rises by less than this over one kernel scale.
FLAT_DENSITY = 1e3 * LEVEL_MARGIN
SMALLEST_LEVEL = 1e-7
# Abramson's factors stay within [1 / ADAPTIVE_TRIM, ADAPTIVE_TRIM].
ADAPTIVE_TRIM = 3.0

# A bandwidth below this share of the scores' range could not be resolved.
RESOLUTION = 1e-12
# When both classes are constant, their width is this share of the distance between them.
WIDTH_PER_GAP = 0.125

NORMAL_IQR = 1.349
# The core of a sample leaves out this share at each end.
TAIL = 0.05
# The quartiles count as tied when they are this close, as a share of the core or of the standard deviation.
TIED_IN_CORE = 1e-3
TIED_IN_DEVIATION = 1e-9

# Sixteen points, with room for rounding in an effective count.
ISJ_FEWEST_POINTS = 15.5
# Scores further than this many core lengths from the core stay off the grid, which they would coarsen.
ISJ_OUTLIER_DISTANCE = 1.5
# Empty grid on each side, as a share of the range.
ISJ_PADDING = 0.25
ISJ_BINS = 2048
ISJ_TERMS = 1024
# Roots are bracketed on a ladder of times (squared bandwidths on the unit interval), each half the last.
ISJ_TOP_LOG_TIME = math.log(1 / 16)
ISJ_RUNG = math.log(2)
ISJ_RUNGS = 15
ISJ_REFINEMENTS = 3
ISJ_ORDER = 7
# Botev, Grotowski and Kroese (2010): the best time for the norm of derivative s is
# (ISJ_STAGE_FACTORS[s] / (n * norm of derivative s + 1)) ** (2 / (3 + 2 s)).
ISJ_STAGE_FACTORS = tuple(
    (1 + 0.5 ** (s + 0.5)) / 3 * math.prod(range(1, 2 * s, 2)) / math.sqrt(math.pi / 2)
    for s in range(ISJ_ORDER)
)

# The lowest and the highest score are pulled in to this many times the range of the scores between them.
FAR = 100.0
# Where those scores are tied, or the rows few, a multiple of their magnitude stands in for their range.
FEWEST_FOR_RANGE = 8
RANGE_OF_TIED = 10.0
RANGE_OF_FEW = 1e4

# The inner scores never span more than this many of `PooledKDE`'s widths, which bounds its grid.
MOST_WIDTHS = 256.0
# The grid's nodes to a width, by the bytes of a score. Its error falls with the fourth power of this.
NODES_PER_WIDTH = {4: 6, 8: 48}
# A cubic needs one node below a score and two above, and rounding may take one more.
SPARE_NODES = 5
# Room for `MOST_WIDTHS`, for the kernel's reach at each end, and for the spare nodes.
MOST_NODES = {4: 2048, 8: 16384}
# The weights of the nodes at -1, 0, 1 and 2 for a place u between 0 and 1, as factors of 1, u, u^2 and u^3.
CUBICS = (
    (0.0, -1 / 3, 1 / 2, -1 / 6),
    (1.0, -1 / 2, -1.0, 1 / 2),
    (0.0, 1.0, 1 / 2, -1 / 2),
    (0.0, -1 / 6, 0.0, 1 / 6),
)
