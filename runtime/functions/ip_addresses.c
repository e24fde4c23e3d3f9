/* Internet addresses as text.  Context: any, NMI included. */
#include "data/result.h"
#include "stp_operations.h"

STP_INLINE char *put_part(char *at, u32 number)
{
	u32 tens = number * 205 >> 11, hundreds = number * 41 >> 12;

	if (hundreds)
		*at++ = (char)('0' + hundreds);
	if (tens)
		*at++ = (char)('0' + tens - 10 * hundreds);
	at[0] = (char)('0' + number - 10 * tens);
	at[1] = '.';
	return at + 2;
}

/* They are often keys, and a format would cost ten times as much.  The first byte is the lowest. */
STP_OPERATION(const char *, stp_ipv4_text, struct stp_context *c, char *out, s64 address)
{
	u64 room[2];
	char *text = stp_module.limits.string_size < sizeof(room) ? (char *)room : out;
	char *at = put_part(put_part(text, (u8)address), (u8)(address >> 8));

	put_part(put_part(at, (u8)(address >> 16)), (u8)(address >> 24))[-1] = '\0';
	return text == out ? out : result_text(out, text);
}

STP_OPERATION(const char *, stp_ipv6_text, struct stp_context *c, char *out, s64 address)
{
	struct stp_sink sink = result_sink(out);
	u8 bytes[16] = { 0 };

	stp_copy_memory(c, bytes, address, sizeof(bytes), 0);
	stp_format_ipv6(&sink, bytes);
	return result_finish(&sink);
}
