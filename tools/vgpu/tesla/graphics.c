/* The 3D methods that act at once: bindings, constants, queries, and the vertices of a draw. */
#include "tools/vgpu/tesla/draw.h"
#include "util/clock.h"

static void add_element(struct tesla *gpu, struct tesla_element element)
{
    if (!gpu->channel->drawing)
        tesla_violation(gpu, "there is a vertex outside BEGIN and END");
    *(struct tesla_element *)tesla_append(gpu, &gpu->channel->elements, 1, sizeof(element)) =
        element;
}

static void add_index(struct tesla *gpu, uint32_t index)
{
    bool restarts = tesla_get(gpu, NOUVEAU_3D_RESTART_ENABLE) &&
                    index == tesla_get(gpu, NOUVEAU_3D_RESTART_INDEX);
    add_element(gpu, (struct tesla_element){restarts ? TESLA_RESTART : TESLA_FETCHED,
                                            index + tesla_get(gpu, NOUVEAU_3D_VERTEX_ID_BASE),
                                            index + tesla_get(gpu, NOUVEAU_3D_ELEMENT_BASE), 0});
}

/* The setup method cuts both ends off a run of packed indices, unless its count is 0. */
static void add_indices(struct tesla *gpu, uint32_t word, unsigned bits, enum nouveau_field count,
                        enum nouveau_field skip)
{
    uint32_t wanted = tesla_field(gpu, count), first = tesla_field(gpu, skip);
    for (unsigned low = 0; low < 32; low += bits)
        if (!wanted || gpu->channel->elements_seen++ - first < wanted)
            add_index(gpu, word >> low & ((1u << bits) - 1));
}

static void add_range(struct tesla *gpu, uint32_t first, uint32_t count)
{
    for (uint32_t i = first; i != first + count; i++)
        add_element(gpu, (struct tesla_element){TESLA_FETCHED, i, i, 0});
}

static void add_from_stream(struct tesla *gpu, struct tesla_element element, size_t word_count)
{
    element.id = tesla_get(gpu, NOUVEAU_3D_VERTEX_ID_BASE) + gpu->channel->next_id++;
    element.index = gpu->channel->words.count - word_count;
    add_element(gpu, element);
}

static void add_packed_word(struct tesla *gpu, uint32_t word)
{
    struct tesla_channel *channel = gpu->channel;
    if (!channel->words.count)
        channel->packed_words = tesla_packed_offset(gpu, TESLA_ATTRIBUTES);
    if (!channel->packed_words)
        tesla_violation(gpu, "no attribute takes data from the stream");
    *(uint32_t *)tesla_append(gpu, &channel->words, 1, sizeof(word)) = word;
    if (channel->words.count % channel->packed_words == 0)
        add_from_stream(gpu, (struct tesla_element){.kind = TESLA_PACKED}, channel->packed_words);
}

static void set_attribute(struct tesla *gpu, unsigned size, unsigned index, uint32_t word)
{
    struct tesla_channel *channel = gpu->channel;
    unsigned stride = size == 3 ? 4 : size, component = index % stride;
    union vgpu_value *value = channel->current[index / stride];
    value[component].u = word;
    for (unsigned i = size; i < 4; i++)
        value[i].f = i == 3;
    if (channel->drawing && index == size - 1) {
        size_t count = sizeof(channel->current) / sizeof(word);
        memcpy(tesla_append(gpu, &channel->words, count, sizeof(word)), channel->current,
               sizeof(channel->current));
        add_from_stream(gpu, (struct tesla_element){.kind = TESLA_CURRENT}, count);
    }
}

static void write_constant(struct tesla *gpu, uint32_t word)
{
    const struct tesla_constants *buffer =
        &gpu->channel->constants[tesla_field(gpu, NOUVEAU_3D_CB_POSITION_BUFFER)];
    uint32_t offset = 4 * gpu->channel->constant_word++;
    if (offset >= buffer->size)
        tesla_violation(gpu, "byte %u is outside a constant buffer of %u", offset, buffer->size);
    memcpy(vgpu_memory(gpu->job, buffer->address + offset, 4, VGPU_WRITE, "constant buffer"), &word,
           sizeof(word));
}

/* The three kinds of binding have their fields in one order: valid, unit, entry. */
static void bind(struct tesla *gpu, uint32_t *units, uint32_t count, uint32_t value,
                 enum nouveau_field valid, enum nouveau_field unit)
{
    uint32_t words[2] = {value}, index = nouveau_unpack(unit, words);
    if (index >= count)
        tesla_violation(gpu, "there is no unit %u", index);
    units[index] = nouveau_unpack(valid, words) ? nouveau_unpack(unit + 1, words) + 1 : 0;
}

/* An odd selection is a counter of 64 bits, which takes the place of the sequence too. */
static uint64_t query_result(const struct tesla *gpu)
{
    const struct tesla_channel *channel = gpu->channel;
    uint32_t select = tesla_field(gpu, NOUVEAU_3D_QUERY_GET_SELECT), value = 0;
    uint32_t index = tesla_field(gpu, NOUVEAU_3D_QUERY_GET_INDEX);
    if (select % 2 && select / 2 < TESLA_STATISTICS)
        return channel->statistics[select / 2];
    if (select == NOUVEAU_SELECT_SAMPLES)
        value = channel->samples_passed;
    else if (select == NOUVEAU_SELECT_FEEDBACK_OFFSET && index < TESLA_FEEDBACK_BUFFERS)
        value = channel->feedback_offsets[index];
    else if (select != NOUVEAU_SELECT_ZERO)
        tesla_violation(gpu, "the counter %u is not simulated", select);
    return (uint64_t)value << 32 | tesla_get(gpu, NOUVEAU_3D_QUERY_SEQUENCE);
}

static void write_query(struct tesla *gpu)
{
    uint64_t time = (uint64_t)util_now(), address = tesla_address(gpu, NOUVEAU_3D_QUERY_ADDRESS);
    uint64_t result = query_result(gpu);
    uint32_t report[] = {(uint32_t)result, result >> 32, (uint32_t)time, time >> 32};
    size_t count = tesla_field(gpu, NOUVEAU_3D_QUERY_GET_SHORT) ? 1 : UTIL_COUNT(report);
    if (address % (4 * count))
        tesla_violation(gpu, "the query's address is not aligned");
    uint32_t *target = vgpu_memory(gpu->job, address, 4 * count, VGPU_WRITE, "query");
    /* The program polls the first word, so that comes last. */
    while (count--)
        __atomic_store_n(&target[count], report[count], __ATOMIC_RELEASE);
}

static bool condition_holds(const struct tesla *gpu)
{
    uint32_t mode = tesla_get(gpu, NOUVEAU_3D_COND_MODE);
    if (mode != NOUVEAU_COND_EQUAL && mode != NOUVEAU_COND_NOT_EQUAL) {
        tesla_expect(gpu, NOUVEAU_3D_COND_MODE, 0, NOUVEAU_COND_ALWAYS);
        return true;
    }
    const uint8_t *reports = vgpu_memory(gpu->job, tesla_address(gpu, NOUVEAU_3D_COND_ADDRESS), 32,
                                         VGPU_READ, "condition");
    return !memcmp(reports, reports + 16, 8) == (mode == NOUVEAU_COND_EQUAL);
}

static void show_programs(struct tesla *gpu, void (*show)(struct tesla *, enum tesla_stage))
{
    for (enum tesla_stage stage = TESLA_VERTEX; stage <= TESLA_FRAGMENT; stage++)
        if (stage != TESLA_GEOMETRY || tesla_get(gpu, NOUVEAU_3D_GP_ENABLE))
            show(gpu, stage);
}

static void begin_or_end(struct tesla *gpu, bool begin)
{
    struct tesla_channel *channel = gpu->channel;
    if (channel->drawing == begin)
        tesla_violation(gpu, "BEGIN and END do not alternate");
    channel->drawing = begin;
    if (begin) {
        channel->elements.count = channel->words.count = channel->next_id = 0;
        channel->instance =
            tesla_field(gpu, NOUVEAU_3D_BEGIN_NEXT_INSTANCE) ? channel->instance + 1 : 0;
    } else if (gpu->output) {
        show_programs(gpu, tesla_print_program);
    } else if (condition_holds(gpu) && !gpu->job->idle) {
        if (gpu->job->shaders)
            show_programs(gpu, tesla_list_program);
        tesla_draw(gpu);
    }
}

void tesla_graphics_method(struct tesla *gpu, enum nouveau_method method, unsigned index,
                           uint32_t value)
{
    struct tesla_channel *channel = gpu->channel;
    uint32_t number;
    switch (method) {
    case NOUVEAU_3D_BEGIN:
    case NOUVEAU_3D_END:
        begin_or_end(gpu, method == NOUVEAU_3D_BEGIN);
        break;
    case NOUVEAU_3D_VERTEX_COUNT:
        add_range(gpu, tesla_get(gpu, NOUVEAU_3D_VERTEX_FIRST), value);
        break;
    case NOUVEAU_3D_FEEDBACK_BYTES:
        tesla_expect(gpu, NOUVEAU_3D_FEEDBACK_BASE, 0, 0);
        add_range(gpu, 0, value / UTIL_MAX(tesla_get(gpu, NOUVEAU_3D_FEEDBACK_STRIDE), 1));
        break;
    case NOUVEAU_3D_ELEMENT_U32:
        add_index(gpu, value);
        break;
    case NOUVEAU_3D_ELEMENT_U16:
        add_indices(gpu, value, 16, NOUVEAU_3D_ELEMENT_U16_SETUP_COUNT,
                    NOUVEAU_3D_ELEMENT_U16_SETUP_SKIP);
        break;
    case NOUVEAU_3D_ELEMENT_U8:
        add_indices(gpu, value, 8, NOUVEAU_3D_ELEMENT_U8_SETUP_COUNT,
                    NOUVEAU_3D_ELEMENT_U8_SETUP_SKIP);
        break;
    case NOUVEAU_3D_ELEMENT_U16_SETUP:
    case NOUVEAU_3D_ELEMENT_U8_SETUP:
        channel->elements_seen = 0;
        break;
    case NOUVEAU_3D_VERTEX_ID_BASE:
        channel->next_id = 0;
        break;
    case NOUVEAU_3D_VERTEX_DATA:
        add_packed_word(gpu, value);
        break;
    case NOUVEAU_3D_ATTRIBUTE_1F ... NOUVEAU_3D_ATTRIBUTE_4F:
        set_attribute(gpu, 1 + method - NOUVEAU_3D_ATTRIBUTE_1F, index, value);
        break;
    case NOUVEAU_3D_CB_DEF_SET:
        number = tesla_field(gpu, NOUVEAU_3D_CB_DEF_SET_SIZE);
        channel->constants[tesla_field(gpu, NOUVEAU_3D_CB_DEF_SET_BUFFER)] =
            (struct tesla_constants){tesla_address(gpu, NOUVEAU_3D_CB_DEF_ADDRESS),
                                     number ? number : 1 << 16};
        break;
    case NOUVEAU_3D_CB_POSITION:
        channel->constant_word = tesla_field(gpu, NOUVEAU_3D_CB_POSITION_WORD);
        break;
    case NOUVEAU_3D_CB_DATA:
        write_constant(gpu, value);
        break;
    case NOUVEAU_3D_BIND_CB:
        number = tesla_field(gpu, NOUVEAU_3D_BIND_CB_PROGRAM);
        if (number && number != NOUVEAU_PROGRAM_GEOMETRY && number != NOUVEAU_PROGRAM_FRAGMENT)
            tesla_violation(gpu, "there is no program %u", number);
        bind(gpu, channel->banks[number ? number - 1 : TESLA_VERTEX], TESLA_BANKS, value,
             NOUVEAU_3D_BIND_CB_VALID, NOUVEAU_3D_BIND_CB_BANK);
        break;
    case NOUVEAU_3D_BIND_TIC:
        bind(gpu, channel->textures[index], TESLA_TEXTURES, value, NOUVEAU_3D_BIND_TIC_VALID,
             NOUVEAU_3D_BIND_TIC_UNIT);
        break;
    case NOUVEAU_3D_BIND_TSC:
        bind(gpu, channel->samplers[index], TESLA_SAMPLERS, value, NOUVEAU_3D_BIND_TSC_VALID,
             NOUVEAU_3D_BIND_TSC_UNIT);
        break;
    case NOUVEAU_3D_TIC_FLUSH:
        memset(channel->texture_cache, 0, sizeof(channel->texture_cache));
        /* fall through */
    case NOUVEAU_3D_TEX_CACHE_CTL:
        gpu->stale[TESLA_TEXEL_CACHE].count = 0;
        break;
    case NOUVEAU_3D_VERTEX_ARRAY_FLUSH:
        gpu->stale[TESLA_VERTEX_CACHE].count = 0;
        break;
    case NOUVEAU_3D_TSC_FLUSH:
        memset(channel->sampler_cache, 0, sizeof(channel->sampler_cache));
        break;
    case NOUVEAU_3D_CODE_CB_FLUSH:
        gpu->code_flushes++;
        gpu->stale[TESLA_CONSTANT_CACHE].count = 0;
        break;
    case NOUVEAU_3D_STRMOUT_OFFSET:
        channel->feedback_offsets[index] = value;
        break;
    case NOUVEAU_3D_STRMOUT_LATCH:
        channel->primitives_fed = 0;
        if (gpu->model->class_3d == NOUVEAU_CLASS_3D_NV50)
            memset(channel->feedback_offsets, 0, sizeof(channel->feedback_offsets));
        break;
    case NOUVEAU_3D_COUNTER_RESET:
        if (value == NOUVEAU_RESET_SAMPLES)
            channel->samples_passed = 0;
        break;
    case NOUVEAU_3D_QUERY_GET:
        write_query(gpu);
        break;
    case NOUVEAU_3D_CLEAR_BUFFERS:
        if (!gpu->output && condition_holds(gpu))
            tesla_clear(gpu);
        break;
    default:
        break;
    }
}
