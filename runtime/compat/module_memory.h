/* Where a module's read-only data is. */
#ifndef STP_COMPAT_MODULE_MEMORY_H
#define STP_COMPAT_MODULE_MEMORY_H

#include <linux/module.h>

static inline const u8 *stp_module_rodata(const struct module *module, size_t *size)
{
#ifdef for_each_mod_mem_type
	*size = module->mem[MOD_RODATA].size;
	return module->mem[MOD_RODATA].base;
#else
	*size = module->core_layout.ro_size - module->core_layout.text_size;
	return module->core_layout.base + module->core_layout.text_size;
#endif
}

#endif
