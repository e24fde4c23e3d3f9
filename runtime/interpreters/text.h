/* What the readers of interpreters' values share.  Context: a handler. */
#ifndef STP_INTERPRETERS_TEXT_H
#define STP_INTERPRETERS_TEXT_H

#include "data/result.h"
#include "stp_operations.h"

/* An unsigned number of the current process's.  The runtime's own structures are always there, so a
 * page that cannot be read is on the move or on disk.  The hit is then skipped, and this gives 0.
 */
u64 stp_user_number(struct stp_context *c, u64 address, u32 size);

void stp_sink_formatted(struct stp_sink *sink, const char *format, s64 number);

static inline void stp_sink_utf8(struct stp_sink *sink, u32 code)
{
	int more = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);

	sink_byte(sink, (char)(more ? 0xff80 >> more | code >> 6 * more : code));
	while (more--)
		sink_byte(sink, (char)(0x80 | (code >> 6 * more & 0x3f)));
}

/* UTF-16 takes two units for some characters. */
STP_INLINE int stp_starts_pair(u32 unit)
{
	return unit >> 10 == 0xd800 >> 10;
}

STP_INLINE u32 stp_code_of_pair(u32 first, u32 second)
{
	return 0x10000 + ((first & 0x3ff) << 10 | (second & 0x3ff));
}

/* The fewest decimal places that give the same number back, as a float if `is_single`.  One that is
 * very large or small is written exactly, in hexadecimal. */
void stp_sink_double(struct stp_context *c, struct stp_sink *sink, u64 bits, int is_single);

#endif
