format: 1
title: SPEC CPU 2006 on the Pixel 8, with cycle and instruction counts
evidence: published
source: 'Review artifact of Noh et al., "ARM MTE Performance in Practice": GitHub anonymous-user1112/anon-mte-artifact,
  commit 898d4f3. Model-transcribed from its result files.'
credit: Taehyun Noh, Yingchen Wang, Tal Garfinkel, Mahesh Madhav, Daniel Moghimi, Mattan Erez and
  Shravan Narayan
licence: MIT
interleaved: false
devices:
  pixel8: Google Pixel 8 (Tensor G3), Android 14; cores pinned at 1,425 (little), 1,945 (big) and
    2,363 MHz (perf). The artifact calls it a Pixel 8 Pro.
caveats:
- These are research estimates. SPEC's tools mark every run as not reportable.
- Each variant was run as one block, so a slow change in the device cannot be told from a cost.
- MTE is on for glibc's heap only (glibc.mem.tagging, static glibc 2.36). Stack and globals are untagged.
- Every cell has three runs, although the paper describes ten for 429.mcf and 462.libquantum.
- 'The ASYMM label rests on the authors'' scripts: the logs show a request for the core''s preferred
  mode, and not which mode that was.'
- HAKC and SFITag have no baseline of their own. They are divided by the off runs of the ordinary
  build, and SFITag includes HAKC's allocator.
- The analog runs were made days after the off runs. HAKC's ratios well below 1 on the big core may
  be drift between those dates.
- Cycles and instructions come from one further execution a cell, apart from the timed runs. Cycles
  disagree with the timed runs by up to 29% on 429.mcf and 12% on 462.libquantum.
- The big core's ASYNC counts for 403.gcc are left out, because one of its inputs ended early.
- The artifact has no stall, cache-miss or forwarding counts.
- The authors' final artifact (doi:10.5281/zenodo.17953065) may hold later runs than these.
files:
- mte-playground/results/pixel8/perf-stat/spec_stat_dump_0.summary.csv
- mte-playground/results/pixel8/perf-stat/spec_stat_dump_4.summary.csv
- mte-playground/results/pixel8/perf-stat/spec_stat_dump_8.summary.csv
- mte-root/benchmarks/spec06-p8/analog/CINT2006.028.ref.csv (little, hakc; score 6.332359)
- mte-root/benchmarks/spec06-p8/analog/CINT2006.029.ref.csv (big, hakc; score 25.853647)
- mte-root/benchmarks/spec06-p8/analog/CINT2006.030.ref.csv (perf, hakc; score 36.300711)
- mte-root/benchmarks/spec06-p8/analog/CINT2006.031.ref.csv (little, sfitag; score 3.739902)
- mte-root/benchmarks/spec06-p8/analog/CINT2006.032.ref.csv (big, sfitag; score 15.996959)
- mte-root/benchmarks/spec06-p8/analog/CINT2006.033.ref.csv (perf, sfitag; score 24.106715)
- mte-root/benchmarks/spec06-p8/glibcstatic/CINT2006.009.ref.csv (little, off; score 6.545393)
- mte-root/benchmarks/spec06-p8/glibcstatic/CINT2006.010.ref.csv (little, async; score 6.078273)
- mte-root/benchmarks/spec06-p8/glibcstatic/CINT2006.011.ref.csv (little, sync; score 5.764759)
- mte-root/benchmarks/spec06-p8/glibcstatic/CINT2006.012.ref.csv (little, asymm; score 6.062942)
- mte-root/benchmarks/spec06-p8/glibcstatic/CINT2006.013.ref.csv (big, off; score 25.627654)
- mte-root/benchmarks/spec06-p8/glibcstatic/CINT2006.014.ref.csv (big, async; score 21.840569)
- mte-root/benchmarks/spec06-p8/glibcstatic/CINT2006.015.ref.csv (big, sync; score 20.815477)
- mte-root/benchmarks/spec06-p8/glibcstatic/CINT2006.016.ref.csv (big, asymm; score 21.955702)
- mte-root/benchmarks/spec06-p8/glibcstatic/CINT2006.017.ref.csv (perf, off; score 37.377551)
- mte-root/benchmarks/spec06-p8/glibcstatic/CINT2006.018.ref.csv (perf, async; score 34.729125)
- mte-root/benchmarks/spec06-p8/glibcstatic/CINT2006.019.ref.csv (perf, sync; score 24.022836)
- mte-root/benchmarks/spec06-p8/glibcstatic/CINT2006.020.ref.csv (perf, asymm; score 33.921308)
