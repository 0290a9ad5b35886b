/* mte-confine [--cpus LIST | --unprivileged] PROGRAM [ARGUMENT ...]: becomes the program, on those
 * CPUs, or as the user nobody if this is root. Small systems lack taskset and setpriv. */
#include <grp.h>
#include <sched.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { NOBODY = 65534, CANNOT_START = 127 };

static bool move_to(const char *list) {
    cpu_set_t cpus;
    CPU_ZERO(&cpus);
    for (char *end = NULL;; list = end) {
        const long cpu = strtol(list, &end, 10);
        if (end == list) {
            return sched_setaffinity(0, sizeof cpus, &cpus) == 0;
        }
        CPU_SET(cpu, &cpus);
    }
}

static bool leave_root(void) {
    return geteuid() != 0 || !(setgroups(0, NULL) || setgid(NOBODY) || setuid(NOBODY));
}

int main(int count, char **words) {
    const bool pins = count > 1 && strcmp(words[1], "--cpus") == 0;
    const int program = pins ? 3 : 2;
    if (count <= program) {
        return CANNOT_START;
    }
    if (pins ? move_to(words[2]) : leave_root()) {
        execvp(words[program], words + program);
    }
    fprintf(stderr, "cannot start %s: %m\n", words[program]);
    return CANNOT_START;
}
