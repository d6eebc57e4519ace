/* Includes the header named by FC_TEMPLATE once for each instruction set. It has no guard. */
#include "dispatch.h"

#define FC_ISA scalar
#include FC_TEMPLATE
#undef FC_ISA

#ifdef FC_HAS_X86
#define FC_ISA avx2
#include FC_TEMPLATE
#undef FC_ISA
#define FC_ISA avx512
#include FC_TEMPLATE
#undef FC_ISA
#endif

#ifdef FC_HAS_NEON
#define FC_ISA neon
#include FC_TEMPLATE
#undef FC_ISA
#endif

#undef FC_TEMPLATE
