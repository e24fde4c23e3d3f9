#include <linux/uprobes.h>

static inline int test_uprobe_session_data(struct uprobe_consumer *consumer)
{
	return consumer->handler(consumer, NULL, NULL);
}
