/* Prints a captured job: its frame, commands, descriptors and programs. */
#include "tools/vgpu/mali/geometry.h"
#include "tools/vgpu/mali/pixel.h"

#define MAX_REMEMBERED 4096

struct decoder {
    struct vgpu_job *job;
    FILE *output;
    uint32_t primitives;
    size_t printed_count;
    uint32_t printed[MAX_REMEMBERED]; /* the addresses of states and programs */
};

static bool is_new(struct decoder *decoder, uint32_t address)
{
    for (size_t i = UTIL_MIN(decoder->printed_count, MAX_REMEMBERED); i-- > 0;)
        if (decoder->printed[i] == address)
            return false;
    decoder->printed[decoder->printed_count++ % MAX_REMEMBERED] = address;
    return true;
}

static void print_at(struct decoder *decoder, uint32_t address, int indent, enum lima_record record,
                     const uint32_t *words)
{
    fprintf(decoder->output, "%08x %*s", address, indent, "");
    mali_print_record(decoder->output, record, words);
}

/* A descriptor that the job never reads may hold anything, so nothing is checked here. */
static void print_descriptor(struct decoder *decoder, uint32_t address, enum lima_record record)
{
    uint32_t words[LIMA_MAX_WORDS];
    size_t size = lima_record_words[record] * sizeof(*words);
    memcpy(words, vgpu_memory(decoder->job, address, size, VGPU_READ, mali_record_name(record)),
           size);
    print_at(decoder, address, 2, record, words);
}

static void print_program(struct decoder *decoder, uint32_t address, bool fragment, uint32_t count)
{
    if (!is_new(decoder, address))
        return;
    struct vgpu_span span = vgpu_span(decoder->job, address, VGPU_READ, "program");
    const uint32_t *words = (const uint32_t *)span.data;
    size_t room = span.size / sizeof(*words);
    struct util_text text = {0};
    if (fragment)
        ppir_disassemble(&text, words, ppir_program_length(words, room));
    else
        gpir_disassemble(&text, words, UTIL_MIN(count, room / GPIR_WORDS));
    fputs(util_text_string(&text), decoder->output);
    util_text_finish(&text);
}

static void print_operands(struct decoder *decoder, enum lima_record command, const uint32_t *words)
{
    if (command == LIMA_VS_PROGRAM)
        print_program(decoder, lima_unpack(words, LIMA_VS_PROGRAM_ADDRESS), false,
                      lima_unpack(words, LIMA_VS_PROGRAM_COUNT));
    if (command != LIMA_VS_ATTRIBUTES && command != LIMA_VS_VARYINGS)
        return;
    /* The two commands have the same fields. */
    uint32_t table = lima_unpack(words, LIMA_VS_VARYINGS_ADDRESS);
    for (uint32_t i = 0; i < lima_unpack(words, LIMA_VS_VARYINGS_COUNT); i++)
        print_descriptor(decoder, table + i * LIMA_ARRAY_WORDS * sizeof(*words), LIMA_ARRAY);
}

static void print_stream(struct decoder *decoder, enum mali_stream stream, uint32_t start,
                         uint32_t end)
{
    for (uint32_t address = start; address < end; address += MALI_COMMAND_BYTES) {
        uint32_t words[2];
        enum lima_record command = mali_read_command(decoder->job, stream, address, words);
        print_at(decoder, address, 0, command, words);
        print_operands(decoder, command, words);
    }
}

static void print_state(void *context, const struct mali_batch *batch,
                        const uint32_t vertices[3] UTIL_UNUSED)
{
    struct decoder *decoder = context;
    uint32_t words[LIMA_STATE_WORDS];
    decoder->primitives++;
    if (!is_new(decoder, batch->state))
        return;
    mali_read(decoder->job, LIMA_STATE, batch->state, words);
    print_at(decoder, batch->state, 0, LIMA_STATE, words);
    for (uint32_t i = 0; i < lima_unpack(words, LIMA_STATE_TEXTURE_COUNT); i++) {
        uint32_t address = mali_texture_address(decoder->job, words, i);
        if (vgpu_binding_at(decoder->job, address))
            print_descriptor(decoder, address, LIMA_TEXTURE);
    }
    print_program(decoder, lima_unpack(words, LIMA_STATE_PROGRAM), true, 0);
}

static void print_tile(void *context, uint32_t x, uint32_t y, uint32_t list,
                       struct mali_block block)
{
    struct decoder *decoder = context;
    decoder->primitives = 0;
    mali_list_walk(decoder->job, list, block, print_state, decoder);
    fprintf(decoder->output, "%08x tile %u, %u: %u primitives\n", list, x, y, decoder->primitives);
}

void mali_decode(struct vgpu_job *job, FILE *output)
{
    const struct lima_task *task = mali_begin(job);
    const uint32_t *frame = task->frame;
    struct decoder decoder = {.job = job, .output = output};
    if (task->pipe == LIMA_PIPE_GP) {
        mali_print_record(output, LIMA_GP_FRAME, frame);
        print_stream(&decoder, MALI_VS_STREAM, lima_unpack(frame, LIMA_GP_FRAME_VS_START),
                     lima_unpack(frame, LIMA_GP_FRAME_VS_END));
        print_stream(&decoder, MALI_PLBU_STREAM, lima_unpack(frame, LIMA_GP_FRAME_PLBU_START),
                     lima_unpack(frame, LIMA_GP_FRAME_PLBU_END));
        return;
    }
    mali_print_record(output, LIMA_PP_FRAME, frame);
    for (unsigned i = 0; i < LIMA_WRITE_BACKS; i++)
        if (lima_unpack(task->write_backs[i], LIMA_WRITE_BACK_SOURCE) != LIMA_SOURCE_NONE)
            mali_print_record(output, LIMA_WRITE_BACK, task->write_backs[i]);
    if (task->use_dlbu)
        mali_print_record(output, LIMA_DLBU, task->dlbu);
    mali_walk_tiles(job, task, print_tile, &decoder);
}
