/* A drawing of a shader, for Graphviz. */
#pragma once

#include "compiler/ir/ir.h"

/* Appends one digraph: a node for each instruction and a box for each block, with bold edges for
 * control flow and thin ones from a value to its uses. Any `title` stays text. Needs no guard. */
void ir_print_dot(const struct ir_shader *shader, const char *title, struct util_text *text);
