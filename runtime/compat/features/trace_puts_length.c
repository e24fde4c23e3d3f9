#include <linux/kernel.h>

static inline int test_trace_puts_length(void)
{
	return __trace_puts(0, "", 0);
}
