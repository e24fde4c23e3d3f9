#include <linux/timer.h>

static inline void test_timer_delete_sync(struct timer_list *timer)
{
	timer_delete_sync(timer);
}
