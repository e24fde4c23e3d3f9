/* Internet addresses as text.  Context: any, NMI included. */
#include "data/result.h"
#include "stp_operations.h"

/* A byte's digits and a dot, as the bytes of a word. */
#define SKIPPED(n) (((n) < 100) + ((n) < 10))
#define PART(n)                                                                                    \
	((0x2e303030 + (n) / 100 + ((n) / 10 % 10 << 8) + ((n) % 10 << 16)) >> 8 * SKIPPED(n))
#define PARTS_4(n) PART(n), PART((n) + 1), PART((n) + 2), PART((n) + 3)
#define PARTS_16(n) PARTS_4(n), PARTS_4((n) + 4), PARTS_4((n) + 8), PARTS_4((n) + 12)
#define PARTS_64(n) PARTS_16(n), PARTS_16((n) + 16), PARTS_16((n) + 32), PARTS_16((n) + 48)

STP_INLINE char *put_part(char *at, u8 number)
{
	static const u32 parts[] = { PARTS_64(0), PARTS_64(64), PARTS_64(128), PARTS_64(192) };

	__builtin_memcpy(at, &parts[number], sizeof(*parts));
	return at + sizeof(*parts) - ((u64)(number - 100LL) >> 63) - ((u64)(number - 10LL) >> 63);
}

static __attribute__((__noinline__)) const char *cut_ipv4_text(char *out, u32 address)
{
	struct stp_sink sink = result_sink(out);

	stp_format_ipv4(&sink, (const u8 *)&address);
	return result_finish(&sink);
}

/* They are often keys, and a format would cost ten times as much.  The first byte is the lowest. */
STP_OPERATION(const char *, stp_ipv4_text, struct stp_context *c, char *out, s64 address)
{
	char *at = out;

	if (stp_module.limits.string_size < (s64)sizeof("255.255.255.255"))
		return cut_ipv4_text(out, address);
	at = put_part(put_part(at, address), address >> 8);
	at = put_part(put_part(at, address >> 16), address >> 24);
	at[-1] = '\0';
	return out;
}

STP_OPERATION(const char *, stp_ipv6_text, struct stp_context *c, char *out, s64 address)
{
	struct stp_sink sink = result_sink(out);
	u8 bytes[16] = { 0 };

	stp_copy_memory(c, bytes, address, sizeof(bytes), 0);
	stp_format_ipv6(&sink, bytes);
	return result_finish(&sink);
}
