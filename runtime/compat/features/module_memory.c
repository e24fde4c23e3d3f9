#include <linux/module.h>

static inline unsigned int test_module_memory(const struct module *module)
{
	return module->mem[MOD_TEXT].size;
}
