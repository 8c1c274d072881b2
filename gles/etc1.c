/* ETC1, as OES_compressed_ETC1_RGB8_texture defines it. A texture is decoded as it is given. */
#include "gles/formats.h"

static const uint8_t modifiers[8][2] = {{2, 8},   {5, 17},  {9, 29},   {13, 42},
                                        {18, 60}, {24, 80}, {33, 106}, {47, 183}};

/* One channel's base colour in one half of a block. */
static int base_color(unsigned byte, bool differential, unsigned half)
{
    if (!differential)
        return (int)(half ? byte & 15 : byte >> 4) * 17;
    int delta = (int)(byte & 3) - (int)(byte & 4);
    int value = ((int)(byte >> 3) + (half ? delta : 0)) & 31;
    return value << 3 | value >> 2;
}

static void decode_block(const uint8_t *block, uint32_t width, uint32_t height, uint8_t *pixels,
                         size_t stride)
{
    bool differential = block[3] & 2, flipped = block[3] & 1;
    unsigned signs = block[4] << 8 | block[5], magnitudes = block[6] << 8 | block[7];
    for (uint32_t y = 0; y < height; y++) {
        for (uint32_t x = 0; x < width; x++) {
            unsigned half = (flipped ? y : x) / 2, index = x * 4 + y;
            int modifier = modifiers[block[3] >> (half ? 2 : 5) & 7][magnitudes >> index & 1];
            if (signs >> index & 1)
                modifier = -modifier;
            uint8_t *pixel = pixels + y * stride + x * 4;
            for (unsigned channel = 0; channel < 3; channel++) {
                int value = base_color(block[channel], differential, half) + modifier;
                pixel[channel] = (uint8_t)UTIL_CLAMP(value, 0, 255);
            }
            pixel[3] = 255;
        }
    }
}

void gles_etc1_decode(const uint8_t *blocks, uint32_t width, uint32_t height, uint8_t *pixels)
{
    size_t stride = (size_t)width * 4;
    for (uint32_t y = 0; y < height; y += 4)
        for (uint32_t x = 0; x < width; x += 4, blocks += 8)
            decode_block(blocks, UTIL_MIN(width - x, 4), UTIL_MIN(height - y, 4),
                         pixels + y * stride + x * 4, stride);
}
