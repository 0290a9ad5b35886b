packages: [rocksdb-tools]
programs: [db_bench]
# Its scale is in hundreds of thousands of keys.
defaults: {threads: 1, scale: 1}
mixes:
  [readrandom, fillseq, fillrandom, fillsync, readwhilewriting, readrandomwriterandom, updaterandom,
   overwrite]
prepare: |
  case $mix in
    fill*) ;;
    *) db_bench --db=db --benchmarks=fillseq --num=${scale}00000 ;;
  esac
# RocksDB is a library, so what loads it is what is tagged.
start: >-
  db_bench --db=db --benchmarks=$mix --num=${scale}00000 --threads=$threads --duration=$seconds
  --use_existing_db=$([ -d db ] && echo 1 || echo 0) --histogram=1 --seed=$((seed + 1))
errors: '\(0 of [1-9][0-9]* found\)'
report: db_bench
caveat: Debian builds db_bench with assertions, which slow it and so shrink its ratios.
