/* Each thread's own few slots of each shared class, so that most calls take no lock. */
#pragma once

#include "pool.h"

enum { MOST_CACHED = 63 };

typedef struct {
    size_t count, limit;
    slot slots[MOST_CACHED];
} slot_stack;

typedef struct {
    slot_stack *stacks; /* NULL before the thread's first call, and after its end. */
    uint64_t chance;
    bool started;
} thread_cache;

extern _Thread_local thread_cache own_cache __attribute__((tls_model("initial-exec")));

void prepare_caches(void);

/* At a thread's end, with its `stacks`. */
void end_cache(void *stacks);

/* The slow halves of the two functions below. `start` is NULL if there is no memory. */
slot refill_and_take(unsigned size_class, size_t alignment);
void drain_and_keep(unsigned size_class, slot freed);

static inline slot take_slot(unsigned size_class, size_t alignment) {
    if (size_class < SHARED_CLASSES && own_cache.stacks) {
        slot_stack *stack = &own_cache.stacks[size_class];
        if (stack->count) {
            return stack->slots[--stack->count];
        }
    }
    return refill_and_take(size_class, alignment);
}

static inline void keep_slot(unsigned size_class, slot freed) {
    if (size_class < SHARED_CLASSES && own_cache.stacks) {
        slot_stack *stack = &own_cache.stacks[size_class];
        if (stack->count < stack->limit) {
            stack->slots[stack->count++] = freed;
            return;
        }
    }
    drain_and_keep(size_class, freed);
}
