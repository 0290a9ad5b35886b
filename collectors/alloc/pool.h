/* The free slots of all threads, behind one lock. */
#pragma once

#include "spans.h"

typedef struct {
    char *start; /* Without its tag. */
    slot_state *state;
} slot;

void prepare_pool(void);

/* It may allocate. */
void guard_forks(void);

/* Up to `most` slots, at rising addresses. None if there is no memory. */
size_t borrow_slots(unsigned size_class, size_t alignment, slot *into, size_t most);
void return_slots(const slot *slots, size_t count);

/* The slot is never lent again. */
void retire_slot(span *holder);

/* Gives back the pages of every empty span, and says whether there were any. */
bool purge_idle(void);

typedef struct {
    size_t resident_bytes, idle_bytes;
} pool_usage;

pool_usage current_usage(void);

void lock_pool(void);
void unlock_pool(void);
