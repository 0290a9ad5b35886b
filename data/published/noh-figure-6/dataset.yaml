format: 1
title: 'Figure 6 of Noh et al.: BufLock, as printed'
evidence: published
source: Figure 6 of Noh et al., "ARM MTE Performance in Practice (Extended Version)". Extracted from
  the text by script.
credit: Taehyun Noh, Yingchen Wang, Tal Garfinkel, Mahesh Madhav, Daniel Moghimi, Mattan Erez and
  Shravan Narayan
licence: Figures quoted from the paper, which keeps its own copyright
printed_in: noh
caveats:
- The printed times are cut to two decimals, so ratios of printed_time are coarse. The printed ratios
  are the metric time.
