packages: [redis-server, redis-tools]
programs: [redis-server, redis-cli, redis-benchmark]
defaults: {clients: 16}
mixes: [get, set]
# Debian's Redis has jemalloc, which sets no tags. The C library's malloc takes its place.
preload: libc.so.6
start: redis-server --bind "$address" --port $port --protected-mode no --save '' --appendonly no
ready: redis-cli -h "$address" -p $port ping | grep PONG
# It counts requests and not time. The first pass fills the keys.
load: |
  bench() { redis-benchmark -h "$address" -p $port -c $clients -r 20000 -d 64 --csv "$@"; }
  bench -t set -P 16 -n $((seconds * 20000)) >/dev/null
  bench -t $mix -n $((seconds * 50000))
errors: 'crashed by signal.*'
report: redis-benchmark
