#include <linux/uprobes.h>

static inline int test_uprobe_filter_context(void)
{
	return UPROBE_FILTER_MMAP;
}
