/* The symbols of a loaded module. */
#ifndef STP_PROVIDERS_MODULE_SYMBOLS_H
#define STP_PROVIDERS_MODULE_SYMBOLS_H

#include <linux/module.h>

/* 0 if it has none, as when the symbol was in init code that is now freed.  Context: any. */
static inline unsigned long stp_module_symbol(struct module *module, const char *name)
{
	const struct mod_kallsyms *table;
	unsigned long address = 0;

	/* The table of a module that is loading is freed after a grace period. */
	preempt_disable();
	table = rcu_dereference_sched(module->kallsyms);
	for (u32 i = 0; i < table->num_symtab && !address; i++) {
		const Elf_Sym *symbol = &table->symtab[i];
		const char *text = table->strtab + symbol->st_name;

		if (text[0] == name[0] && symbol->st_shndx != SHN_UNDEF && !strcmp(text, name))
			address = symbol->st_value;
	}
	preempt_enable();
	return address;
}

#endif
