/*
 * Runs a range of seeds on some targets, and compares each with the interpreter. Even seeds make
 * exact programs. The exit status is 1 for a disagreement or too many programs set aside, 2 for
 * wrong usage, and 77 if a target is missing from this build.
 */
#include "compiler/passes/passes.h"
#include "tests/passes/random/random.h"

#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_SET_ASIDE_PERCENT = 5, MAX_SKIPPED_PERCENT = 25, EXIT_USAGE = 2, EXIT_SKIPPED = 77 };

struct run {
    uint32_t first, count, statements, targets;
    bool print, for_gpu, floats_only, vertex_only, fine_derivatives, half;

    uint32_t seed; /* the first of the batch */
    const char *step;
    uint32_t set_aside, disagreements, missing;
    uint64_t instructions, values, skipped;
};

static void print_shader(void *data UTIL_UNUSED, const char *pass, const struct ir_shader *shader)
{
    struct util_text text = {0};
    ir_print(shader, &text);
    printf("# after %s\n%s\n", pass, util_text_string(&text));
    util_text_finish(&text);
}

static void check_target(struct run *run, const struct random_target *target,
                         const struct random_program *programs,
                         const struct random_reference *references, unsigned count)
{
    struct compiler_options options = {target->level, run->print ? print_shader : NULL, NULL};
    struct ir_shader *shaders[RANDOM_BATCH] = {0};
    struct random_results results[RANDOM_BATCH];
    run->step = target->name;
    for (unsigned i = 0; i < count; i++) {
        shaders[i] = ir_shader_clone(programs[i].shader);
        pass_finished(shaders[i], &options, "random_generate", true);
        pass_optimize(shaders[i], &options);
    }
    if (!target->run(shaders, programs, count, results))
        run->missing |= 1u << (target - random_targets);
    for (unsigned i = 0; i < count; i++) {
        struct util_text difference = {0};
        if (!references[i].ill_conditioned &&
            !random_agrees(&programs[i], &references[i], &results[i], &difference)) {
            printf("seed %u, %s: %s\n", run->seed + i, target->name, util_text_string(&difference));
            run->disagreements++;
        }
        util_text_finish(&difference);
        ir_shader_destroy(shaders[i]);
    }
}

static void run_batch(void *data)
{
    struct run *run = data;
    struct random_program programs[RANDOM_BATCH];
    struct random_reference references[RANDOM_BATCH];
    unsigned count = UTIL_MIN(run->first + run->count - run->seed, RANDOM_BATCH);
    run->step = "reference";
    for (unsigned i = 0; i < count; i++) {
        uint32_t seed = run->seed + i;
        enum compiler_stage stage = run->vertex_only ? COMPILER_VERTEX : COMPILER_FRAGMENT;
        random_generate(&programs[i], (struct random_params){seed, run->statements, seed % 2 == 0,
                                                             stage, run->for_gpu, run->floats_only,
                                                             run->fine_derivatives, run->half});
        random_find_reference(&programs[i], &references[i]);
        run->set_aside += references[i].ill_conditioned;
        run->values += references[i].values;
        run->skipped += references[i].skipped;
        run->instructions += programs[i].shader->instr_count;
    }
    util_for_each_bit (target, run->targets)
        check_target(run, &random_targets[target], programs, references, count);
    for (unsigned i = 0; i < count; i++)
        ir_shader_destroy(programs[i].shader);
}

static bool read_number(const char *text, uint32_t limit, uint32_t *number)
{
    char *end;
    unsigned long value = strtoul(text, &end, 10);
    *number = (uint32_t)value;
    return *text && !*end && value <= limit;
}

static bool read_arguments(struct run *run, int count, char **arguments)
{
    static const struct option options[] = {
        {"first", required_argument, NULL, 'f'},
        {"count", required_argument, NULL, 'c'},
        {"statements", required_argument, NULL, 's'},
        {"print", no_argument, NULL, 'p'},
        {0},
    };
    for (int option; (option = getopt_long(count, arguments, "", options, NULL)) != -1;) {
        run->print |= option == 'p';
        if (option == '?' || (option == 'f' && !read_number(optarg, INT32_MAX, &run->first)) ||
            (option == 'c' && !read_number(optarg, INT32_MAX, &run->count)) ||
            (option == 's' && !read_number(optarg, 10000, &run->statements)))
            return false;
    }
    for (int i = optind; i < count; i++) {
        unsigned target = 0;
        while (random_targets[target].name &&
               strcmp(random_targets[target].name, arguments[i]) != 0)
            target++;
        if (!random_targets[target].name)
            return false;
        run->targets |= 1u << target;
        run->for_gpu |= random_targets[target].is_gpu;
        run->floats_only |= random_targets[target].floats_only;
        run->fine_derivatives |= random_targets[target].fine_derivatives;
        run->half |= random_targets[target].half;
        run->vertex_only |= random_targets[target].vertex_only;
    }
    return run->targets && run->count;
}

int main(int count, char **arguments)
{
    struct run run = {.count = 1000, .statements = 6};
    if (!read_arguments(&run, count, arguments)) {
        fprintf(stderr, "usage: random_programs [--first SEED] [--count N] [--statements N] "
                        "[--print] TARGET...\ntargets:");
        for (const struct random_target *target = random_targets; target->name; target++)
            fprintf(stderr, " %s", target->name);
        fprintf(stderr, "\n");
        return EXIT_USAGE;
    }
#ifdef __SANITIZE_ADDRESS__
    run.count = UTIL_ALIGN(run.count / 16 + 1, RANDOM_BATCH);
#endif
    setvbuf(stdout, NULL, _IOLBF, 0);
    for (run.seed = run.first; run.seed < run.first + run.count; run.seed += RANDOM_BATCH) {
        struct util_error error;
        if (!util_try(run_batch, &run, &error)) {
            printf("batch from seed %u, %s: %s\n", run.seed, run.step, error.message);
            run.disagreements++;
        }
    }

    double percent = 100.0 * run.set_aside / run.count;
    printf("seeds %u to %u: %u disagreements, %u set aside (%.2f%%), %.0f instructions a program\n",
           run.first, run.first + run.count - 1, run.disagreements, run.set_aside, percent,
           (double)run.instructions / run.count);
    double skipped = run.half ? 100.0 * (double)run.skipped / (double)run.values : 0;
    if (run.half)
        printf("%.1f%% of the values are too uncertain in fp16 to compare\n", skipped);
    util_for_each_bit (target, run.missing)
        printf("%s is missing from this build or machine\n", random_targets[target].name);
    if (run.disagreements || (!run.half && percent >= MAX_SET_ASIDE_PERCENT) ||
        skipped >= MAX_SKIPPED_PERCENT)
        return EXIT_FAILURE;
    return run.missing ? EXIT_SKIPPED : EXIT_SUCCESS;
}
