format: 1
title: Tagging a buffer, against copying it
evidence: published
source: 'Review artifact of Noh et al., "ARM MTE Performance in Practice": GitHub anonymous-user1112/anon-mte-artifact,
  commit 898d4f3. Model-transcribed from its result files.'
credit: Taehyun Noh, Yingchen Wang, Tal Garfinkel, Mahesh Madhav, Daniel Moghimi, Mattan Erez and
  Shravan Narayan
licence: MIT
interleaved: false
devices:
  pixel8: Google Pixel 8 (Tensor G3), Android 14
  ampereone: AmpereOne A192-32X, Fedora 42, Linux 6.14
baselines:
  stg: memcpy
  st2g: memcpy
  dc_gva: memcpy
  scudo: memcpy
  glibc: memcpy
caveats:
- Each cell is one timing of ten million calls on one page, so this is a test within the L1 cache.
- Times are ticks of the system counter, not CPU cycles, and its rate was not logged. Compare ticks
  within one device only.
- The paper's Figure 9 draws condition O2. Its text describes 1,000 calls with a flush on each, which
  these runs are not.
- In condition O2-flush the flush is timed and memcpy is not flushed, so its ratios do not compare
  like with like.
- At -O0 the plain loops are unoptimised C, while memcpy and the two library routines stay optimised.
- ST2G at 16 bytes, and DC GVA and glibc's routine at 16 and 32 bytes, tag more than the buffer.
- The check mode was left to the kernel. The Pixel 8 is inferred from the figure's caption.
- The logs have no checksums, so a slip in a trailing digit of the transcription would go unnoticed.
- The authors' final artifact (doi:10.5281/zenodo.17953065) may hold later runs than these.
files:
- mte-performance/memcpy/data.txt
- mte-root/benchmarks/tag-copy/ampere_result.txt
