format: 1
title: Random loads across buffer sizes, without MTE
evidence: published
source: 'Review artifact of Noh et al., "ARM MTE Performance in Practice": GitHub anonymous-user1112/anon-mte-artifact,
  commit 898d4f3. Model-transcribed from its result files.'
credit: Taehyun Noh, Yingchen Wang, Tal Garfinkel, Mahesh Madhav, Daniel Moghimi, Mattan Erez and
  Shravan Narayan
licence: MIT
devices:
  pixel8: Google Pixel 8 (Tensor G3), Android 14
caveats:
- One timing covers as many single-byte loads as the buffer has bytes. Each cell is the first ten
  of 500 timings in one process.
- Five sizes are too coarse to confirm or refute the size of the last-level cache.
- The loads are independent and their addresses are costly to compute, which blunts any knee.
- The log names CPU 4; the Pixel 8 is inferred from the run script.
- The logs have no checksums, so a slip in a trailing digit of the transcription would go unnoticed.
- The authors' final artifact (doi:10.5281/zenodo.17953065) may hold later runs than these.
files:
- mte-performance/cache-re/data/cpu_4_l3.txt
