format: 1
title: PolyBench/C in WebAssembly with tagged linear memory
evidence: published
source: 'Review artifact of Noh et al., "ARM MTE Performance in Practice": GitHub anonymous-user1112/anon-mte-artifact,
  commit 898d4f3. Model-transcribed from its result files.'
credit: Taehyun Noh, Yingchen Wang, Tal Garfinkel, Mahesh Madhav, Daniel Moghimi, Mattan Erez and
  Shravan Narayan
licence: MIT
interleaved: true
devices:
  pixel8: Google Pixel 8 (Tensor G3), Android 14
  ampereone: AmpereOne A192-32X, Fedora 42, Linux 6.14
caveats:
- 'The Pixel 8 has two series, which must not be pooled: the baselines of series-10 are much slower
  than those of series-5, perhaps from a lower clock.'
- The paper's Pixel figures are series-5 cut to two decimals, although it describes ten iterations.
  That series names no device; the match is the ground for its label.
- Only one sandbox's linear memory is tagged, once. This measures tag checks, not tagging or denser
  packing. The SYNC label is from the caption of Figure 20.
- 'The big core is noisy: runs of one kernel differ by more than a factor of two.'
- Each source file, rebuilt from the transcription, has the original's length. That catches a lost
  digit and not a wrong one.
- The authors' final artifact (doi:10.5281/zenodo.17953065) may hold later runs than these.
files:
- mte-polybench/data_5.txt
- mte-polybench/polybench_a1_host.csv
- mte-polybench/polybench_p8.csv
