/* Vulkan's descriptor types, and the formats of inputs and outputs.
 * Written by `python -m spirv.codegen.vulkan` from vk.xml 1.4.366 of The Khronos Group. */
#ifndef SV_VULKAN_H
#define SV_VULKAN_H

/* VkDescriptorType */
enum {
    SV_VK_SAMPLER = 0,
    SV_VK_COMBINED_IMAGE_SAMPLER = 1,
    SV_VK_SAMPLED_IMAGE = 2,
    SV_VK_STORAGE_IMAGE = 3,
    SV_VK_UNIFORM_TEXEL_BUFFER = 4,
    SV_VK_STORAGE_TEXEL_BUFFER = 5,
    SV_VK_UNIFORM_BUFFER = 6,
    SV_VK_STORAGE_BUFFER = 7,
    SV_VK_UNIFORM_BUFFER_DYNAMIC = 8,
    SV_VK_STORAGE_BUFFER_DYNAMIC = 9,
    SV_VK_INPUT_ATTACHMENT = 10,
    SV_VK_ACCELERATION_STRUCTURE_KHR = 1000150000,
    SV_VK_SAMPLE_WEIGHT_IMAGE_QCOM = 1000440000,
    SV_VK_BLOCK_MATCH_IMAGE_QCOM = 1000440001,
    SV_VK_TENSOR_ARM = 1000460000,
};

/* VkFormat. The rows are for channels of 8, 16, 32 and 64 bits, and the columns for one to four
 * channels. Zero is VK_FORMAT_UNDEFINED. */
static const unsigned char SV_VK_UINT_FORMATS[4][4] = {
    {13, 20, 27, 41},
    {74, 81, 88, 95},
    {98, 101, 104, 107},
    {110, 113, 116, 119},
};
static const unsigned char SV_VK_SINT_FORMATS[4][4] = {
    {14, 21, 28, 42},
    {75, 82, 89, 96},
    {99, 102, 105, 108},
    {111, 114, 117, 120},
};
static const unsigned char SV_VK_SFLOAT_FORMATS[4][4] = {
    {0, 0, 0, 0},
    {76, 83, 90, 97},
    {100, 103, 106, 109},
    {112, 115, 118, 121},
};

#endif
