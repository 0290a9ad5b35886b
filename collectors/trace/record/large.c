#include "large.h"

#include <errno.h>
#include <sys/mman.h>
#include <unistd.h>

/* What does not fit goes unmeasured. */
enum { BUCKETS = 1 << BUCKET_BITS, WAYS = 8, MOST_MAPPINGS = 8192, PAGES_AT_ONCE = 512 };
enum { MOST_SMALL_MAPPINGS = 256 };
enum { EMPTY, TAKEN };

typedef struct {
    _Atomic uintptr_t address;
    _Atomic size_t bytes;
} region;

_Atomic uint8_t bucket_counts[BUCKETS];
static region blocks[BUCKETS][WAYS], mappings[MOST_MAPPINGS];
static _Atomic size_t mappings_used;

static bool fill(region *slot, uintptr_t address, size_t bytes) {
    uintptr_t seen = slot->address;
    if (seen != EMPTY || !atomic_compare_exchange_strong(&slot->address, &seen, TAKEN)) {
        return false;
    }
    slot->bytes = bytes;
    slot->address = address;
    return true;
}

/* Its size, or 0 if the slot does not hold this address. */
static size_t take(region *slot, uintptr_t address) {
    if (address <= TAKEN || slot->address != address ||
        !atomic_compare_exchange_strong(&slot->address, &address, TAKEN)) {
        return 0;
    }
    const size_t bytes = slot->bytes;
    slot->address = EMPTY;
    return bytes;
}

static void measure(operation what, uintptr_t address, size_t bytes) {
    const int error = errno;
    const size_t page = (size_t)getpagesize(), piece = PAGES_AT_ONCE * page;
    const uintptr_t end = address + bytes;
    size_t resident = 0;
    for (uintptr_t from = address / page * page; from < end; from += piece) {
        unsigned char present[PAGES_AT_ONCE] = {0};
        mincore((void *)from, end - from < piece ? end - from : piece, present);
        for (size_t each = 0; each < PAGES_AT_ONCE; each++) {
            const uintptr_t start = from + each * page, stop = start + page;
            if (present[each] & 1) {
                resident += (stop < end ? stop : end) - (start > address ? start : address);
            }
        }
    }
    note(what, address, bytes, resident);
    errno = error;
}

void watch_block(uintptr_t address, size_t bytes) {
    const size_t bucket = bucket_of(address);
    for (size_t way = 0; way < WAYS; way++) {
        if (fill(&blocks[bucket][way], address, bytes)) {
            bucket_counts[bucket]++;
            return;
        }
    }
}

void measure_block(uintptr_t address) {
    const size_t bucket = bucket_of(address);
    for (size_t way = 0; way < WAYS; way++) {
        const size_t bytes = take(&blocks[bucket][way], address);
        if (bytes) {
            bucket_counts[bucket]--;
            measure(OP_BLOCK_RESIDENT, address, bytes);
        }
    }
}

void watch_mapping(uintptr_t address, size_t bytes) {
    /* A small one is kept only so that it is known if it grows, and must leave room for others. */
    const size_t most = bytes < LARGE_BYTES ? MOST_SMALL_MAPPINGS : MOST_MAPPINGS;
    for (size_t each = 0; bytes && each < most; each++) {
        if (fill(&mappings[each], address, bytes)) {
            size_t used = mappings_used;
            while (used <= each && !atomic_compare_exchange_weak(&mappings_used, &used, each + 1)) {
            }
            return;
        }
    }
}

bool measure_mappings(uintptr_t address, size_t bytes) {
    const size_t page = (size_t)getpagesize();
    const uintptr_t end = (address + bytes + page - 1) / page * page;
    bool any = false;
    for (size_t each = 0; each < mappings_used; each++) {
        const uintptr_t start = mappings[each].address;
        const bool overlaps = start < end && start + mappings[each].bytes > address;
        const uintptr_t stop = start + (overlaps ? take(&mappings[each], start) : 0);
        if (stop > start) {
            const uintptr_t from = start > address ? start : address, to = stop < end ? stop : end;
            if (stop - start >= LARGE_BYTES) {
                measure(OP_MAPPING_RESIDENT, from, to - from);
            }
            watch_mapping(start, from - start);
            watch_mapping(to, stop - to);
            any = true;
        }
    }
    return any;
}

void measure_all_large(void) {
    for (size_t bucket = 0; bucket < BUCKETS; bucket++) {
        for (size_t way = 0; bucket_counts[bucket] && way < WAYS; way++) {
            measure_block(blocks[bucket][way].address);
        }
    }
    measure_mappings(0, SIZE_MAX / 2);
}

void forget_large(void) {
    for (size_t bucket = 0; bucket < BUCKETS; bucket++) {
        for (size_t way = 0; bucket_counts[bucket] && way < WAYS; way++) {
            blocks[bucket][way].address = EMPTY;
        }
        bucket_counts[bucket] = 0;
    }
    for (; mappings_used; mappings_used--) {
        mappings[mappings_used - 1].address = EMPTY;
    }
}
