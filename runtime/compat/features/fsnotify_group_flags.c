#include <linux/fsnotify_backend.h>

static inline struct fsnotify_group *test_fsnotify_group_flags(void)
{
	return fsnotify_alloc_group(NULL, 0);
}
