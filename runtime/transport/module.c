/* The module as the kernel sees it: its name, its init and its exit. */
#include <linux/module.h>

#include "stp_operations.h"
#include "stp_string.h"
#include "transport/transport.h"

STP_OPERATION(const char *, stp_own_module_name, struct stp_context *c, char *out)
{
	return stp_string_take(out, THIS_MODULE->name);
}

static int __init load(void)
{
	stp_session_load();
	return stp_control_open();
}

static void __exit unload(void)
{
	stp_control_close();
	stp_session_unload();
}

module_init(load);
module_exit(unload);
MODULE_DESCRIPTION("A probe script, built by spile");
MODULE_LICENSE("GPL");
