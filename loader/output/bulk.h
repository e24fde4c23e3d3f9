/* The sink of bulk mode: a script's text, in a file for each CPU.  See common/formats/bulk.h. */
#ifndef LOADER_OUTPUT_BULK_H
#define LOADER_OUTPUT_BULK_H

#include "loader/output/text.h"

#include <stdio.h>

struct bulk_sink {
	struct text_sink text;
	struct record_sink plain; /* the text sink's own hooks */
	const char *stem;
	VEC(FILE *) files;
	uint32_t sequence;
	bool is_broken;
};

/* The files are PATH_0 and so on, or with no path stpd_cpu0. */
struct record_sink *bulk_sink_init(struct bulk_sink *bulk, const char *path);

#endif
