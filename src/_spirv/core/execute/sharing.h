/* What a step means in Vulkan's memory model. */
#ifndef SV_EXECUTE_SHARING_H
#define SV_EXECUTE_SHARING_H

#include "core/support/base.h"

/* A scope, by width. A run has one queue family, so that is as wide as the device. */
typedef enum {
    SV_TO_INVOCATION,
    SV_TO_SUBGROUP,
    SV_TO_WORKGROUP,
    SV_TO_DEVICE,
    SV_REACHES
} sv_reach;

typedef enum {
    SV_BUFFER_MEMORY,
    SV_WORKGROUP_MEMORY,
    SV_IMAGE_MEMORY,
    SV_MEMORY_CLASSES
} sv_memory_class;

typedef struct {
    uint8_t classes; /* a bit for each sv_memory_class */
    bool acquires, releases, makes_available, makes_visible;
} sv_semantics;

typedef struct {
    /* The memory scope of an atomic or a barrier. For a plain access, how far it makes what it
     * writes available, or from how far it makes what it reads visible. */
    uint8_t reach;
    uint8_t memory;  /* the sv_memory_class of an access */
    bool is_private; /* nothing orders the access with those of other invocations */
    sv_semantics semantics;
    sv_semantics if_unequal; /* of a compare-exchange */
} sv_sharing;

#endif
