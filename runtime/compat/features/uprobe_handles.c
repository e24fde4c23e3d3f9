#include <linux/uprobes.h>

static inline void test_uprobe_handles(void)
{
	uprobe_unregister_sync();
}
