/* Allocating and freeing a block, with the tags that the policy gives it. */
#pragma once

#include "classes.h"
#include "mte.h"

/* `alignment` is a power of two. NULL, with errno set, if there is no memory. */
void *allocate(size_t bytes, size_t alignment, bool zeroed);

/* These two abort unless `block` is live, and has its slot's tag. */
void release(void *block);
size_t usable_bytes(void *block);

void start_heap(void);

/* Whether a block with this much room stays where it is when resized. */
static inline bool still_fits(size_t room, size_t bytes) {
    return bytes <= room && bytes + MTE_GRANULE > room / 2;
}

/* glibc raises an odd alignment to a power of two. */
static inline size_t raised_alignment(size_t alignment) {
    size_t power = MTE_GRANULE;
    while (power < alignment && power < LARGEST_BLOCK) {
        power *= 2;
    }
    return power;
}
