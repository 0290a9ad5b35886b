format: 1
title: SPEC CPU 2006 on AmpereOne
evidence: published
source: 'Review artifact of Noh et al., "ARM MTE Performance in Practice": GitHub anonymous-user1112/anon-mte-artifact,
  commit 898d4f3. Model-transcribed from its result files.'
credit: Taehyun Noh, Yingchen Wang, Tal Garfinkel, Mahesh Madhav, Daniel Moghimi, Mattan Erez and
  Shravan Narayan
licence: MIT
interleaved: false
devices:
  ampereone: AmpereOne A192-32X, Fedora 42, Linux 6.14; one core pinned at 2.6 GHz
caveats:
- These are research estimates. SPEC's tools mark every run as not reportable.
- Each variant was run as one block, so a slow change in the device cannot be told from a cost.
- MTE is on for glibc's heap only (glibc.mem.tagging, static glibc 2.36). Stack and globals are untagged.
- The default condition is built with -O2. Condition O3 is not in the paper.
- Condition no-forwarding has store-to-load forwarding disabled in the BIOS; only the authors' plot
  script records that. Its baseline is far slower than the default one.
- AmpereOne implements SYNC only. The variant async_requested asked for ASYNC and took as long as
  SYNC, so it is no evidence of a second mode.
- HAKC and SFITag have no baseline of their own. They are divided by the off runs of the ordinary
  build, and SFITag includes HAKC's allocator.
- The authors' final artifact (doi:10.5281/zenodo.17953065) may hold later runs than these.
files:
- mte-root/benchmarks/spec06-ampere1/glibc/CINT2006.001.ref.csv (ampere1a, off; score 28.945213)
- mte-root/benchmarks/spec06-ampere1/glibc/CINT2006.002.ref.csv (ampere1a, async_requested; score
  26.216643)
- mte-root/benchmarks/spec06-ampere1/glibc/CINT2006.003.ref.csv (ampere1a, sync; score 26.220979)
- mte-root/benchmarks/spec06-ampere1/glibc/CINT2006.004.ref.csv (ampere1a, hakc; score 27.832462)
- mte-root/benchmarks/spec06-ampere1/glibc/CINT2006.014.ref.csv (ampere1a, off_o3; score 29.310118)
- mte-root/benchmarks/spec06-ampere1/glibc/CINT2006.015.ref.csv (ampere1a, sync_o3; score 26.528949)
- mte-root/benchmarks/spec06-ampere1/glibc/CINT2006.028.ref.csv (ampere1a, sfitag; score 19.256126)
- mte-root/benchmarks/spec06-ampere1/glibc/CINT2006.035.ref.csv (ampere1a, off_nostlf; score 17.007049)
- mte-root/benchmarks/spec06-ampere1/glibc/CINT2006.036.ref.csv (ampere1a, sync_nostlf; score 16.208246)
