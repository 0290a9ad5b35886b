/* Preloaded, it turns synchronous checks on and tags nothing: MTE enabled, but unused. */
#include "mte.h"

__attribute__((constructor)) static void start(void) {
    mte_enter(MODE_SYNC);
}
