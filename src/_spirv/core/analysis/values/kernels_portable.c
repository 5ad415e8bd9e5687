#include "formulas.h"
#include "kernels.h"
#include "core/support/processor.h"

#define KERNELS sv_portable_kernels
#include "kernel_loops.h"
