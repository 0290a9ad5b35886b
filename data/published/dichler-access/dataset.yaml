format: 1
title: Pointer chases, sequential access, sharing and compare-and-swap
evidence: published
source: Raphael Dichler's bachelor's thesis, "Evaluation of the Performance of the Memory Tagging
  Extensions" (TU Munich, 2025). Summaries computed from the raw files of GitHub raphaeldichler/mte-experiments,
  commit ff09df01.
credit: Raphael Dichler
licence: MIT
interleaved: false
devices:
  pixel8: Google Pixel 8 (Tensor G3), Cortex-A715, under Termux. Frequency and temperature were neither
    set nor logged.
caveats:
- All iterations of a cell come from one process, and all baseline runs came before all MTE runs.
  Intervals show only the spread within a process.
- The baseline is a different binary, with no prctl call and no tagged pages. The mode was never read
  back, and no mismatch shows that checks fired.
- The thesis's Figure 6.1 does not match the published pointer chase. That chase has four nodes
  to a cache line, one permutation, and uncontrolled TLB misses.
- 'The sequential data were not made by the published code. Elements are inferred to be 16 bytes,
  not the thesis''s 64, and the loop looks bound by the core: trust its ratios only. Its smallest
  cells last a few timer ticks.'
- The shared chase is two interleaved rings, not one shared list. Its time is that of the slowest
  thread.
- The two compare-and-swap binaries were built with different -march flags, so they may use different
  atomic instructions. The time is each thread's time per increment, not wall time.
- Metrics ending in _median, _min and _max describe the same iterations as the summary.
files:
- experiments/cas
- experiments/contiguous
- experiments/non_contiguous
- experiments/parallel_non_contiguous
