/* Code with no ORC, as BPF's has none.  Reading /sys/module/spile_bare/parameters/run goes through
 * a function with a frame, and one with none, to kstrtobool(). */
#include <linux/module.h>

static noinline int spile_frameless(void)
{
	static bool unused;

	return kstrtobool("y", &unused) + 1;
}

static noinline int spile_framed(void)
{
	asm volatile("" : : "r"(__builtin_frame_address(0)));
	return spile_frameless() + 1;
}

static int spile_run(char *text, const struct kernel_param *parameter)
{
	asm volatile("" : : "r"(__builtin_frame_address(0)));
	return sprintf(text, "%d\n", spile_framed());
}

static const struct kernel_param_ops run_ops = { .get = spile_run };
module_param_cb(run, &run_ops, NULL, 0400);

static int __init start(void)
{
#ifdef CONFIG_UNWINDER_ORC
	THIS_MODULE->arch.orc_unwind = NULL;
#endif
	return 0;
}

static void __exit stop(void)
{
}

module_init(start);
module_exit(stop);
MODULE_DESCRIPTION("Has code with no unwind table, for spile's tests");
MODULE_LICENSE("GPL");
