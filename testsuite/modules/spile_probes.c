/* A target for probes in modules.  Writing N to /sys/module/spile_probes/parameters/poke calls
 * spile_poked(N).  Cases name lines of this file, from the start of their function. */
#include <linux/module.h>

#define CREATE_TRACE_POINTS
#include "spile_probes_trace.h"

static long total;

long spile_double(long value);
long spile_poked(long value);

static __always_inline void spile_inlined(long amount)
{
	WRITE_ONCE(total, total + amount);
}

noinline long spile_double(long value)
{
	barrier();
	return 2 * value;
}
EXPORT_SYMBOL_GPL(spile_double);

static noinline __noclone long spile_depth(long levels)
{
	long below = levels ? spile_depth(levels - 1) : 0;

	barrier();
	WRITE_ONCE(total, below);
	return below + 1;
}

noinline long spile_poked(long value)
{
	long twice = spile_double(value);

	spile_inlined(twice);
	trace_spile_nine(-1, value, 'c', -4, 5, 6, -7, 8, "nine");
	if (value > 100)
		goto done;
	spile_depth(value);
done:
	spile_inlined(1);
	return twice;
}

static int set_poke(const char *text, const struct kernel_param *parameter)
{
	long value;
	int error = kstrtol(text, 0, &value);

	if (!error)
		spile_poked(value);
	return error;
}

static const struct kernel_param_ops poke_ops = { .set = set_poke };
module_param_cb(poke, &poke_ops, NULL, 0200);

static int __init spile_start(void)
{
	spile_double(21);
	return 0;
}

static void __exit spile_stop(void)
{
}

module_init(spile_start);
module_exit(spile_stop);
MODULE_DESCRIPTION("A target for spile's tests of probe points");
MODULE_LICENSE("GPL");
