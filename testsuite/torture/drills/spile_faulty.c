/* A module that commits the fault named by its parameter, to prove that the driver notices. */
#include <linux/debug_locks.h>
#include <linux/module.h>
#include <linux/mutex.h>
#include <linux/slab.h>

static char *fault = "";
module_param(fault, charp, 0);

static DEFINE_MUTEX(one);
static DEFINE_MUTEX(other);

/* The compiler cannot see through this, and so leaves the faults in. */
static char *volatile block;

static void take_both(struct mutex *first, struct mutex *second)
{
	mutex_lock(first);
	mutex_lock(second);
	mutex_unlock(second);
	mutex_unlock(first);
}

static int __init load(void)
{
	if (!strcmp(fault, "leak")) {
		/* Several, since a stale copy of one pointer may stay on a stack. */
		for (int i = 0; i < 8; i++)
			block = kzalloc(777, GFP_KERNEL);
	} else if (!strcmp(fault, "overflow")) {
		int past;

		block = kzalloc(24, GFP_KERNEL);
		past = READ_ONCE(block[24]);
		kfree(block);
		pr_debug("read %d\n", past);
	} else if (!strcmp(fault, "inversion")) {
		take_both(&one, &other);
		take_both(&other, &one);
	} else if (!strcmp(fault, "sleep")) {
		preempt_disable();
		might_sleep();
		preempt_enable();
	} else if (!strcmp(fault, "silence")) {
		debug_locks_off();
	}
	return 0;
}

static void __exit unload(void)
{
}

module_init(load);
module_exit(unload);
MODULE_DESCRIPTION("Commits faults on purpose");
MODULE_LICENSE("GPL");
