/* The malloc family, as glibc's manual describes it. A static program needs every member, or the
 * linker would bring in the C library's allocator beside this one. */
#include "heap.h"
#include "pool.h"

#include <errno.h>
#include <malloc.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define EXPORTED __attribute__((visibility("default")))

EXPORTED void *malloc(size_t bytes) {
    return allocate(bytes, MTE_GRANULE, false);
}

EXPORTED void free(void *block) {
    if (block) {
        release(block);
    }
}

EXPORTED void free_sized(void *block, size_t bytes) {
    (void)bytes;
    free(block);
}

EXPORTED void free_aligned_sized(void *block, size_t alignment, size_t bytes) {
    (void)alignment;
    free_sized(block, bytes);
}

/* An overflow gives a size that no allocation can have. */
static size_t product(size_t count, size_t each) {
    size_t bytes = 0;
    return __builtin_mul_overflow(count, each, &bytes) ? SIZE_MAX : bytes;
}

EXPORTED void *calloc(size_t count, size_t each) {
    return allocate(product(count, each), MTE_GRANULE, true);
}

EXPORTED void *realloc(void *block, size_t bytes) {
    if (!block) {
        return allocate(bytes, MTE_GRANULE, false);
    }
    if (!bytes) {
        release(block);
        return NULL;
    }
    const size_t room = usable_bytes(block);
    if (still_fits(room, bytes)) {
        return block;
    }
    void *moved = allocate(bytes, MTE_GRANULE, false);
    if (moved) {
        memcpy(moved, block, bytes < room ? bytes : room);
        release(block);
    }
    return moved;
}

EXPORTED void *reallocarray(void *block, size_t count, size_t each) {
    return realloc(block, product(count, each));
}

EXPORTED void *memalign(size_t alignment, size_t bytes) {
    return allocate(bytes, raised_alignment(alignment), false);
}

EXPORTED void *aligned_alloc(size_t alignment, size_t bytes) {
    if (__builtin_popcountll(alignment) != 1) {
        errno = EINVAL;
        return NULL;
    }
    return memalign(alignment, bytes);
}

EXPORTED int posix_memalign(void **into, size_t alignment, size_t bytes) {
    if (__builtin_popcountll(alignment) != 1 || alignment < sizeof(void *)) {
        return EINVAL;
    }
    void *block = memalign(alignment, bytes);
    if (!block) {
        return ENOMEM;
    }
    *into = block;
    return 0;
}

EXPORTED void *valloc(size_t bytes) {
    return memalign((size_t)getpagesize(), bytes);
}

EXPORTED void *pvalloc(size_t bytes) {
    const size_t page = (size_t)getpagesize();
    return valloc(product(bytes / page + (bytes % page != 0), page));
}

EXPORTED size_t malloc_usable_size(void *block) {
    return block ? usable_bytes(block) : 0;
}

EXPORTED int malloc_trim(size_t kept) {
    (void)kept;
    return purge_idle();
}

/* None of glibc's settings means anything here, and 0 says so. */
EXPORTED int mallopt(int setting, int value) {
    (void)setting;
    (void)value;
    return 0;
}

/* These count whole spans. */
#if defined(__GLIBC__) && __GLIBC_MINOR__ >= 33
EXPORTED struct mallinfo2 mallinfo2(void) {
    const pool_usage now = current_usage();
    return (struct mallinfo2){
        .arena = now.resident_bytes,
        .uordblks = now.resident_bytes - now.idle_bytes,
        .fordblks = now.idle_bytes,
    };
}
#endif

EXPORTED struct mallinfo mallinfo(void) {
    const pool_usage now = current_usage();
    return (struct mallinfo){
        .arena = (int)now.resident_bytes,
        .uordblks = (int)(now.resident_bytes - now.idle_bytes),
        .fordblks = (int)now.idle_bytes,
    };
}

EXPORTED void malloc_stats(void) {
    const pool_usage now = current_usage();
    fprintf(stderr, "system bytes = %zu\nin use bytes = %zu\n", now.resident_bytes,
            now.resident_bytes - now.idle_bytes);
}

EXPORTED int malloc_info(int options, FILE *file) {
    if (options) {
        errno = EINVAL;
        return -1;
    }
    fprintf(file, "<malloc version=\"1\">\n<system type=\"current\" size=\"%zu\"/>\n</malloc>\n",
            current_usage().resident_bytes);
    return 0;
}
