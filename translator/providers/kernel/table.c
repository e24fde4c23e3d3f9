/* The kernel's kinds of probe point. */
#include "translator/providers/provider.h"

const struct provider *const kernel_providers[] = {
	NULL,
};
