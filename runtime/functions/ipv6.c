/* IPv6 addresses as text, by the kernel's own formatter.  Context: any, NMI included. */
#include <linux/kernel.h>

#include "stp_operations.h"
#include "stp_string.h"
#include "stp_values.h"

STP_OPERATION(const char *, stp_ipv6_text, struct stp_context *c, char *out, s64 address)
{
	u32 words[4] = { 0 };

	stp_copy_memory(c, words, address, sizeof(words), 0);
	if (snprintf(out, stp_module.limits.string_size, "%pI6c", words) >=
	    stp_module.limits.string_size)
		stp_count_cut();
	return out;
}
