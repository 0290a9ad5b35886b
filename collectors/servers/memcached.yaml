packages: [memcached, libmemcached-tools]
programs: [memcached, memcaslap]
defaults: {threads: 1, clients: 16}
# Sets to gets.
mixes: ["1:10", "1:100", "1:5", "1:1", "5:1"]
start: memcached -l "$address" -p $port -U 0 -t $threads -c $((clients + 4 * threads + 1024)) -m 1024
load: |
  sets=$(echo $mix | awk -F: '{ print $1 / ($1 + $2) }')
  printf 'key\n32 32 1\nvalue\n64 64 1\ncmd\n0 %s\n1 %s\n' $sets $(awk "BEGIN { print 1 - $sets }") >mix
  memcaslap -s "$address:$port" -T $loaders -c $clients -t ${seconds}s -S ${seconds}s -F mix -v 0.01
errors: 'verify_failed: [1-9].*|(CLIENT|SERVER)_ERROR.*'
report: memcaslap
