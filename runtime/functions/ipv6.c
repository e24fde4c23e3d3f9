/* IPv6 addresses as text.  Context: any, NMI included. */
#include "data/result.h"
#include "stp_operations.h"

STP_OPERATION(const char *, stp_ipv6_text, struct stp_context *c, char *out, s64 address)
{
	struct stp_sink sink = result_sink(out);
	u8 bytes[16] = { 0 };

	stp_copy_memory(c, bytes, address, sizeof(bytes), 0);
	stp_format_ipv6(&sink, bytes);
	return result_finish(&sink);
}
