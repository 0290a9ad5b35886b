format: 1
title: The servers of Noh et al.
rounds: 3
variants: [off, control, unused, sync]
timeout: 1800
# Section 4.3: glibc's tagging, and PROT_MTE on each server's own mappings. Cells with more threads
# than the device has CPUs are left out.
experiments:
  # The artifact loads it with memtier, one client a thread, and pipelines 16 requests.
  - {experiment: servers, workloads: memcached, options: &minute {seconds: 60},
     params: {threads: 8, clients: 8, mix: &ratios ["1:100", "1:10", "1:5", "1:1", "5:1"]}}
  - {experiment: servers, workloads: memcached, options: *minute,
     params: {threads: 32, clients: 32, mix: *ratios}}
  - {experiment: servers, workloads: memcached, options: *minute,
     params: {threads: 64, clients: 64, mix: *ratios}}
  - {experiment: servers, workloads: memcached, options: *minute,
     params: {threads: 96, clients: 96, mix: *ratios}}
  - experiment: servers
    workloads: postgresql
    params: {threads: &threads [8, 32, 64, 96], clients: 100, scale: [1, 100], mix: [read-only, read-write]}
    options: {seconds: 120}
  - experiment: servers
    workloads: rocksdb
    params:
      threads: *threads
      scale: 10
      mix: [fillseq, fillrandom, fillsync, readrandom, readwhilewriting, readrandomwriterandom,
            updaterandom, overwrite]
    options: *minute
  # The paper does not say which of its harness's numbers of connections it used.
  - experiment: servers
    workloads: nginx
    params: {threads: *threads, clients: [100, 1000, 4000]}
    options: {seconds: 90}
