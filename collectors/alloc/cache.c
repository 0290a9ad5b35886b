#include "cache.h"

#include <errno.h>
#include <pthread.h>
#include <string.h>
#include <sys/mman.h>

enum { CACHED_BYTES = 32 << 10, FEWEST_CACHED = 2 };
#define STACKS_BYTES (SHARED_CLASSES * sizeof(slot_stack))

_Thread_local thread_cache own_cache;

static pthread_key_t thread_end;
static uint64_t thread_seeds;

void end_cache(void *stacks) {
    own_cache.stacks = NULL;
    for (slot_stack *each = stacks; each < (slot_stack *)stacks + SHARED_CLASSES; each++) {
        if (each->count) {
            return_slots(each->slots, each->count);
        }
    }
    munmap(stacks, STACKS_BYTES);
}

void prepare_caches(void) {
    pthread_key_create(&thread_end, end_cache);
    thread_seeds = ~settings.seed;
}

/* NULL where this thread must go to the pool each time. */
static slot_stack *own_stack(unsigned size_class) {
    if (!own_cache.started) {
        const int error = errno;
        own_cache.started = true;
        lock_pool();
        own_cache.chance = (uint64_t)draw(&thread_seeds, UINT32_MAX) << 32;
        unlock_pool();
        own_cache.stacks = mte_map(STACKS_BYTES, false);
        pthread_setspecific(thread_end, own_cache.stacks);
        errno = error;
    }
    if (!own_cache.stacks || size_class >= SHARED_CLASSES) {
        return NULL;
    }
    slot_stack *stack = &own_cache.stacks[size_class];
    if (!stack->limit) {
        const size_t fitting = FEWEST_CACHED + CACHED_BYTES / shapes[size_class].stride;
        stack->limit = fitting < MOST_CACHED ? fitting : MOST_CACHED;
    }
    return stack;
}

slot refill_and_take(unsigned size_class, size_t alignment) {
    slot_stack *stack = own_stack(size_class);
    slot borrowed[MOST_CACHED];
    size_t count = borrow_slots(size_class, alignment, borrowed, stack ? stack->limit / 2 : 1);
    if (!count) {
        return (slot){NULL, NULL};
    }
    while (stack && --count) {
        stack->slots[stack->count++] = borrowed[count];
    }
    return borrowed[0];
}

void drain_and_keep(unsigned size_class, slot freed) {
    slot_stack *stack = own_stack(size_class);
    if (!stack) {
        return_slots(&freed, 1);
        return;
    }
    if (stack->count == stack->limit) {
        const size_t oldest = stack->count / 2;
        return_slots(stack->slots, oldest);
        stack->count -= oldest;
        memmove(stack->slots, stack->slots + oldest, stack->count * sizeof freed);
    }
    stack->slots[stack->count++] = freed;
}
