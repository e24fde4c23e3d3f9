/* The files of bulk mode, one for each CPU, in SystemTap's format.  Each is a series of pieces of
 * text, with a header before each.  The mark stands for the version. */
#ifndef COMMON_FORMATS_BULK_H
#define COMMON_FORMATS_BULK_H

#include <stdint.h>

#define BULK_MARK UINT32_C(0xbaa99ff0)

struct bulk_header {
	uint32_t mark;
	uint32_t sequence; /* over all the files, from 1; it may wrap */
	uint32_t length;
};

#endif
