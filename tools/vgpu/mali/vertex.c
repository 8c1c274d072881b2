/* The vertex shader's command stream: fetches attributes, runs the program and stores outputs. */
#include "tools/vgpu/mali/geometry.h"
#include "tools/vgpu/units/format.h"

struct array {
    struct vgpu_span memory;
    struct vgpu_format format;
    uint32_t stride, bytes;
};

struct stream {
    struct vgpu_job *job;
    struct mali_registers registers;
    struct mali_gp_program program;
    uint32_t program_address;
    enum lima_record previous[2]; /* the last two commands of synchronisation or drawing */
    struct mali_shaded *draws;
    size_t draw_count;
};

static struct vgpu_format array_format(uint32_t type, uint32_t components)
{
    static const uint8_t types[][2] = {
        [LIMA_TYPE_FLOAT] = {VGPU_FLOAT, 32},   [LIMA_TYPE_S32] = {VGPU_SSCALED, 32},
        [LIMA_TYPE_U32] = {VGPU_USCALED, 32},   [LIMA_TYPE_HALF] = {VGPU_FLOAT, 16},
        [LIMA_TYPE_S16] = {VGPU_SSCALED, 16},   [LIMA_TYPE_U16] = {VGPU_USCALED, 16},
        [LIMA_TYPE_S8] = {VGPU_SSCALED, 8},     [LIMA_TYPE_U8] = {VGPU_USCALED, 8},
        [LIMA_TYPE_SNORM8] = {VGPU_SNORM, 8},   [LIMA_TYPE_UNORM8] = {VGPU_UNORM, 8},
        [LIMA_TYPE_SNORM16] = {VGPU_SNORM, 16}, [LIMA_TYPE_UNORM16] = {VGPU_UNORM, 16},
        [LIMA_TYPE_SNORM32] = {VGPU_SNORM, 32}, [LIMA_TYPE_UNORM32] = {VGPU_UNORM, 32},
        [LIMA_TYPE_FIXED] = {VGPU_FIXED, 32}};
    struct vgpu_format format = {.number = types[type][0], .channel = VGPU_RGBA};
    memset(format.bits, types[type][1], components);
    return format;
}

/* `draw` is NULL for an attribute. */
static struct array open_array(struct vgpu_job *job, uint32_t table, unsigned index,
                               struct mali_shaded *draw)
{
    uint32_t words[LIMA_ARRAY_WORDS];
    mali_read(job, LIMA_ARRAY, table + index * sizeof(words), words);
    uint32_t address = lima_unpack(words, LIMA_ARRAY_ADDRESS);
    uint32_t type = lima_unpack(words, LIMA_ARRAY_TYPE);
    uint32_t last = lima_unpack(words, LIMA_ARRAY_LAST_COMPONENT);
    struct array array = {.format = array_format(type, last + 1),
                          .stride = lima_unpack(words, LIMA_ARRAY_STRIDE)};
    if (draw && type == LIMA_TYPE_FOR_TILER && last <= LIMA_TILER_POINT_SIZE) {
        uint32_t components = last == LIMA_TILER_POSITION ? 4 : 1;
        *(last == LIMA_TILER_POSITION ? &draw->positions : &draw->point_sizes) = address;
        array.format = array_format(LIMA_TYPE_FLOAT, components);
        if (array.stride != components * sizeof(float))
            vgpu_violation(job, "the tiler needs positions and point sizes without gaps");
    } else if (draw && type != LIMA_TYPE_FLOAT && type != LIMA_TYPE_HALF) {
        vgpu_violation(job, "a varying is neither fp32 nor fp16");
    }
    array.bytes = vgpu_format_bytes(&array.format);
    array.memory =
        vgpu_span(job, address, draw ? VGPU_WRITE : VGPU_READ, draw ? "varying" : "attribute");
    return array;
}

static void prepare_program(struct stream *stream, struct mali_gp_vertex *vertex)
{
    struct vgpu_job *job = stream->job;
    const struct mali_registers *registers = &stream->registers;
    struct mali_gp_program *program = &stream->program;
    uint32_t address = mali_register(job, registers, LIMA_VS_PROGRAM_ADDRESS);
    uint32_t count = mali_register(job, registers, LIMA_VS_PROGRAM_COUNT);
    if (!program->words || address != stream->program_address || count != program->count)
        mali_gp_load(job, program, stream->program_address = address, count);
    mali_command(job, registers, LIMA_VS_UNKNOWN_41);
    if (mali_register(job, registers, LIMA_VS_PROGRAM_INFO_LAST) != count - 1)
        vgpu_violation(job, "VS_PROGRAM and VS_PROGRAM_INFO disagree on the program's length");
    if (program->last_attribute_load >
        mali_register(job, registers, LIMA_VS_PROGRAM_INFO_LAST_ATTRIBUTE_LOAD))
        vgpu_violation(job, "instruction %u loads an attribute after LAST_ATTRIBUTE_LOAD",
                       program->last_attribute_load);
    if (!program->uniform_count && !program->uses_memory)
        return;
    uint32_t uniforms = mali_register(job, registers, LIMA_VS_UNIFORMS_COUNT);
    if (program->uniform_count > uniforms)
        vgpu_violation(job, "the program reads uniform %u, but %u were loaded",
                       program->uniform_count - 1, uniforms);
    /* Mesa adds its own to as many as the processor holds, and need not read them all. */
    uniforms = UTIL_MIN(uniforms, GPIR_MAX_UNIFORMS);
    size_t bytes = uniforms * sizeof(*vertex->uniforms);
    address = mali_register(job, registers, LIMA_VS_UNIFORMS_ADDRESS);
    memcpy(vertex->uniforms, vgpu_memory(job, address, bytes, VGPU_READ, "uniforms"), bytes);
    vertex->uniform_count = uniforms;
}

static void shade(struct stream *stream, struct mali_shaded *draw)
{
    struct vgpu_job *job = stream->job;
    const struct mali_registers *registers = &stream->registers;
    const struct mali_place place = *mali_place(job);
    struct mali_gp_vertex vertex = {0};
    struct array attributes[GPIR_REGISTERS], outputs[GPIR_REGISTERS];
    prepare_program(stream, &vertex);
    if (job->shaders)
        mali_list_vertex_program(job, &stream->program);

    uint32_t inputs = mali_register(job, registers, LIMA_VS_COUNTS_LAST_ATTRIBUTE) + 1;
    uint32_t output_count = mali_register(job, registers, LIMA_VS_COUNTS_LAST_VARYING) + 1;
    if (inputs != mali_register(job, registers, LIMA_VS_ATTRIBUTES_COUNT) ||
        output_count != mali_register(job, registers, LIMA_VS_VARYINGS_COUNT))
        vgpu_violation(job, "VS_COUNTS disagrees with VS_ATTRIBUTES or VS_VARYINGS");
    if (stream->program.attributes >> inputs)
        vgpu_violation(job, "the program reads more than the %u attributes given", inputs);
    util_for_each_bit (i, stream->program.attributes)
        attributes[i] =
            open_array(job, mali_register(job, registers, LIMA_VS_ATTRIBUTES_ADDRESS), i, NULL);
    for (unsigned i = 0; i < output_count; i++)
        outputs[i] =
            open_array(job, mali_register(job, registers, LIMA_VS_VARYINGS_ADDRESS), i, draw);
    *mali_place(job) = place;

    for (uint64_t index = 0; index < draw->count; index++) {
        union vgpu_value value[4];
        util_for_each_bit (i, stream->program.attributes) {
            const struct array *array = &attributes[i];
            vgpu_unpack(&array->format,
                        vgpu_span_at(job, &array->memory, index * array->stride, array->bytes),
                        value);
            memcpy(vertex.attributes[i], value, sizeof(value));
            job->counters.bytes_read += array->bytes;
        }
        mali_gp_run(job, &stream->program, &vertex);
        for (unsigned i = 0; i < output_count; i++) {
            const struct array *array = &outputs[i];
            memcpy(value, vertex.outputs[i], sizeof(value));
            vgpu_pack(&array->format,
                      vgpu_span_at(job, &array->memory, index * array->stride, array->bytes), value,
                      15);
            job->counters.bytes_written += array->bytes;
        }
    }
    job->counters.vertices += draw->count;
}

static void run_command(struct stream *stream, enum lima_record command, const uint32_t words[2])
{
    enum lima_record *previous = stream->previous;
    if (command == LIMA_VS_DRAW) {
        struct mali_shaded *draw = &stream->draws[stream->draw_count++];
        draw->count = lima_unpack(words, LIMA_VS_DRAW_COUNT);
        draw->indexed = lima_unpack(words, LIMA_VS_DRAW_INDEXED);
        if (draw->indexed == (previous[0] == LIMA_VS_BEGIN_ARRAYS && previous[1] == LIMA_VS_WAIT))
            vgpu_violation(
                stream->job,
                "VS_BEGIN_ARRAYS and VS_WAIT come before draws of arrays, and no others");
        shade(stream, draw);
    } else if (command == LIMA_VS_SIGNAL || command == LIMA_VS_END_ARRAYS) {
        if (previous[0] != LIMA_VS_DRAW || previous[1] != LIMA_VS_FLUSH)
            vgpu_violation(stream->job, "the tiler is told of vertices without a VS_FLUSH");
        struct mali_shaded *draw = &stream->draws[stream->draw_count - 1];
        if (draw->indexed != (command == LIMA_VS_SIGNAL))
            vgpu_violation(stream->job, "this ends the other kind of draw");
        draw->signalled = true;
    } else if (command < LIMA_VS_BEGIN_ARRAYS) {
        memcpy(stream->registers.words[command], words, MALI_COMMAND_BYTES);
        stream->registers.written[command] = true;
        return;
    }
    previous[0] = previous[1];
    previous[1] = command;
}

struct mali_shaded *mali_run_vertex_stream(struct vgpu_job *job, const uint32_t *frame,
                                           size_t *count)
{
    uint32_t start = lima_unpack(frame, LIMA_GP_FRAME_VS_START);
    uint32_t end = lima_unpack(frame, LIMA_GP_FRAME_VS_END);
    *count = 0;
    if (start == end)
        return NULL;
    vgpu_memory(job, start, end - start, 0, "VS command stream");
    struct stream *stream = vgpu_scratch(job, sizeof(*stream));
    stream->job = job;
    stream->previous[0] = stream->previous[1] = LIMA_VS_SIGNAL;
    stream->draws = vgpu_scratch(job, (end - start) / MALI_COMMAND_BYTES * sizeof(*stream->draws));
    for (uint32_t address = start; address < end; address += MALI_COMMAND_BYTES) {
        uint32_t words[2];
        run_command(stream, mali_read_command(job, MALI_VS_STREAM, address, words), words);
    }
    *count = stream->draw_count;
    return stream->draws;
}
