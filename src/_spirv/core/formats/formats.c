/* Which formats there are. */
#include "formats.h"

#include "generated/constants.h"

#define FORMAT(name, kind, ...) [SV_ImageFormat_##name] = {SV_TEXEL_##kind, {__VA_ARGS__}, false}
#define R_RG_RGBA(bits, ending, kind)                                                              \
    FORMAT(R##bits##ending, kind, bits), FORMAT(Rg##bits##ending, kind, bits, bits),               \
        FORMAT(Rgba##bits##ending, kind, bits, bits, bits, bits)

/* Vulkan's "Compatibility Between SPIR-V Image Formats and Vulkan Formats". */
static const sv_texel_format IMAGE_FORMATS[] = {
    R_RG_RGBA(16, f, FLOAT),
    R_RG_RGBA(32, f, FLOAT),
    R_RG_RGBA(8, , UNORM),
    R_RG_RGBA(16, , UNORM),
    R_RG_RGBA(8, Snorm, SNORM),
    R_RG_RGBA(16, Snorm, SNORM),
    R_RG_RGBA(8, ui, UINT),
    R_RG_RGBA(16, ui, UINT),
    R_RG_RGBA(32, ui, UINT),
    R_RG_RGBA(8, i, SINT),
    R_RG_RGBA(16, i, SINT),
    R_RG_RGBA(32, i, SINT),
    FORMAT(R11fG11fB10f, FLOAT, 11, 11, 10),
    FORMAT(Rgb10A2, UNORM, 10, 10, 10, 2),
    FORMAT(Rgb10a2ui, UINT, 10, 10, 10, 2),
    FORMAT(R64ui, UINT, 64),
    FORMAT(R64i, SINT, 64),
};

sv_texel_format sv_image_format(uint32_t image_format) {
    return IMAGE_FORMATS[image_format < SV_COUNT(IMAGE_FORMATS) ? image_format
                                                                : SV_ImageFormat_Unknown];
}

static bool kind_has_width(sv_texel_kind kind, uint32_t bits) {
    switch (kind) {
    case SV_TEXEL_FLOAT: return bits == 10 || bits == 11 || bits == 16 || bits == 32;
    case SV_TEXEL_UNORM: return bits >= 1 && bits <= 16;
    case SV_TEXEL_SNORM: return bits >= 2 && bits <= 16;
    case SV_TEXEL_UINT:
    case SV_TEXEL_SINT: return (bits >= 1 && bits <= 32) || bits == 64;
    }
    return false;
}

bool sv_texel_format_is_sound(sv_texel_format format) {
    uint32_t channels = sv_channel_count(format), first = format.bits[0], total = 0;
    bool are_alike = true;
    for (uint32_t channel = 0; channel < channels; channel++) {
        if (!kind_has_width(format.kind, format.bits[channel])) return false;
        are_alike &= format.bits[channel] == first;
        total += format.bits[channel];
    }
    if (format.is_srgb && (format.kind == SV_TEXEL_UINT || format.kind == SV_TEXEL_SINT))
        return false;
    if (first == 64) return channels == 1;
    return total == 32 || (are_alike && (first == 8 || first == 16 || first == 32));
}
