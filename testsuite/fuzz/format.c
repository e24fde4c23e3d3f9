/* Any format is refused, or gives the same text however little room there is.  The input is the
 * format, a NUL, and bytes for the values. */
#include "common/base/arena.h"
#include "stp_format.h"
#include "testsuite/fuzz/fuzz.h"

#include <string.h>

enum {
	ROOM = 4096
};

struct supply {
	const uint8_t *next, *end;
};

static s64 take_number(struct supply *supply)
{
	unsigned bytes = supply->next < supply->end ? *supply->next++ % 9 : 0;
	u64 number = 0;

	for (; bytes && supply->next < supply->end; bytes--)
		number = number << 8 | *supply->next++;
	return (s64)number;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static const char memory[STP_FORMAT_MOST_MEMORY] = "some \"bytes\"\n\377";
	AUTO_FREE char *format = text_of(data, size);
	AUTO_FREE union stp_value *args = xcalloc(size + 1, sizeof(*args));
	struct supply supply = { data + strlen(format), data + size };
	struct stp_piece piece;
	size_t count = 0;

	for (const char *rest = format; (rest = stp_format_next(rest, &piece));) {
		if (piece.error)
			return 0;
		if (!piece.conversion)
			continue;
		if (piece.width == STP_FORMAT_ARGUMENT)
			args[count++].number = take_number(&supply);
		if (piece.precision == STP_FORMAT_ARGUMENT)
			args[count++].number = take_number(&supply);
		if (strchr("smM", piece.conversion))
			args[count++].text = memory;
		else
			args[count++].number = take_number(&supply);
	}
	u32 little = 1 + (u64)take_number(&supply) % 64;
	AUTO_FREE char *whole = xcalloc(1, ROOM);
	AUTO_FREE char *cut = xcalloc(1, little);
	struct stp_sink sink = { whole, ROOM, 0 };

	stp_format(&sink, format, args);
	stp_format_string(cut, little, format, args);
	assert(memchr(cut, 0, little));
	assert(!memcmp(cut, whole, strlen(cut)));
	return 0;
}
