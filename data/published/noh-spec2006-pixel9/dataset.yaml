format: 1
title: SPEC CPU 2006 on the Pixel 9
evidence: published
source: 'Review artifact of Noh et al., "ARM MTE Performance in Practice": GitHub anonymous-user1112/anon-mte-artifact,
  commit 898d4f3. Model-transcribed from its result files.'
credit: Taehyun Noh, Yingchen Wang, Tal Garfinkel, Mahesh Madhav, Daniel Moghimi, Mattan Erez and
  Shravan Narayan
licence: MIT
interleaved: false
devices:
  pixel9: Google Pixel 9 (Tensor G4), Android 15; cores pinned at 80% of their top frequency
caveats:
- These are research estimates. SPEC's tools mark every run as not reportable.
- Each variant was run as one block, so a slow change in the device cannot be told from a cost.
- MTE is on for glibc's heap only (glibc.mem.tagging, static glibc 2.36). Stack and globals are untagged.
- Every cell has three runs, although the paper describes ten for 429.mcf and 462.libquantum.
- 'The ASYMM label rests on the authors'' scripts: the logs show a request for the core''s preferred
  mode, and not which mode that was.'
- HAKC and SFITag have no baseline of their own. They are divided by the off runs of the ordinary
  build, and SFITag includes HAKC's allocator.
- '462.libquantum is erratic here: untagged, it takes longer on the perf core than on the big core.'
- The authors' final artifact (doi:10.5281/zenodo.17953065) may hold later runs than these.
files:
- mte-root/benchmarks/spec06-p9/analog/CINT2006.034.ref.csv (little, hakc; score 8.347535)
- mte-root/benchmarks/spec06-p9/analog/CINT2006.035.ref.csv (big, hakc; score 27.891085)
- mte-root/benchmarks/spec06-p9/analog/CINT2006.036.ref.csv (perf, hakc; score 43.275769)
- mte-root/benchmarks/spec06-p9/analog/CINT2006.037.ref.csv (little, sfitag; score 4.754035)
- mte-root/benchmarks/spec06-p9/analog/CINT2006.038.ref.csv (big, sfitag; score 18.038065)
- mte-root/benchmarks/spec06-p9/analog/CINT2006.039.ref.csv (perf, sfitag; score 28.307951)
- mte-root/benchmarks/spec06-p9/glibcstatic/CINT2006.005.ref.csv (little, off; score 8.490652)
- mte-root/benchmarks/spec06-p9/glibcstatic/CINT2006.006.ref.csv (little, async; score 7.98755)
- mte-root/benchmarks/spec06-p9/glibcstatic/CINT2006.007.ref.csv (little, sync; score 7.644086)
- mte-root/benchmarks/spec06-p9/glibcstatic/CINT2006.008.ref.csv (little, asymm; score 7.974195)
- mte-root/benchmarks/spec06-p9/glibcstatic/CINT2006.009.ref.csv (big, off; score 28.276934)
- mte-root/benchmarks/spec06-p9/glibcstatic/CINT2006.010.ref.csv (big, async; score 22.790678)
- mte-root/benchmarks/spec06-p9/glibcstatic/CINT2006.011.ref.csv (big, sync; score 21.897832)
- mte-root/benchmarks/spec06-p9/glibcstatic/CINT2006.012.ref.csv (big, asymm; score 22.916389)
- mte-root/benchmarks/spec06-p9/glibcstatic/CINT2006.013.ref.csv (perf, off; score 44.509092)
- mte-root/benchmarks/spec06-p9/glibcstatic/CINT2006.014.ref.csv (perf, async; score 41.23412)
- mte-root/benchmarks/spec06-p9/glibcstatic/CINT2006.015.ref.csv (perf, sync; score 27.294054)
- mte-root/benchmarks/spec06-p9/glibcstatic/CINT2006.016.ref.csv (perf, asymm; score 39.340517)
