format: 1
title: The SPEC CPU experiments of Noh et al.
# They linked glibc 2.36 statically and built with Clang 18, which MTE_CC_AARCH64 can name.
# For the analogs of their section 6.1, add --variants hakc,sfitag,sync --into noh-analogs.
rounds: 3
variants: [off, control, sync]
where_supported: [async, asymm]
timeout: 21600
experiments:
  # Figure 2. A suite whose tree is not named is left out.
  - experiment: spec2006
    options: {flags: -O2}
  # On AmpereOne only, for a phone has too little memory. They also passed -mcpu=ampere1a -flto.
  - experiment: spec2017
    workloads: [intspeed, intrate]
    options: {flags: -O2}
  # Sections 4.2 and 4.4.4: the input that slows most.
  - experiment: spec2017
    workloads: [502.gcc_r]
    params: {input: [5]}
    options: {flags: -O2}
