format: 1
title: The open suite
rounds: 10
variants: [off, control, hakc]
where_supported: [sfitag, async, asymm, sync]
experiments:
  - experiment: open_suite
