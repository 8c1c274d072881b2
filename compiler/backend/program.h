/*
 * Machine code before it has registers, as far as the passes that GPU back ends share must know it:
 * blocks of instructions that read and write virtual registers of one word.
 *
 * A target embeds backend_instr in its own instruction. It emits a copy wherever a value must join
 * a group of consecutive registers or cross an edge, and then calls, in this order,
 * backend_coalesce(), backend_schedule() and backend_allocate(). Only spilling adds instructions,
 * so the schedule holds. Every function runs under a guard.
 */
#pragma once

#include "util/arena.h"

enum {
    BACKEND_SOURCES = 5,
    BACKEND_FILES = 4,
    BACKEND_QUEUES = 3,
    BACKEND_AT_START = 15, /* an alignment that only the first word of a file has */
};

/* Consecutive registers of one group. A count of 0 is no operand. */
struct backend_span {
    uint32_t first;
    uint16_t count;
    uint8_t skipped; /* a mask of those among the first four that are left alone */
};

#define backend_for_each_register(number, span)                                                    \
    for (uint32_t number = (span).first; (number) < (span).first + (span).count; (number)++)       \
        if ((number) - (span).first >= 4 || !((span).skipped >> ((number) - (span).first) & 1))

enum backend_flag {
    BACKEND_COPY = 1 << 0,    /* of source 0, which is one register of the result's file */
    BACKEND_EFFECT = 1 << 1,  /* kept though nothing reads its result */
    BACKEND_MASKED = 1 << 2,  /* it can skip the results that nothing reads */
    BACKEND_FENCED = 1 << 3,  /* stays before any fence that follows it */
    BACKEND_FENCE = 1 << 4,   /* fences keep their order too */
    BACKEND_LAST = 1 << 5,    /* ends its block */
    BACKEND_NO_SLOT = 1 << 6, /* issuing it does not count towards a delay */
};

/* An instruction that may leave its result's registers as they were lists them as a source too. */
struct backend_instr {
    struct backend_span result, sources[BACKEND_SOURCES];
    uint8_t flags; /* enum backend_flag */
    /* If not 0, the result comes through this queue, and a reader waits for all that it holds. Only
     * backend_schedule() asks after how many cycles. */
    uint8_t queue, latency;
    uint8_t hold; /* its sources are best not overwritten by this many instructions after it */
};

typedef UTIL_ARRAY(uint32_t) backend_register_list;

struct backend_block {
    UTIL_ARRAY(struct backend_instr *) instrs;
    struct backend_block *successors[2]; /* the second is where a last instruction branches to */
    uint32_t index;
    unsigned loop_depth;
    backend_register_list live_in, live_out; /* as backend_find_liveness() left them */
    struct backend_instr **unscheduled;      /* the order that each schedule starts from */
};

struct backend_register {
    uint32_t group; /* the number of the group's first register */
    uint16_t group_size;
    uint16_t place; /* in its file, once it is allocated */
    uint8_t file;
    /* Of a group's first register: its place + `phase` is a multiple of 1 << `alignment`. */
    uint8_t alignment, phase;
};

struct backend_program;

struct backend_target {
    struct backend_file {
        const char *name; /* for messages */
        uint16_t size;    /* in words */
        uint8_t unit;     /* a shader occupies a multiple of this many */
        uint8_t cost;     /* of a word, in sixteenths of an instruction */
    } files[BACKEND_FILES];
    /* The slots that must lie between a result and its use as this source. May be NULL. */
    unsigned (*delay)(const struct backend_instr *producer, const struct backend_instr *consumer,
                      unsigned source);
    /* If the first file can spill: a new instruction between a register and a word of memory. */
    struct backend_instr *(*transfer)(struct backend_program *program, uint32_t number,
                                      uint32_t word, bool stores);
};

struct backend_program {
    struct util_arena *arena;
    const struct backend_target *target;
    UTIL_ARRAY(struct backend_block *) blocks; /* in the order of the code; the last is the exit */
    UTIL_ARRAY(struct backend_register) registers;
    /* What the hardware writes before the first block, and reads after the last. */
    UTIL_ARRAY(struct backend_span) inputs, outputs;
    unsigned used[BACKEND_FILES]; /* words, once allocated */
    unsigned enough;              /* words of the first file that no allocation need beat */
    uint32_t spilled;             /* words */
};

/* A new group. */
struct backend_span backend_add_registers(struct backend_program *program, unsigned file,
                                          unsigned count);
/* Puts a block, which may already be a successor of others, at the end of the code. */
void backend_append_block(struct backend_program *program, struct backend_block *block);

static inline struct backend_span backend_single(uint32_t number)
{
    return (struct backend_span){.first = number, .count = 1};
}

static inline unsigned backend_place(const struct backend_program *program,
                                     struct backend_span span)
{
    return program->registers.items[span.first].place;
}

/* Removes dead code, and each copy whose two ends can be one register. Renumbers the registers. */
void backend_coalesce(struct backend_program *program);

/* Orders each block against delays, waits and register pressure together. A `cautious` schedule
 * gives up all else for fewer registers. */
void backend_schedule(struct backend_program *program, bool cautious);

/* For a target that waits by itself and hides the waits with other threads: orders each block for
 * the fewest registers, and then starts what has a queue as early as those allow. */
void backend_schedule_tightly(struct backend_program *program, unsigned free_words);

/* Gives each register a place. Returns NULL, or the file that is too small; `used` then says how
 * many words would do. */
const struct backend_file *backend_allocate(struct backend_program *program);

/* The same, but it moves values of the first file to memory until the others fit. */
const struct backend_file *backend_allocate_or_spill(struct backend_program *program);
