/* C++'s new and delete, as calls of malloc and free. The usual ones are just that, and the tracer
 * sees them. This is preloaded only beside an allocator with its own, such as jemalloc. */
#include <dlfcn.h>
#include <malloc.h>
#include <stdbool.h>
#include <stdlib.h>

/* Every form takes at most three words, and passing on more than it has does no harm. */
typedef void *operator_function(size_t, size_t, size_t);

/* With no memory, the real one must run: it calls the program's handler, or throws. */
static void *fail(const char *name, size_t bytes, size_t second, size_t third) {
    operator_function *real = dlsym(RTLD_NEXT, name);
    if (!real) {
        abort();
    }
    return real(bytes, second, third);
}

#define NEW(name, is_aligned)                                                                      \
    void *name(size_t bytes, size_t second, size_t third) {                                        \
        const size_t some = bytes ? bytes : 1;                                                     \
        void *block = (is_aligned) ? memalign(second, some) : malloc(some);                        \
        return block ? block : fail(#name, bytes, second, third);                                  \
    }

#define DELETE(name)                                                                               \
    void name(void *block) {                                                                       \
        free(block);                                                                               \
    }

#define NEWS(stem)                                                                                 \
    NEW(stem, false)                                                                               \
    NEW(stem##RKSt9nothrow_t, false)                                                               \
    NEW(stem##St11align_val_t, true)                                                               \
    NEW(stem##St11align_val_tRKSt9nothrow_t, true)

#define DELETES(stem)                                                                              \
    DELETE(stem)                                                                                   \
    DELETE(stem##m)                                                                                \
    DELETE(stem##RKSt9nothrow_t)                                                                   \
    DELETE(stem##St11align_val_t)                                                                  \
    DELETE(stem##mSt11align_val_t)                                                                 \
    DELETE(stem##St11align_val_tRKSt9nothrow_t)

NEWS(_Znwm)
NEWS(_Znam)
DELETES(_ZdlPv)
DELETES(_ZdaPv)
