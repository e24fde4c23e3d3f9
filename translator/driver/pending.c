/* Linked only while the passes are absent. */
#include "common/base.h"

#define ABSENT(name)                                                                               \
	__attribute__((weak)) void name(void);                                                     \
	void name(void)                                                                            \
	{                                                                                          \
		die("this build has no " #name "()");                                              \
	}

ABSENT(unit_open)
ABSENT(unit_close)
ABSENT(unit_parse)
ABSENT(unit_elaborate)
ABSENT(unit_describe)
ABSENT(unit_list_points)
ABSENT(unit_dump_probe_types)
ABSENT(unit_dump_aliases)
ABSENT(unit_dump_functions)
ABSENT(unit_emit)
