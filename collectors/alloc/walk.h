/* Which instructions tag a range. MTE, its analog and a trace's replay all share this walk. */
#pragma once

#include "mte.h"

enum { PAIR = 2 * MTE_GRANULE, FEWEST_BLOCKS = 4, USUAL_BLOCK = 64 };

typedef void tag_store(char *at);

#define INLINE __attribute__((always_inline)) static inline

INLINE void by_pairs(char *at, const char *end, tag_store *one, tag_store *pair) {
    for (; at + PAIR <= end; at += PAIR) {
        pair(at);
    }
    if (at < end) {
        one(at);
    }
}

/* `step` is what `block` tags at once. */
INLINE void walk(char *at, size_t bytes, size_t step, tag_store *one, tag_store *pair,
                 tag_store *block) {
    const char *end = at + bytes;
    if (bytes / FEWEST_BLOCKS >= step) {
        char *boundary = at + (-(uintptr_t)at & (step - 1));
        by_pairs(at, boundary, one, pair);
        for (at = boundary; at + step <= end; at += step) {
            block(at);
        }
    }
    by_pairs(at, end, one, pair);
}
