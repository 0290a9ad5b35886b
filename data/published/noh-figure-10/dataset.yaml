format: 1
title: 'Figure 10 of Noh et al.: access patterns, as printed'
evidence: published
source: Figure 10 of Noh et al., "ARM MTE Performance in Practice (Extended Version)". Extracted from
  the text by script.
credit: Taehyun Noh, Yingchen Wang, Tal Garfinkel, Mahesh Madhav, Daniel Moghimi, Mattan Erez and
  Shravan Narayan
licence: Figures quoted from the paper, which keeps its own copyright
printed_in: noh
caveats:
- Devices are labelled as printed. Compare them with noh-access-patterns before relying on a label.
