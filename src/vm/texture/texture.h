/* Texture and surface objects, as kernels see them. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum { TEXTURE_AXES = 3, TEXTURE_CHANNELS = 4, MOST_TEXTURE_LEVELS = 18, CUBE_FACES = 6 };

typedef enum { CHANNEL_UNSIGNED, CHANNEL_SIGNED, CHANNEL_FLOAT } ChannelKind;
typedef enum { EDGE_WRAP, EDGE_CLAMP, EDGE_MIRROR, EDGE_BORDER } Edge;

typedef struct {
    uint64_t address, pitch, slice_pitch;
    uint32_t size[TEXTURE_AXES]; /* in texels, none zero; the last counts layers and faces too */
} TextureLevel;

typedef struct {
    bool is_surface;
    ChannelKind kind;
    uint32_t channel_bytes, channels;
    Edge edges[TEXTURE_AXES];
    float border[TEXTURE_CHANNELS];
    bool scales_coordinates; /* they run from 0 to 1 */
    bool scales_values;      /* integers are read as floats from 0, or -1, to 1 */
    bool is_srgb;
    bool blends_texels, blends_levels;
    float level_bias, least_level, most_level;
    uint32_t level_count;
    TextureLevel levels[MOST_TEXTURE_LEVELS];
} Texture;

/* Gives it a handle, or zero if there are too many. It must last until it is withdrawn. */
uint64_t texture_publish(Texture *texture);
/* Null if the handle is not in use. */
Texture *texture_find(uint64_t handle);
/* Returns what texture_find() would have. No kernel may be using it. */
Texture *texture_withdraw(uint64_t handle);
/* No handle has been greater. */
uint64_t texture_greatest_handle(void);

static inline uint32_t texel_bytes(const Texture *texture)
{
    return texture->channels * texture->channel_bytes;
}
