/* The hooks on a program's own mappings. The C library and the allocator make theirs unseen. */
#include "large.h"
#include "next.h"

#include <stdarg.h>

static void *mapped(void *start, size_t bytes, bool is_memory) {
    if (start != MAP_FAILED) {
        note(OP_MAP, untagged(start), bytes, is_memory);
        watch_mapping(untagged(start), is_memory ? bytes : 0);
    }
    leave();
    return start;
}

EXPORTED void *HOOK(mmap)(void *address, size_t bytes, int protection, int flags, int file,
                          off_t offset) {
    const bool traced = enter();
    if (traced && flags & MAP_FIXED) {
        measure_mappings(untagged(address), bytes);
    }
    void *start = NEXT(mmap)(address, bytes, protection, flags, file, offset);
    return traced ? mapped(start, bytes, flags & MAP_ANONYMOUS && protection & PROT_WRITE) : start;
}

EXPORTED void *HOOK(mmap64)(void *address, size_t bytes, int protection, int flags, int file,
                            off64_t offset) {
    return HOOK(mmap)(address, bytes, protection, flags, file, offset);
}

EXPORTED int HOOK(munmap)(void *address, size_t bytes) {
    if (enter()) {
        measure_mappings(untagged(address), bytes);
        note(OP_UNMAP, untagged(address), bytes, 0);
        leave();
    }
    return NEXT(munmap)(address, bytes);
}

/* It counts as one mapping's end and another's start. */
EXPORTED void *HOOK(mremap)(void *address, size_t bytes, size_t wanted, int flags, ...) {
    va_list rest;
    va_start(rest, flags);
    void *place = flags & MREMAP_FIXED ? va_arg(rest, void *) : NULL;
    va_end(rest);
    const bool traced = enter(), is_memory = traced && measure_mappings(untagged(address), bytes);
    void *start = NEXT(mremap)(address, bytes, wanted, flags, place);
    if (traced && start != MAP_FAILED) {
        note(OP_UNMAP, untagged(address), bytes, 0);
    }
    return traced ? mapped(start, wanted, is_memory) : start;
}
