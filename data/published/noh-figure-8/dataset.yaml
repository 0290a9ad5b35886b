format: 1
title: 'Figure 8 of Noh et al.: instruction throughput, as printed'
evidence: published
source: Figure 8 of Noh et al., "ARM MTE Performance in Practice (Extended Version)". Extracted from
  the text by script.
credit: Taehyun Noh, Yingchen Wang, Tal Garfinkel, Mahesh Madhav, Daniel Moghimi, Mattan Erez and
  Shravan Narayan
licence: Figures quoted from the paper, which keeps its own copyright
printed_in: noh
baselines:
  tagging: null
caveats:
- Single runs, printed to two decimals. Cycles are estimated from a chain of dependent adds, not counted.
- Every access goes to one address, so nothing misses the cache and stores may merge.
- Here off is a tagged or untagged page with checks off. Tag instructions ran in SYNC mode and have
  no baseline.
- The table has ASYNC rows for AmpereOne, which implements SYNC only.
