"""The names under which datasets keep what traces show."""

EXPERIMENT = "allocation"

# Each is a metric with a row for each bucket, whose upper end is this parameter. A lifetime, and
# the wait before an address is reused, count the requests that the process made meanwhile.
DISTRIBUTIONS = {"size": "bytes", "lifetime": "requests", "reuse": "requests"}
# Each tag instruction, and its workload in the experiment `instructions`.
INSTRUCTIONS = {"stg": "stg", "st2g": "st2g", "dc_gva": "dcgva"}

SMALL_BYTES, SHORT_LIFE = 256, 1024
# As in collectors/trace/format.h.
LARGE_BYTES = 128 * 2**10
