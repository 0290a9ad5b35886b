format: 1
title: 'Figure 2 of Noh et al.: SPEC CPU slowdowns, as printed'
evidence: published
source: Figure 2 of Noh et al., "ARM MTE Performance in Practice (Extended Version)". Extracted from
  the text by script.
credit: Taehyun Noh, Yingchen Wang, Tal Garfinkel, Mahesh Madhav, Daniel Moghimi, Mattan Erez and
  Shravan Narayan
licence: Figures quoted from the paper, which keeps its own copyright
printed_in: noh
devices:
  pixel8: Google Pixel 8 (Tensor G3), Android 14
  ampereone: AmpereOne A192-32X, Fedora 42, Linux 6.14
  apple-m5: MacBook Pro with Apple M5, macOS 26.2, a modified mimalloc; neither core nor frequency
    pinned
caveats:
- Printed ratios, to two decimals and with no interval. They are the authors' reading of their runs,
  not further evidence.
- The SPEC 2017 columns were out of line in our plain-text copy of the paper, and were realigned
  against the AmpereOne runs.
- No runs of the Apple M5 were found, and the paper calls its analysis preliminary.
