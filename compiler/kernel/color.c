/* A fragment's colour into the tile: packing, blending, the write mask and coverage. */
#include "compiler/kernel/lowering.h"
#include "compiler/sampler/sampler.h"

static bool is_four_bytes(const struct util_format_info *format)
{
    return format->bytes == 4 && format->type == UTIL_UNORM && format->channels[0].bits == 8;
}

void kernel_write_color(struct kernel_lowering *lowering, unsigned target, struct ir_ref color,
                        struct ir_ref offset, const struct ir_ref *covered)
{
    struct ir_builder *builder = &lowering->each;
    const struct compiler_color_target *state = &lowering->key->targets[target];
    const struct util_format_info *format = util_format_info(state->format);
    unsigned word_count = kernel_pixel_words(state->format);
    struct ir_ref tile =
        ir_load(&lowering->once, KERNEL_POINTER, lowering->job, IR_NONE,
                (int32_t)(offsetof(struct kernel_fragment_job, colors) + target * sizeof(void *)));
    uint32_t kept[4];
    kernel_channel_bits(state->format, ~state->write_mask & 15U, kept);
    struct ir_ref packed = color.count == 1 ? color : sampler_pack(builder, state->format, color);

    for (unsigned sample = 0; sample < UTIL_MAX(lowering->key->samples, 1U); sample++) {
        int32_t plane = (int32_t)(sample * word_count) * KERNEL_PLANE_BYTES;
        struct ir_ref old[4] = {0}, words = packed;
        for (unsigned i = 0; i < word_count; i++)
            old[i] = ir_load_lanes(builder, IR_INT, tile, offset,
                                   plane + (int32_t)i * KERNEL_PLANE_BYTES);

        if (state->blend && is_four_bytes(format)) {
            words = kernel_blend_bytes(lowering, state, packed, old[0]);
        } else if (state->blend) {
            struct ir_ref stored = word_count == 1 ? old[0] : ir_vector(builder, word_count, old);
            stored = sampler_unpack(builder, state->format, stored);
            words = sampler_pack(builder, state->format,
                                 kernel_blend_floats(lowering, state, color, stored));
        }

        for (unsigned i = 0; i < word_count; i++) {
            struct ir_ref word = ir_channel(words, i);
            if (kept[i])
                word = ir_ior(builder, ir_iand(builder, word, ir_int(builder, ~kept[i])),
                              ir_iand(builder, old[i], ir_int(builder, kept[i])));
            ir_store_lanes(builder, tile, offset, plane + (int32_t)i * KERNEL_PLANE_BYTES,
                           ir_select(builder, covered[sample], word, old[i]));
        }
    }
}
