/* What a kernel tells of itself while it runs. */
#ifndef COMMON_TARGET_FACTS_H
#define COMMON_TARGET_FACTS_H

#include "common/base/buffer.h"

/* These travel to other machines (hosts/remote/wire.h), so each keeps its number. */
enum kernel_fact {
	FACT_SYMBOLS = 1, /* /proc/kallsyms */
	FACT_TYPES = 2,	  /* the BTF */
	FACT_EVENTS = 3,  /* a line SYSTEM:NAME for each tracepoint */
	FACT_CONFIG = 4,  /* the .config */
};

/* Appends to `out`, or returns false with the cause in errno. */
typedef bool fact_reader(enum kernel_fact fact, struct buffer *out);

/* Of this machine's kernel. */
fact_reader read_fact_here;

#endif
