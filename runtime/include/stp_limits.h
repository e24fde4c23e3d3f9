/* The limits that -D sets.  They are values in the module, so the runtime is built only once. */
#ifndef STP_LIMITS_H
#define STP_LIMITS_H

#include "stp_types.h"

/* X(field, name for -D, default, least, most) */
#define STP_LIMITS(X)                                                                              \
	X(actions, MAXACTION, 1000, 1, 1LL << 40)                                                  \
	X(actions_alone, MAXACTION_INTERRUPTIBLE, 10000, 1, 1LL << 44)                             \
	X(nesting, MAXNESTING, 10, 1, 100000)                                                      \
	X(string_size, MAXSTRINGLEN, 4096, 8, 1 << 20)                                             \
	X(rows, MAXMAPENTRIES, 2048, 1, 1 << 30)                                                   \
	X(backtrace, MAXBACKTRACE, 20, 1, 1024)                                                    \
	X(errors, MAXERRORS, 0, 0, 1LL << 62)                                                      \
	X(skipped, MAXSKIPPED, 100, 0, 1LL << 62)                                                  \
	X(lock_tries, MAXTRYLOCK, 200000, 1, 1 << 30)                                              \
	X(lock_delay_us, TRYLOCKDELAY, 10, 1, 1000000)                                             \
	X(stack_bytes, MINSTACKSPACE, 1024, 0, 1 << 20)                                            \
	X(return_slots, KRETACTIVE, 0, 0, 1 << 20) /* 0 leaves it to the provider */               \
	X(overload_threshold, STP_OVERLOAD_THRESHOLD, 800000000, 1, 1LL << 62)                     \
	X(overload_interval, STP_OVERLOAD_INTERVAL, 1000000000, 1, 1LL << 62)                      \
	X(procfs_bytes, STP_PROCFS_BUFSIZE, 0, 0, 1 << 26) /* 0 is one string */                   \
	X(memory_kb, STP_MAXMEMORY, 0, 0, 1LL << 50)	   /* 0 is what the machine can spare */

/* Where an array's limit on rows comes from. */
enum stp_sizing {
	STP_SIZE_DECLARED,
	STP_SIZE_BY_FLAG, /* -DMAXMAPENTRIES */
	STP_SIZE_GROWS,
};

struct stp_limits {
#define STP_LIMIT_FIELD(field, name, usual, least, most) s64 field;
	STP_LIMITS(STP_LIMIT_FIELD)
#undef STP_LIMIT_FIELD
};

#endif
