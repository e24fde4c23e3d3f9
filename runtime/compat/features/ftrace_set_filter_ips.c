/* exported: ftrace_set_filter_ips */
#include <linux/ftrace.h>

static inline int test_ftrace_set_filter_ips(struct ftrace_ops *ops)
{
	return ftrace_set_filter_ips(ops, NULL, 0, 0, 0);
}
