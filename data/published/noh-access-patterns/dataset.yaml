format: 1
title: Read after read, write after write, and read after write
evidence: published
source: 'Review artifact of Noh et al., "ARM MTE Performance in Practice": GitHub anonymous-user1112/anon-mte-artifact,
  commit 898d4f3. Model-transcribed from its result files.'
credit: Taehyun Noh, Yingchen Wang, Tal Garfinkel, Mahesh Madhav, Daniel Moghimi, Mattan Erez and
  Shravan Narayan
licence: MIT
interleaved: false
devices:
  pixel8: Google Pixel 8 (Tensor G3), Android 14
  pixel9: Google Pixel 9 (Tensor G4), Android 15
  ampereone: AmpereOne A192-32X, Fedora 42, Linux 6.14
caveats:
- Each cell is the first five of twenty rounds in one process. Its interval shows only the spread
  within that process.
- Times are ticks of the system counter, not CPU cycles, and its rate was not logged. Compare ticks
  within one device only.
- Variants ending in +dmb add a store barrier after each store. They exist only with MTE on, and are
  divided by off without a barrier.
- WAW writes each word once, in random order, so it has no dependence between writes. The program
  was built with -O0.
- Devices are labelled by the artifact's folder names. CPU 8, which only the Pixel 8 has, supports
  those labels.
- The logs have no checksums, so a slip in a trailing digit of the transcription would go unnoticed.
- The authors' final artifact (doi:10.5281/zenodo.17953065) may hold later runs than these.
files:
- mte-root/benchmarks/micro-ampere1/result-micro-a1/micro_1.txt
- mte-root/benchmarks/micro-p8/result-micro-p8/micro_0.txt
- mte-root/benchmarks/micro-p8/result-micro-p8/micro_4.txt
- mte-root/benchmarks/micro-p8/result-micro-p8/micro_8.txt
- mte-root/benchmarks/micro-p9/result-micro-p9/micro_0.txt
- mte-root/benchmarks/micro-p9/result-micro-p9/micro_4.txt
- mte-root/benchmarks/micro-p9/result-micro-p9/micro_7.txt
