#include "tests/nv50/harness.h"

#include "tools/vgpu/tesla/draw.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Not 0, so that a jump which was not moved goes astray. */
enum { START = 0x40, MAX_WARPS = 16, W = 2, RUBBISH = 0xa5 };

static struct tesla gpu;
static struct tesla_channel channel;
static struct tesla_draw draw;
static struct tesla_program program;
static struct tesla_warp warps[MAX_WARPS];
static struct harness *current;
static const struct compiler_tesla_code *current_code;

uint8_t harness_chipset(const char *model)
{
    return (uint8_t)strtoul(model + 2, NULL, 16);
}

static void interpolate(struct tesla_warp *warp UTIL_UNUSED, uint32_t input, bool flat,
                        tesla_row row)
{
    unsigned positions = __builtin_popcount(current_code->fragment.position_mask);
    tesla_for_lanes (lane) {
        unsigned x = lane / 4 * 2 + lane % 2, y = lane / 2 % 2, word = 0;
        const float position[] = {(float)x + 0.5f, (float)y + 0.5f, 0.5f, 1.0f / W};
        util_for_each_bit (i, current_code->fragment.position_mask) {
            if (word++ == input)
                row[lane].f = position[i];
        }
        if (input == NV50_FACE_INPUT) {
            row[lane].i = current->back_facing ? 0 : -1;
        } else if (input >= positions) {
            const struct compiler_tesla_varying *varying = &current_code->inputs[input - positions];
            if (input - positions >= current_code->input_count ||
                flat != (input - positions >= current_code->fragment.smooth_count))
                tesla_violation(&gpu, "input %u is not as the code declares it", input);
            row[lane].u = current->inputs[lane][varying->index][varying->component].u;
            if (!flat && !varying->linear)
                row[lane].f /= W;
        }
    }
}

static void emit(struct tesla_warp *warp, uint32_t lanes, bool restart)
{
    if (!(lanes >> (current->lanes - 1) & 1) || current->emitted_count == HARNESS_EMITTED)
        return;
    struct harness_vertex *vertex = &current->emitted[current->emitted_count++];
    vertex->ends_strip = restart;
    for (unsigned i = 0; i < TESLA_RESULTS; i++)
        vertex->results[i].u = warp->outputs[i][current->lanes - 1].u;
}

static void set_up_vertices(const struct compiler_tesla_code *code)
{
    for (unsigned word = 0; word < 4 * COMPILER_MAX_ATTRIBUTES; word++) {
        if (!(code->vertex.attributes >> word & 1))
            continue;
        tesla_for_lanes (lane)
            warps->inputs[program.input_count][lane].u =
                current->inputs[lane][word / 4][word % 4].u;
        program.input_count++;
    }
    tesla_for_lanes (lane) {
        warps->inputs[program.input_count][lane].u = lane;
        warps->inputs[program.input_count + code->vertex.vertex_id][lane].u = 7;
    }
    program.input_count += code->vertex.vertex_id + code->vertex.instance_id;
}

static void set_up_primitives(const struct compiler_tesla_code *code)
{
    static union vgpu_value corners[TESLA_CORNERS][TESLA_SLOTS];
    warps->corner_count = code->geometry.input_vertices;
    warps->corner_words = code->input_count;
    program.input_count = NV50_PRIMITIVE_ID_INPUT + code->geometry.primitive_id;
    for (unsigned corner = 0; corner < TESLA_CORNERS; corner++) {
        for (uint32_t i = 0; i < code->input_count; i++)
            corners[corner][i].u =
                current->inputs[corner][code->inputs[i].index][code->inputs[i].component].u;
        tesla_for_lanes (lane) {
            warps->corners[corner][lane] = corners[corner];
            warps->inputs[corner][lane].u = TESLA_VERTEX_BASE + corner;
            warps->inputs[NV50_PRIMITIVE_ID_INPUT][lane].u = lane;
        }
    }
}

static void run_block(const struct compiler_tesla_code *code)
{
    static struct tesla_block block;
    const uint32_t *size = code->compute.block_size;
    const uint16_t *id = current->block_id, *grid = current->grid_size;
    const uint16_t header[] = {1,       size[0], size[1], size[2], grid[0],
                               grid[1], id[0],   id[1],   grid[2], id[2]};
    block = (struct tesla_block){.shared_bytes = code->compute.shared_bytes, .barrier_count = 1};
    memset(block.shared, RUBBISH, sizeof(block.shared));
    memcpy(block.shared, header, sizeof(header));
    program.block = &block;
    program.globals_open = 1;
    program.globals[0] = (struct tesla_global){
        .surface = {.memory = {(uint8_t *)current->buffer, 0, current->buffer_bytes, "buffer"},
                    .linear = true},
        .limit = current->buffer_bytes - 1,
        .written = true};
    uint32_t threads = size[0] * size[1] * size[2], count = UTIL_DIVIDE_UP(threads, TESLA_LANES);
    for (uint32_t i = 0; i < count; i++) {
        warps[i].gpu = &gpu;
        warps[i].program = &program;
        tesla_for_lanes (lane) {
            uint32_t thread = i * TESLA_LANES + lane, row = thread / size[0];
            warps[i].registers[0][lane].u =
                row / size[1] << 26 | row % size[1] << 16 | thread % size[0];
        }
        tesla_run_warp(&warps[i],
                       tesla_first_lanes(UTIL_MIN(threads - i * TESLA_LANES, TESLA_LANES)));
    }
    while (warps->barrier) {
        for (uint32_t i = 0; i < count; i++)
            tesla_resume_warp(&warps[i]);
    }
}

static void execute(struct vgpu_job *job, const struct compiler_tesla_code *code)
{
    static const enum tesla_stage stages[] = {TESLA_VERTEX, TESLA_FRAGMENT, TESLA_GEOMETRY,
                                              TESLA_COMPUTE};
    static uint64_t address;
    size_t code_bytes = START + sizeof(uint32_t) * code->word_count;
    size_t constant_bytes = sizeof(uint32_t) * code->constant_count;
    uint32_t *words = vgpu_scratch(job, code_bytes),
             *constants = vgpu_scratch(job, constant_bytes + 4);
    compiler_tesla_place(code, START, words + START / 4);
    current->uniforms.storage_sizes = &current->buffer_bytes;
    compiler_tesla_constants(code, &current->uniforms, constants);
    address += UINT32_MAX;
    program = (struct tesla_program){
        .stage = stages[code->stage],
        .code = {(uint8_t *)words, address, code_bytes, "code"},
        .start = START,
        .register_count = code->registers,
        .output_count = code->stage == COMPILER_FRAGMENT ? 0 : code->result_count,
        .local_bytes = code->local_bytes,
        .stack_entries = code->stack_depth,
        .banks_open = 1,
        .banks = {{(uint8_t *)constants, 0, constant_bytes, "constants"}},
    };
    uint32_t control[2] = {0};
    util_field_set(nouveau_fields[NOUVEAU_3D_FP_CONTROL_DISCARDS], control,
                   code->fragment.discards);
    tesla_set(&channel, NOUVEAU_3D_FP_CONTROL, 0, *control);
    if (current->bind_textures)
        current->bind_textures(&program);
    warps->gpu = &gpu;
    warps->program = &program;
    warps->interpolate = interpolate;
    warps->emit = emit;
    memset(warps->registers, RUBBISH, sizeof(warps->registers));
    memset(warps->outputs, RUBBISH, sizeof(warps->outputs));
    memset(warps->local, RUBBISH, code->local_bytes / 4 * sizeof(tesla_row));
    current->emitted_count = 0;
    if (code->stage == COMPILER_COMPUTE) {
        run_block(code);
        return;
    }
    if (code->stage == COMPILER_VERTEX)
        set_up_vertices(code);
    else if (code->stage == COMPILER_GEOMETRY)
        set_up_primitives(code);
    current->executed = tesla_run_warp(warps, tesla_first_lanes(current->lanes));
    current->discarded = warps->discarded;
}

static void print_code(const struct compiler_tesla_code *code)
{
    struct util_text text = {0};
    compiler_tesla_disassemble(code, &text);
    printf("# harness: %s\n%s", compiler_stage_names[code->stage], util_text_string(&text));
    util_text_finish(&text);
}

const char *harness_run(struct harness *harness, const struct compiler_tesla_code *code)
{
    static struct vgpu_job job;
    job = (struct vgpu_job){.model = vgpu_model_named(harness->model), .gpu = &gpu};
    gpu.job = &job;
    gpu.model = job.model->details;
    gpu.channel = &channel;
    gpu.draw = &draw;
    current = harness;
    current_code = code;
    if (getenv("HARNESS_LISTING"))
        print_code(code);
    if (!setjmp(job.escape))
        execute(&job, code);
    vgpu_job_finish(&job);
    return *job.violation ? job.violation : NULL;
}

union ir_scalar harness_output(const struct harness *harness,
                               const struct compiler_tesla_code *code, enum ir_semantic semantic,
                               unsigned index, unsigned component, unsigned lane)
{
    if (code->stage == COMPILER_FRAGMENT) {
        unsigned number = semantic == IR_SEMANTIC_DEPTH ? code->result_count - 1 : 4 * index;
        return (union ir_scalar){.u = warps->registers[number + component][lane].u};
    }
    for (uint32_t i = 0; i < code->output_count; i++) {
        const struct compiler_tesla_varying *output = &code->outputs[i];
        if (output->semantic != semantic || output->index != index ||
            output->component != component)
            continue;
        if (code->stage == COMPILER_GEOMETRY)
            return harness->emitted[lane].results[output->result];
        if (output->result >= TESLA_SLOTS)
            return (union ir_scalar){.f = output->result == NOUVEAU_RESULT_ONE};
        return (union ir_scalar){.u = warps->outputs[output->result][lane].u};
    }
    return (union ir_scalar){.f = component == 3};
}
