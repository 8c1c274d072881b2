/* Recording a clear: as the pass's load operation if it can be, else as a chunk. */
#include "soft/queue.h"

static struct soft_fill make_fill(const struct soft_pass *pass, unsigned index,
                                  const struct device_clear *clear)
{
    enum util_format format = pass->attachments[index].surface.format;
    const struct util_format_info *info = util_format_info(format);
    struct soft_fill fill = {0};
    soft_aspect_bits(pass, index, clear->aspects, clear->color_mask, fill.mask);
    if (index == SOFT_DEPTH) {
        fill.value[0] = kernel_depth_bits(clear->depth, info->depth_bits);
        if (info->stencil_bits) {
            fill.value[0] |= (uint32_t)clear->stencil << info->channels[1].shift;
            fill.mask[0] &= ~((~clear->stencil_mask & 0xffU) << info->channels[1].shift);
        }
    } else {
        util_format_pack(format, &clear->color, fill.value);
    }
    return fill;
}

enum device_result soft_clear(struct device_queue *base, const struct device_clear *clear)
{
    struct soft_queue *queue = soft_queue(base);
    struct soft_pass *pass = &queue->pass;
    struct device_rect rect = clear->rect;
    if (queue->lost)
        return DEVICE_LOST;
    if (rect.width <= 0 || rect.height <= 0)
        return DEVICE_OK;

    if (!queue->chunk_count && (uint32_t)rect.width == pass->desc.width &&
        (uint32_t)rect.height == pass->desc.height) {
        util_for_each_bit (i, pass->present) {
            struct soft_fill fill = make_fill(pass, i, clear), *load = &pass->attachments[i].load;
            for (unsigned word = 0; word < 4; word++) {
                load->value[word] ^= (load->value[word] ^ fill.value[word]) & fill.mask[word];
                load->mask[word] |= fill.mask[word];
            }
        }
        pass->pending = true;
        return DEVICE_OK;
    }

    if (queue->primitive_count >= pass->primitive_limit) {
        enum device_result result = soft_finish(queue, 0);
        if (result != DEVICE_OK)
            return result;
    }
    struct soft_clear *recorded = soft_allocate(&queue->memory, sizeof(*recorded));
    struct soft_chunk *chunk = recorded ? soft_add_chunk(queue) : NULL;
    if (!chunk)
        return DEVICE_OUT_OF_MEMORY;
    *recorded = (struct soft_clear){
        .bounds = {{rect.x, rect.y}, {rect.x + rect.width - 1, rect.y + rect.height - 1}}};
    util_for_each_bit (i, pass->present)
        recorded->fills[i] = make_fill(pass, i, clear);
    *chunk = (struct soft_chunk){.clear = recorded};
    queue->primitive_count += sizeof(struct soft_run) / sizeof(void *);
    return DEVICE_OK;
}
