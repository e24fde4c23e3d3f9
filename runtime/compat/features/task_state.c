#include <linux/sched.h>

static inline unsigned int test_task_state(void)
{
	return current->__state;
}
