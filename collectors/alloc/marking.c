#include "marking.h"

#include "walk.h"

/* What DC GVA tags at once. The analog takes the usual size. */
static size_t block_bytes = USUAL_BLOCK;

INLINE void ordinary_store(char *at) {
    *(volatile uint64_t *)at = 0;
}

void mark_with_stores(char *start, size_t bytes) {
    walk(start, bytes, block_bytes, ordinary_store, ordinary_store, ordinary_store);
}

#ifdef __aarch64__

enum { BLOCK_SIZE_BITS = 15, BLOCKS_PROHIBITED = 16 };

#define TAG_STORE(name, instruction)                                                               \
    INLINE void name(char *at) {                                                                   \
        __asm__ volatile(".arch armv8.5-a+memtag\n" instruction : : "r"(at) : "memory");           \
    }
TAG_STORE(stg, "stg %0, [%0]")
TAG_STORE(st2g, "st2g %0, [%0]")
TAG_STORE(dc_gva, "dc gva, %0")

void mark_with_mte(char *start, size_t bytes) {
    walk(start, bytes, block_bytes, stg, st2g, dc_gva);
}

void prepare_marking(marking way) {
    if (way == MARK_MTE) {
        uint64_t id = 0;
        __asm__("mrs %0, dczid_el0" : "=r"(id));
        block_bytes = id & BLOCKS_PROHIBITED ? SIZE_MAX : (size_t)4 << (id & BLOCK_SIZE_BITS);
    }
}

#else

/* No mode that would call it can be entered here. */
void mark_with_mte(char *start, size_t bytes) {
    (void)start;
    (void)bytes;
    __builtin_trap();
}

void prepare_marking(marking way) {
    (void)way;
}

#endif
