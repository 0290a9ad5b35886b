packages: [redis-server, redis-tools]
programs: [redis-server, redis-cli, redis-benchmark]
defaults: {clients: 16}
mixes: [get, set]
# Debian's Redis has jemalloc, which sets no tags. The C library's malloc takes its place.
preload: libc.so.6
start: redis-server --bind "$address" --port $port --protected-mode no --save '' --appendonly no
ready: redis-cli -h "$address" -p $port ping | grep PONG
# It counts requests and not time. Every key that it asks for is set first.
load: |
  seq 0 19999 | awk '{ printf "SET key:%012d %064d\r\n", $1, 0 }' |
    redis-cli -h "$address" -p $port --pipe >/dev/null
  redis-benchmark -h "$address" -p $port -c $clients -r 20000 -d 64 --csv -t $mix -n $((seconds * 50000))
  redis-cli -h "$address" -p $port info stats | grep keyspace_misses
errors: 'crashed by signal.*|keyspace_misses:[1-9]\d*'
report: redis-benchmark
