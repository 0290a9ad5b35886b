format: 1
title: Firefox's sandboxed XML parser, with copying and with BufLock
evidence: published
source: 'Review artifact of Noh et al., "ARM MTE Performance in Practice": GitHub anonymous-user1112/anon-mte-artifact,
  commit 898d4f3. Model-transcribed from its result files.'
credit: Taehyun Noh, Yingchen Wang, Tal Garfinkel, Mahesh Madhav, Daniel Moghimi, Mattan Erez and
  Shravan Narayan
licence: MIT
devices:
  pixel8: Google Pixel 8 (Tensor G3), Android 14
  pixel9: Google Pixel 9 (Tensor G4), Android 15
  ampereone: AmpereOne A192-32X, Fedora 42, Linux 6.14
caveats:
- Each value is a median from the artifact's summary files, so no ratio has an interval.
- The default condition is the series of the paper's Figure 6. Condition second-series is another
  set of Pixel 9 runs, which the paper does not show.
- The baseline is the unprotected build. The unit is inferred from the match with Figure 6.
- The authors' final artifact (doi:10.5281/zenodo.17953065) may hold later runs than these.
files:
- mte-root/benchmarks/ff-expat-ampere1/CPU1/compare_stock_terminal_analysis.json.dat
- mte-root/benchmarks/ff-expat-pixel8/CPU0/compare_stock_terminal_analysis.json.dat
- mte-root/benchmarks/ff-expat-pixel8/CPU4/compare_stock_terminal_analysis.json.dat
- mte-root/benchmarks/ff-expat-pixel8/CPU8/compare_stock_terminal_analysis.json.dat
- mte-root/benchmarks/ff-expat-pixel9-2/CPU0/compare_stock_terminal_analysis.json.dat
- mte-root/benchmarks/ff-expat-pixel9-2/CPU4/compare_stock_terminal_analysis.json.dat
- mte-root/benchmarks/ff-expat-pixel9-2/CPU7/compare_stock_terminal_analysis.json.dat
- mte-root/benchmarks/ff-expat-pixel9/CPU0/compare_stock_terminal_analysis.json.dat
- mte-root/benchmarks/ff-expat-pixel9/CPU4/compare_stock_terminal_analysis.json.dat
- mte-root/benchmarks/ff-expat-pixel9/CPU7/compare_stock_terminal_analysis.json.dat
