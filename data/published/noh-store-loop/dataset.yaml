format: 1
title: One store in a tight loop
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
- Times are ticks of the system counter, not CPU cycles, and its rate was not logged. Compare ticks
  within one device only.
- Each cell is one timing. The loop is assembly, so conditions O0 and O3 run the same code and serve
  as a check on each other.
- No file names the device, and one names no core. Pixel 8 and its perf core are inferred from the
  rate of the adds.
- The runs with a store barrier that the paper reports are not in the artifact.
- The logs have no checksums, so a slip in a trailing digit of the transcription would go unnoticed.
- The authors' final artifact (doi:10.5281/zenodo.17953065) may hold later runs than these.
files:
- mte-performance/store/store_add_single_result.txt
- mte-performance/store/store_result_big.txt
- mte-performance/store/store_result_little.txt
