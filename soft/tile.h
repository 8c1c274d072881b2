/* Rendering one tile, which stays in this thread's cache from its load to its store. */
#pragma once

#include "soft/queue.h"

enum device_result soft_render_tile(const struct soft_queue *queue, struct soft_thread *thread,
                                    uint32_t index, const struct soft_run *runs);

/* For a tile without runs: does memory already hold what the pass would leave there? */
bool soft_tile_is_current(const struct soft_pass *pass, uint32_t index);
