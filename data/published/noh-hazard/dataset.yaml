format: 1
title: A linked list of arrays, read at a stride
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
- Strides 4 and 128 are all the data of the paper's Figure 5, with ten processes a cell. Other strides
  are a slice with five; those at length 65,536 were picked for their large ratios, so they are not
  a fair sample of the grid.
- The list lies in allocation order and is walked backwards. It is not random, although the paper
  calls these loads randomised.
- The program was built with -O0, so loop overhead dilutes the ratios at small strides.
- At stride 128, cells under 8 MiB are noisy and their times often fall into two clusters.
- The logs have no checksums, so a slip in a trailing digit of the transcription would go unnoticed.
- The authors' final artifact (doi:10.5281/zenodo.17953065) may hold later runs than these.
files:
- mte-root/benchmarks/heatmap-p8-cpu4/warm_async.txt
- mte-root/benchmarks/heatmap-p8-cpu4/warm_base.txt
