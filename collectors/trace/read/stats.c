/* mte-trace-stats: sums up the chunks on standard input, as one JSON object. */
#include "live.h"
#include "stream.h"

#include <inttypes.h>
#include <stdio.h>

/* A block's word holds its size, and how many requests its process had made before it. A larger
 * size is in a second map. Bucket k of a histogram is for more than 2^(k-1), up to 2^k. */
enum { BATCH = 512, SIZE_BITS = 20, BUCKETS = 65 };
#define SIZE_ELSEWHERE ((UINT64_C(1) << SIZE_BITS) - 1)

// clang-format off
#define TOTALS(X)                                                                                  \
    X(events) X(processes) X(threads) X(allocations) X(frees) X(reallocations)                     \
    X(moving_reallocations) X(failures) X(unknown_frees) X(bytes_requested) X(peak_live_bytes)     \
    X(peak_live_blocks) X(never_freed) X(padding_to_16) X(padding_to_64) X(large_bytes)            \
    X(large_resident_bytes) X(mappings) X(mapped_bytes) X(large_mapped_bytes)                      \
    X(large_mapped_resident_bytes)
// clang-format on

#define FIELD(name) uint64_t name;
static struct { TOTALS(FIELD) } total;

static uint64_t sizes[BUCKETS], bytes_by_size[BUCKETS], reuses[BUCKETS];
static uint64_t lifetimes[BUCKETS][BUCKETS]; /* By size, then by lifetime. */

static live_map blocks, large_sizes;
static uint64_t now, live_bytes, live_blocks;

static inline unsigned bucket(uint64_t amount) {
    return amount > 1 ? 64U - (unsigned)__builtin_clzll(amount - 1) : 0;
}

static inline void raise_to(uint64_t *peak, uint64_t value) {
    *peak = value > *peak ? value : *peak;
}

/* Leaves the time in the word, from which a reuse of the address is measured. */
static inline void end_life(uint64_t *word, uint64_t address) {
    uint64_t bytes = *word & SIZE_ELSEWHERE;
    if (bytes == SIZE_ELSEWHERE) {
        uint64_t *size = word_at(&large_sizes, address);
        bytes = *size & ~LIVE;
        *size = 0;
    }
    lifetimes[bucket(bytes)][bucket(now - ((*word & ~LIVE) >> SIZE_BITS))]++;
    live_bytes -= bytes;
    live_blocks--;
    *word = now;
}

static inline void start_life(uint64_t address, uint64_t bytes, bool is_new_place) {
    uint64_t *word = word_at(&blocks, address);
    if (*word & LIVE) { /* A kill lost its free. */
        end_life(word, address);
    }
    if (*word && is_new_place) {
        reuses[bucket(now + 1 - *word)]++;
    }
    *word = LIVE | now++ << SIZE_BITS | (bytes < SIZE_ELSEWHERE ? bytes : SIZE_ELSEWHERE);
    if (bytes >= SIZE_ELSEWHERE) {
        *word_at(&large_sizes, address) = LIVE | bytes;
    }
    sizes[bucket(bytes)]++;
    bytes_by_size[bucket(bytes)] += bytes;
    total.padding_to_16 += (0 - bytes) % 16;
    total.padding_to_64 += (0 - bytes) % 64;
    raise_to(&total.peak_live_bytes, live_bytes += bytes);
    raise_to(&total.peak_live_blocks, ++live_blocks);
}

/* False for a block that the process never got: a forked child frees its parent's. */
static inline bool release(uint64_t address) {
    uint64_t *word = word_at(&blocks, address);
    const bool known = *word & LIVE;
    if (known) {
        end_life(word, address);
    }
    return known;
}

static void count_rare(const event *each) {
    if (each->what == OP_RESIZING) {
        move_word(&large_sizes, each->old, each->address, 0);
        move_word(&blocks, each->old, each->address, now);
        total.events--; /* It is half of one. */
    } else if (each->what == OP_RESIZED) {
        total.reallocations++;
        total.moving_reallocations += each->detail != 0;
        release(each->old);
        start_life(each->address, each->bytes, each->detail);
    } else if (each->what == OP_MAP) {
        total.mappings++;
        total.mapped_bytes += each->detail ? each->bytes : 0;
    } else if (each->what == OP_BLOCK_RESIDENT) {
        total.large_bytes += each->bytes;
        total.large_resident_bytes += each->detail;
    } else if (each->what == OP_MAPPING_RESIDENT) {
        total.large_mapped_bytes += each->bytes;
        total.large_mapped_resident_bytes += each->detail;
    }
    total.failures += each->what == OP_FAILED;
}

static void count_process(uint32_t process) {
    event batch[BATCH];
    uint64_t threads = 0;
    now = live_bytes = live_blocks = 0;
    for (size_t count; (count = read_events(process, batch, BATCH)); total.events += count) {
        for (const event *each = batch; each < batch + count; each++) {
            raise_to(&threads, each->thread);
            if (each->what == OP_ALLOCATE) {
                total.allocations++;
                start_life(each->address, each->bytes, true);
            } else if (each->what == OP_FREE) {
                total.frees++;
                total.unknown_frees += !release(each->address);
            } else {
                count_rare(each);
            }
        }
    }
    total.processes++;
    total.threads += threads;
    total.never_freed += live_blocks;
    empty_map(&blocks);
    empty_map(&large_sizes);
}

static void print_list(const char *before, const uint64_t *counts) {
    fputs(before, stdout);
    for (size_t each = 0; each < BUCKETS; each++) {
        printf("%s%" PRIu64, each ? "," : "[", counts[each]);
    }
    putchar(']');
}

int main(void) {
    for (open_stream(); stream->has_ahead;) {
        count_process(stream->ahead.process);
    }
    for (size_t each = 0; each < BUCKETS; each++) {
        total.bytes_requested += bytes_by_size[each];
    }
    printf("{\"cut\":%d,\"damaged\":%d", stream->cut, stream->damaged);
#define PRINT(name) printf(",\"" #name "\":%" PRIu64, total.name);
    TOTALS(PRINT)
    print_list(",\"sizes\":", sizes);
    print_list(",\"bytes_by_size\":", bytes_by_size);
    print_list(",\"reuses\":", reuses);
    for (size_t each = 0; each < BUCKETS; each++) {
        print_list(each ? "," : ",\"lifetimes\":[", lifetimes[each]);
    }
    return puts("]}") < 0;
}
