/* C++'s new and delete. The usual ones call malloc and free, where they are seen. But an allocator
 * such as jemalloc has its own, which do not, and then these call malloc and free in their place.
 */
#include "next.h"
#include "writer.h"

#include <dlfcn.h>
#include <errno.h>

/* Every form takes at most three words, and passing on more than it has does no harm. */
typedef void *operator_function(size_t, size_t, size_t);

typedef struct {
    _Atomic bool known;
    operator_function *_Atomic next; /* NULL if we stand in for it. */
} route;

/* With no C++ library in the global scope, the caller is a plug-in, which has loaded one. */
static operator_function *look_up(const char *name, bool in_any_scope) {
    const int error = errno;
    const bool was_busy = own.busy;
    own.busy = true;
    void *found = dlsym(RTLD_NEXT, name);
    const char *libraries[] = {"libstdc++.so.6", "libc++.so.1"};
    for (size_t each = 0; !found && in_any_scope && each < 2; each++) {
        void *library = dlopen(libraries[each], RTLD_LAZY | RTLD_NOLOAD);
        found = library ? dlsym(library, name) : NULL;
    }
    while (!found && dlerror()) { /* The program must not meet our error, nor free its text. */
    }
    own.busy = was_busy;
    errno = error;
    return found;
}

static operator_function *next_of(route *way, const char *name) {
    if (!way->known) {
        operator_function *next = look_up(name, false);
        Dl_info ours = {0}, allocators = {0};
        dladdr(next, &ours);
        dladdr(NEXT(malloc), &allocators);
        way->next = ours.dli_fbase == allocators.dli_fbase ? NULL : next;
        way->known = true;
    }
    return way->next;
}

/* With no memory, the real one must run: it calls the program's handler, or throws. */
#define NEW(name, is_aligned)                                                                      \
    EXPORTED void *name(size_t bytes, size_t second, size_t third) {                               \
        static route way;                                                                          \
        operator_function *next = next_of(&way, #name);                                            \
        const size_t some = bytes ? bytes : 1;                                                     \
        void *block = next ? NULL : (is_aligned) ? memalign(second, some) : malloc(some);          \
        next = next || block ? next : look_up(#name, true);                                        \
        return next ? next(bytes, second, third) : block;                                          \
    }

#define DELETE(name)                                                                               \
    EXPORTED void name(void *block, size_t second, size_t third) {                                 \
        static route way;                                                                          \
        operator_function *next = next_of(&way, #name);                                            \
        next ? (void)next((size_t)block, second, third) : free(block);                             \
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
