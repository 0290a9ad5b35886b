#include "settings.h"

#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/random.h>
#include <sys/uio.h>
#include <unistd.h>

#ifndef BUILT_POLICY
#define BUILT_POLICY "default"
#endif
#ifndef BUILT_TAGS
#define BUILT_TAGS "sync"
#endif

enum { MISTAKE = 2 };

heap_settings settings;

void complain(const char *before, const char *subject, const char *after) {
    const char *parts[] = {"mte-alloc: ", before, subject, after, "\n"};
    enum { PARTS = sizeof parts / sizeof *parts };
    struct iovec line[PARTS];
    for (size_t each = 0; each < PARTS; each++) {
        line[each] = (struct iovec){(void *)parts[each], strlen(parts[each])};
    }
    (void)!writev(STDERR_FILENO, line, PARTS);
}

_Noreturn static void refuse(const char *before, const char *subject, const char *after) {
    complain(before, subject, after);
    _exit(MISTAKE);
}

/* A setuid program keeps what it was built with. */
static const char *variable(const char *name, const char *otherwise) {
    const char *value = getauxval(AT_SECURE) ? NULL : getenv(name);
    return value && *value ? value : otherwise;
}

static uint64_t chosen_seed(void) {
    uint64_t seed = 0;
    const char *given = variable("MTE_SEED", NULL);
    if (!given) {
        const bool drawn = getrandom(&seed, sizeof seed, GRND_NONBLOCK) == sizeof seed;
        return drawn ? seed : (uint64_t)getpid();
    }
    char *end = NULL;
    seed = strtoull(given, &end, 10);
    if (*end) {
        refuse("MTE_SEED=", given, " is not a whole number");
    }
    return seed;
}

void read_settings(void) {
    const char *name = settings.policy_name = variable("MTE_POLICY", BUILT_POLICY);
    const tag_policy *policy = find_policy(name, &settings.quarantine);
    if (!policy) {
        refuse("MTE_POLICY=", name, " is not a policy; `mte allocator --help` lists them");
    }
    settings.policy = *policy;

    const char *tags = settings.tags_name = variable("MTE_TAGS", BUILT_TAGS);
    const bool analog = strcmp(tags, "hakc") == 0, unused = strcmp(tags, "unused") == 0;
    mte_mode mode = unused ? MODE_SYNC : MODE_OFF;
    if (!analog && !unused && !mte_parse_mode(tags, &mode)) {
        refuse("MTE_TAGS=", tags, " is not off, hakc, unused, unchecked, async, asymm or sync");
    }
    if (!mte_enter(mode)) {
        refuse("this machine has no MTE for ", tags, "; set MTE_TAGS to hakc or off");
    }
    settings.marks = analog ? MARK_HAKC : unused || mode == MODE_OFF ? MARK_NONE : MARK_MTE;
    prepare_marking(settings.marks);
    settings.seed = chosen_seed();
}
