format: 1
title: Tracing OpenSSL's RSA signature buffer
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
- The scripts appear to leave OpenSSL on its default clock, user CPU time. Time in the kernel for
  faults, signals and mprotect is then left out, and the tracers' cost is understated. The paper
  does not name the clock.
- A value covers 1,000 signs or 10,000 verifies. The traced buffer has an eighth as many bytes as
  the key has bits.
- Cells have five runs, except the Pixel 8's page tracer on sign, which has ten.
- Each source file, rebuilt from the transcription, has the original's length. That catches a lost
  digit and not a wrong one.
- The authors' final artifact (doi:10.5281/zenodo.17953065) may hold later runs than these.
files:
- mtetrap/openssl-results/data_a1.csv
- mtetrap/openssl-results/data_p8_2.csv
