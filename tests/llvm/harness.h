/* Runs a kernel on the interpreter and in every form of machine code that this host can run. */
#pragma once

#include "compiler/ir/ir.h"
#include "compiler/llvm/loader.h"
#include "compiler/llvm/target.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

struct harness_form {
    char name[64];
    struct llvm_target target;
    const struct llvm_layout *layout;
    unsigned lanes;
};

struct harness_kernel {
    struct ir_shader *shader;
    struct llvm_code code;
    void *scratch;
};

/* Neighbours differ only in their layout. The list ends with a form that has no lanes. */
const struct harness_form *harness_forms(void);

/* The body of main, without its return. It may use %in and %out, the two arguments. */
struct ir_shader *harness_parse(const char *variables, const char *body, unsigned lanes);
/* Appends the object, and the listing unless that is NULL. Returns the bytes of scratch memory. */
uint32_t harness_compile(const struct ir_shader *shader, const struct harness_form *form,
                         struct util_text *object, struct util_text *assembly);

/* Takes the shader. With no form, it can only be interpreted. */
void harness_kernel_init(struct harness_kernel *kernel, struct ir_shader *shader,
                         const struct harness_form *form);
void harness_kernel_finish(struct harness_kernel *kernel);
bool harness_run(const struct harness_kernel *kernel, const void *in, void *out);
bool harness_interpret(const struct harness_kernel *kernel, const void *in, void *out);

/* Fails unless the code and the interpreter write the same bits to the first `words` of %out. */
void harness_compare(const char *variables, const char *body, const struct harness_form *form,
                     const void *in, size_t words);

uint32_t harness_random(uint64_t *state);
