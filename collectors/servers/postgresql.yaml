packages: [postgresql]
programs: [initdb, postgres, pg_isready, pgbench]
folders: /usr/lib/postgresql/*/bin
defaults: {threads: 1, clients: 8, scale: 1}
mixes: [read-only, read-write]
prepare: |
  initdb -D data -U bench -A trust --no-sync
  [ "$address" = 127.0.0.1 ] || echo 'host all bench samenet trust' >>data/pg_hba.conf
# With no other shared memory, a killed server leaves only the segment that `tidy` removes.
start: >-
  postgres -D data -h "$address" -p $port -k '' -N $((clients + 10))
  -B $((scale < 400 ? 128 + 20 * scale : 8192))MB -c dynamic_shared_memory_type=mmap
ready: pg_isready -h "$address" -p $port -U bench
load: |
  bench() { pgbench -h "$address" -p $port -U bench "$@" postgres; }
  bench -i -q -s $scale
  bench -n -M prepared -c $clients -j $loaders -T $seconds $([ $mix = read-write ] || echo -S) \
    --log --sampling-rate $(awk "BEGIN { print ($seconds > 10 ? 10 / $seconds : 1) }")
  cut -d ' ' -f 3 pgbench_log.* | sort -n |
    awk '{ all[NR] = $1 } END { print "99th percentile:", all[int((99 * NR + 99) / 100)], "us" }'
stop: INT
tidy: ipcrm -m "$(awk 'NR == 7 { print $2 }' data/postmaster.pid)"
errors: 'terminated by signal.*|failed transactions: [1-9].*'
report: pgbench
