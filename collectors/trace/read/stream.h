/* Decodes the chunks on standard input, which come by process and then by first number, into each
 * process's events in order. It holds one chunk a thread, and trusts nothing in them. */
#pragma once

#include "../format.h"

#include <stdbool.h>
#include <stddef.h>

/* A realloc is one OP_RESIZED, whose old block is at `old`. If other threads' events fell within
 * it, an OP_RESIZING came first, which moved the block from `old` to a place of the thread's own.
 */
typedef struct {
    operation what;
    uint32_t thread;
    uint64_t address, old, bytes, detail;
} event;

/* What is known of the input so far. It is shared with children, which may each read a process. */
typedef struct {
    chunk_header ahead;
    bool has_ahead;
    bool cut, damaged;
} stream_state;

extern stream_state *stream;

void open_stream(void);

/* Up to `most` events of the process, and none once it has no more. */
size_t read_events(uint32_t process, event *into, size_t most);

/* Like calloc, but ends the program if there is no memory. */
void *zeroed(size_t count, size_t each);
