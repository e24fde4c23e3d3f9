/* The names of error numbers: tapsets/errno.stp. */
#include "data/result.h"
#include "stp_errno.h"
#include "stp_operations.h"

STP_OPERATION(const char *, stp_errno_str, struct stp_context *c, char *out, s64 error)
{
	u64 index = error < 0 ? -(u64)error : (u64)error;

	if (index >= STP_ERRNO_COUNT || !stp_errno_names[index])
		return "";
	return result_text(out, stp_errno_names[index]);
}
