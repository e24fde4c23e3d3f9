/* A target with known values.  Reading /sys/module/spile_values/parameters/run calls known_run().
 */
#include <linux/module.h>

#include "spile_known.h"

static int get_run(char *text, const struct kernel_param *parameter)
{
	long one = 1;

	KEEP(one);
	return sprintf(text, "%ld\n", known_run(one));
}

static const struct kernel_param_ops run_ops = { .get = get_run };
module_param_cb(run, &run_ops, NULL, 0400);

MODULE_DESCRIPTION("A target for spile's tests of variables");
MODULE_LICENSE("GPL");
