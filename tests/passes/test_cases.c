/*
 * IR text in, IR text out. A file in cases/ holds cases of this form:
 *
 *   === STEP...: what the case shows
 *   the shader before
 *   ---
 *   the shader after, or `unchanged`
 *
 * `link` takes two shaders before and two after. Names of values do not matter, nor does the place
 * of a constant. A shader that starts at its body is a fragment shader with the ports of `prelude`.
 */
#include "compiler/passes/edit.h"
#include "compiler/passes/optimize.h"

#include <glob.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

static const char prelude[] = "fragment\ninput 0 semantic=generic\noutput 0 semantic=color\n";

struct text_case {
    char *title;
    const char *parts[4];
    unsigned part_count;
    struct util_text got, expected;
};

static struct ir_shader *parse(const char *text)
{
    struct util_arena *arena = util_arena_create();
    bool has_stage = strncmp(text, "fragment", 8) == 0 || strncmp(text, "vertex", 6) == 0 ||
                     strncmp(text, "compute", 7) == 0;
    text = util_arena_printf(arena, "%s%s\n", has_stage ? "" : prelude, text);
    struct ir_shader *shader = ir_parse(text, strlen(text));
    util_arena_destroy(arena);
    ir_validate(shader, "parsing");
    return shader;
}

/* Gives each use of a constant its own, prints the shader, and destroys it. */
static void print_plainly(struct ir_shader *shader, struct util_text *text)
{
    ir_validate(shader, "the case's steps");
    ir_walk (instr, ir_main(shader)) {
        struct ir_builder builder = {shader, instr->block, instr, IR_HIGH, 0};
        ir_for_each_source (source, instr) {
            union ir_scalar values[4];
            if (!ir_is_constant(*source))
                continue;
            for (unsigned i = 0; i < source->count; i++)
                values[i] = ir_constant_at(*source, i);
            *source = ir_constant(&builder, ir_ref_type(*source), values);
        }
        if (instr->op == IR_OP_CONSTANT)
            ir_instr_remove(instr);
    }
    ir_print(shader, text);
    ir_shader_destroy(shader);
}

static void run_step(struct ir_shader **shaders, const char *name)
{
    static const struct {
        const char *name;
        bool (*pass)(struct ir_shader *shader);
    } passes[] = {
        {"inline", pass_inline},          {"variables", pass_variables_to_values},
        {"dead", pass_remove_dead_code},  {"flatten", pass_flatten_branches},
        {"hoist", pass_hoist_invariants}, {"single_loops", pass_remove_single_loops},
        {"regroup", pass_regroup},        {"precision", pass_infer_precision},
        {"scalarize", pass_scalarize},    {"projection", pass_lower_projection},
        {"floats", pass_lower_to_floats},
    };
    struct ir_shader *shader = shaders[0];
    for (unsigned i = 0; i < UTIL_COUNT(passes); i++) {
        if (strcmp(name, passes[i].name) == 0) {
            passes[i].pass(shader);
            return;
        }
    }

    struct compiler_options options = {.level = name[0] == 'O' ? name[1] - '0' : 2};
    struct compiler_variant_key key = {
        .binning = strcmp(name, "binning") == 0,
        .half = strcmp(name, "half") == 0,
        .flat = strcmp(name, "flat") == 0,
        .two_side = strcmp(name, "two_side") == 0,
        .clamp[1] = strcmp(name, "clamp_t_of_1") == 0 ? 2 : 0,
    };
    if (name[0] == 'O')
        pass_optimize(shader, &options);
    else if (strcmp(name, "link") == 0)
        pass_link(shader, shaders[1], &options);
    else if (strcmp(name, "clean_up") == 0)
        pass_clean_up(shader, NULL);
    else if (strcmp(name, "indirects") == 0)
        pass_lower_indirects(shader, 2);
    else if (memcmp(&key, &(struct compiler_variant_key){0}, sizeof(key)) != 0)
        pass_specialize(shader, &key, &options);
    else
        util_fail(UTIL_INVALID, "there is no step called %s", name);
}

static void run_case(void *data)
{
    struct text_case *test = data;
    unsigned count = test->part_count / 2;
    if (count != 1 && count != 2)
        util_fail(UTIL_INVALID, "the case has no expected shader");
    struct ir_shader *shaders[2] = {parse(test->parts[0]),
                                    count > 1 ? parse(test->parts[1]) : NULL};
    char steps[100], *rest;
    snprintf(steps, sizeof(steps), "%.*s", (int)strcspn(test->title, ":"), test->title);
    for (char *step = strtok_r(steps, " ", &rest); step; step = strtok_r(NULL, " ", &rest))
        run_step(shaders, step);
    for (unsigned i = 0; i < count; i++) {
        bool unchanged = strncmp(test->parts[count + i], "unchanged", 9) == 0;
        print_plainly(shaders[i], &test->got);
        print_plainly(parse(test->parts[unchanged ? i : count + i]), &test->expected);
    }
}

/* Ends `text` at the separator, and returns what follows that, or NULL. */
static char *split(char *text, const char *separator)
{
    char *found = text ? strstr(text, separator) : NULL;
    if (!found)
        return NULL;
    *found = '\0';
    return found + strlen(separator);
}

static bool passes_case(char *text)
{
    struct text_case test = {.title = text};
    for (char *part = split(text, "\n"); part && test.part_count < 4; part = split(part, "\n---\n"))
        test.parts[test.part_count++] = part;
    struct util_error error;
    bool passed = util_try(run_case, &test, &error) &&
                  strcmp(util_text_string(&test.got), util_text_string(&test.expected)) == 0;
    if (!passed)
        printf("=== %s\n%s\ngot:\n%sexpected:\n%s\n", test.title, error.message,
               util_text_string(&test.got), util_text_string(&test.expected));
    util_text_finish(&test.got);
    util_text_finish(&test.expected);
    return passed;
}

static void test_cases(void **state UTIL_UNUSED)
{
    glob_t files;
    unsigned count = 0, failures = 0;
    assert_int_equal(glob("passes/cases/*.ir", 0, NULL, &files), 0);
    for (size_t i = 0; i < files.gl_pathc; i++) {
        FILE *file = fopen(files.gl_pathv[i], "r");
        char *text = NULL;
        size_t size = 0;
        assert_true(file && getdelim(&text, &size, '\0', file) > 0);
        fclose(file);
        for (char *one = split(text, "=== "), *next; one; one = next, count++) {
            next = split(one, "\n=== ");
            failures += !passes_case(one);
        }
        free(text);
    }
    globfree(&files);
    printf("%u cases\n", count);
    assert_true(count > 0);
    assert_int_equal(failures, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(test_cases)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
