/* All that a script's C needs.  It includes no kernel header, so it compiles in a moment. */
#ifndef STP_SCRIPT_H
#define STP_SCRIPT_H

#include "stp_checks.h"
#include "stp_lock.h"
#include "stp_map.h"
#include "stp_marks.h"
#include "stp_module.h"
#include "stp_out.h"
#include "stp_regex.h"
#include "stp_saved.h"
#include "stp_snapshot.h"
#include "stp_values.h"

#define STP_COUNT(array) (sizeof(array) / sizeof((array)[0]))

/* The compiler inlines these where it pays. */
#define STP_LOCAL static __inline__ __attribute__((__unused__))

#define STP_APART static __attribute__((__noinline__, __unused__))

#define STP_ALIGNED __attribute__((__aligned__(8)))
#define STP_TEXT(name, literal)                                                                    \
	static const char name[(sizeof(literal) + 7) / 8 * 8] STP_ALIGNED = literal

/* The argument of a %m or %M, in a record. */
STP_INLINE char *stp_put_bytes(char *at, const char *bytes, u32 length)
{
	__builtin_memcpy(at, &length, sizeof(length));
	__builtin_memcpy(at + sizeof(length), bytes, length);
	return at + sizeof(length) + length;
}

#endif
