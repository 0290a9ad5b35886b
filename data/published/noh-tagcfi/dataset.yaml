format: 1
title: Return address locking on SPEC CPU 2006
evidence: published
source: 'Review artifact of Noh et al., "ARM MTE Performance in Practice": GitHub anonymous-user1112/anon-mte-artifact,
  commit 898d4f3. Model-transcribed from its result files.'
credit: Taehyun Noh, Yingchen Wang, Tal Garfinkel, Mahesh Madhav, Daniel Moghimi, Mattan Erez and
  Shravan Narayan
licence: MIT
interleaved: false
devices:
  pixel8: Google Pixel 8 (Tensor G3), Android 14
caveats:
- Each value is the median of five runs for off and of three for ral, so no ratio has an interval.
- The baselines date from November 2024 and the ral runs from February 2025.
- The runs behind the paper's other TagCFI figures (VTT, IFCT, TagSS, and all on AmpereOne) were not
  found in the artifact.
- These are research estimates. SPEC's tools mark every run as not reportable.
- The authors' final artifact (doi:10.5281/zenodo.17953065) may hold later runs than these.
files:
- mte-playground/results/pixel8/ralv2/CINT2006.166.ref.csv
- mte-playground/results/pixel8/ralv2/CINT2006.173.ref.csv
- mte-playground/results/pixel8/ralv3/CINT2006.169.ref.csv
- mte-playground/results/pixel8/ralv3/CINT2006.204.ref.csv
- mte-playground/results/pixel8/ralv3/CINT2006.205.ref.csv
- mte-playground/results/pixel8/ralv3/CINT2006.206.ref.csv
