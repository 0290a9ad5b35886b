/* Turning MTE on, and reading and writing tags. All of it is safe to call without MTE. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* A trace's replay builds the allocator for other designs too. */
#ifndef GRANULE_BYTES
#define GRANULE_BYTES 16
#define TAG_BITS 4
#endif
enum { MTE_GRANULE = GRANULE_BYTES, MTE_TAG_SHIFT = 56, MTE_TAGS = 1 << TAG_BITS };

/* PROT_MTE, which older headers lack. */
enum { MTE_TAGGED_PAGES = 0x20 };

/* MODE_UNCHECKED has tagged pages and no checks, which parts the cost of storing tags from that of
 * checking them. */
typedef enum { MODE_OFF, MODE_UNCHECKED, MODE_SYNC, MODE_ASYNC, MODE_ASYMM } mte_mode;

bool mte_present(void);
bool mte_parse_mode(const char *name, mte_mode *mode);

/* Sets the mode of this thread, which later threads inherit. ASYMM can only be asked for: the
 * CPU's mte_tcf_preferred decides. */
bool mte_enter(mte_mode mode);

/* What PR_GET_TAGGED_ADDR_CTRL gives, or 0 where there is no such thing. */
long mte_control(void);

/* Zeroed anonymous pages, with PROT_MTE if `tagged`; NULL on failure. */
void *mte_map(size_t bytes, bool tagged);

/* Gives whole granules this tag, and returns the pointer that matches them. Needs MTE. */
void *mte_tag(void *start, size_t bytes, unsigned tag);

/* The tag of the granule at `address`: 0 without MTE, or on a page without PROT_MTE. */
unsigned mte_memory_tag(const void *address);

static inline unsigned mte_pointer_tag(const void *pointer) {
    return ((uintptr_t)pointer >> MTE_TAG_SHIFT) % MTE_TAGS;
}

static inline void *mte_with_tag(const void *pointer, unsigned tag) {
    const uintptr_t mask = (uintptr_t)(MTE_TAGS - 1) << MTE_TAG_SHIFT;
    return (void *)(((uintptr_t)pointer & ~mask) | ((uintptr_t)tag << MTE_TAG_SHIFT));
}
