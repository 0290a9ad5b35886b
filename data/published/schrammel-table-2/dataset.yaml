format: 1
title: 'Table 2 of Schrammel et al.: IntegriTag''s peak memory, as printed'
evidence: published
source: Table 2 of Schrammel et al., "Memory Tagging using Cryptographic Integrity on Commodity x86
  CPUs". Extracted from the text by script.
credit: David Schrammel, Martin Unterguggenberger, Lukas Lamster, Salmin Sultana, Karanvir Grewal,
  Michael LeMay, David M. Durham and Stefan Mangard
licence: Figures quoted from the paper, which keeps its own copyright
printed_in: schrammel
devices:
  intel-tme-mk: A pre-release Intel Sapphire Rapids with Total Memory Encryption Multi-Key and 6-bit
    key identifiers
caveats:
- IntegriTag tags 64-byte lines by memory encryption on x86. These are not measurements of MTE.
- Ratios of peak physical memory against the unmodified allocator. Page tables for the aliases are
  not included.
