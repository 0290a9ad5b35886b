#include "stream.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

enum { MOST_OPEN = 1 << 16 };
#define PARKED (UINT64_C(1) << 60)
#define ADDRESSES ((UINT64_C(1) << 56) - 1)

/* `head` and `number` are those of the record that is next. */
typedef struct {
    const uint8_t *at, *end;
    uint64_t head, number, address;
    uint32_t thread;
    uint8_t records[];
} cursor;

stream_state *stream;
/* A heap, by number. */
static cursor *open_chunks[MOST_OPEN];
static size_t open_count;

void *zeroed(size_t count, size_t each) {
    void *block = calloc(count, each);
    if (!block) {
        fputs("there is not enough memory for its live blocks\n", stderr);
        _exit(EXIT_FAILURE);
    }
    return block;
}

static size_t read_up_to(void *into, size_t bytes) {
    size_t done = 0;
    for (ssize_t more; done < bytes; done += (size_t)more) {
        more = read(STDIN_FILENO, (char *)into + done, bytes - done);
        if (more <= 0) {
            break;
        }
    }
    return done;
}

static void look_ahead(void) {
    const chunk_header last = stream->ahead, *next = &stream->ahead;
    const size_t got = read_up_to(&stream->ahead, sizeof *next);
    stream->cut |= got && got < sizeof *next;
    stream->has_ahead = got == sizeof *next;
    if (stream->has_ahead && (next->magic != CHUNK_MAGIC || next->used > LARGEST_CHUNK ||
                              next->process < last.process || open_count == MOST_OPEN)) {
        stream->damaged = true;
        stream->has_ahead = false;
    }
}

void open_stream(void) {
    const int flags = MAP_SHARED | MAP_ANONYMOUS;
    stream = mmap(NULL, sizeof *stream, PROT_READ | PROT_WRITE, flags, -1, 0);
    if (stream == MAP_FAILED) {
        _exit(EXIT_FAILURE);
    }
    look_ahead();
}

/* A chunk has room after its end for a whole record, so only a record's end need be checked. */
static inline bool advance(cursor *each) {
    if (each->at >= each->end) {
        return false;
    }
    each->head = take_number(&each->at);
    each->number += each->head & SKIPS ? take_number(&each->at) : 0;
    return true;
}

static void open_ahead(void) {
    const chunk_header *header = &stream->ahead;
    cursor *made = zeroed(1, sizeof *made + header->used + (size_t)2 * LONGEST_RECORD);
    const size_t got = read_up_to(made->records, header->used);
    stream->cut |= got < header->used;
    made->at = made->records;
    made->end = made->records + got;
    made->number = header->first_number;
    made->thread = header->thread;
    if (advance(made)) {
        size_t place = open_count++;
        for (; place && open_chunks[(place - 1) / 2]->number > made->number;) {
            open_chunks[place] = open_chunks[(place - 1) / 2];
            place = (place - 1) / 2;
        }
        open_chunks[place] = made;
    } else {
        free(made);
    }
    look_ahead();
}

static inline void sink_first(void) {
    cursor *moved = open_chunks[0];
    size_t place = 0;
    for (size_t child; (child = 2 * place + 1) < open_count; place = child) {
        child +=
            child + 1 < open_count && open_chunks[child + 1]->number < open_chunks[child]->number;
        if (open_chunks[child]->number >= moved->number) {
            break;
        }
        open_chunks[place] = open_chunks[child];
    }
    open_chunks[place] = moved;
}

static inline uint64_t stepped(cursor *each, uint64_t step) {
    const uint64_t granule = (each->address >> GRANULE_BITS) + unfold_sign(step);
    return each->address = granule << GRANULE_BITS & ADDRESSES;
}

static bool decode_long(cursor *each, uint64_t what, event *into) {
    each->address = (each->address + unfold_sign(take_number(&each->at))) & ADDRESSES;
    into->address = each->address;
    into->bytes = take_number(&each->at);
    into->detail = take_number(&each->at);
    into->what = what < OPERATIONS ? (operation)what : OP_FAILED;
    into->old = PARKED | (uint64_t)each->thread << GRANULE_BITS;
    if (what == OP_RESIZING) {
        into->address = into->old;
        into->old = each->address;
    }
    stream->damaged |= what >= OPERATIONS;
    return what < OPERATIONS;
}

/* False if the record is not whole. */
static inline bool decode(cursor *each, event *into) {
    const uint64_t kind = each->head & KIND_MASK, rest = each->head >> HEAD_BITS;
    *into = (event){.what = OP_FREE, .thread = each->thread};
    each->number++;
    if (kind == LONG_RECORD) {
        return decode_long(each, rest, into) && each->at <= each->end;
    }
    into->address = stepped(each, rest);
    if (kind == SHORT_MALLOC) {
        into->what = OP_ALLOCATE;
        into->bytes = take_number(&each->at);
    } else if (kind == SHORT_REALLOC) {
        into->what = OP_RESIZED;
        into->old = into->address;
        into->address = stepped(each, take_number(&each->at));
        into->bytes = take_number(&each->at);
        into->detail = into->address != into->old;
        each->number++;
    }
    return each->at <= each->end;
}

size_t read_events(uint32_t process, event *into, size_t most) {
    size_t count = 0;
    while (count < most) {
        const bool more = stream->has_ahead && stream->ahead.process == process;
        if (more && (!open_count || stream->ahead.first_number <= open_chunks[0]->number)) {
            open_ahead();
            continue;
        }
        if (!open_count) {
            break;
        }
        /* The first chunk goes on, undisturbed, up to the next number of any other. */
        uint64_t until = more ? stream->ahead.first_number : UINT64_MAX;
        for (size_t child = 1; child <= 2 && child < open_count; child++) {
            until = open_chunks[child]->number < until ? open_chunks[child]->number : until;
        }
        cursor first = *open_chunks[0];
        bool whole, goes_on;
        do {
            whole = decode(&first, &into[count]);
            count += whole;
            goes_on = whole && advance(&first);
        } while (goes_on && first.number < until && count < most);
        *open_chunks[0] = first;
        stream->damaged |= !whole && !stream->cut;
        if (!goes_on) {
            free(open_chunks[0]);
            open_chunks[0] = open_chunks[--open_count];
        }
        if (open_count > 1) {
            sink_first();
        }
    }
    return count;
}
