/* module("m").function() and .statement(). */
#include "providers/attach.h"
#include "providers/code.h"
#include "providers/modules.h"
#include "stp_module.h"
#include "stp_probes.h"

/* 0 if it has none, as when the symbol was in init code that is now freed. */
static unsigned long find_symbol_in(struct module *module, const char *name)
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

static int prepare(struct stp_target *target)
{
	target->data = stp_code_open(target->count);
	return target->data ? 0 : -ENOMEM;
}

static int attach(struct stp_target *target)
{
	const char *name = "";
	unsigned long base = 0;

	for (u32 i = 0; i < target->count; i++) {
		const struct stp_site *site = target->sites[i];
		unsigned long address;

		if (strcmp(name, stp_site_symbol(site))) {
			name = stp_site_symbol(site);
			base = find_symbol_in(target->module, name);
			cond_resched();
		}
		if (!base && !(site->values[STP_CODE_OPTIONS] & STP_CODE_OPTIONAL))
			return stp_attach_error(
				-ENOENT, site,
				"the loaded module lacks its symbol; was it stripped?");
		address = base ? base + site->values[STP_CODE_PLACE] : 0;
		stp_code_place(target->data, i, site, address,
			       !within_module_core(address, target->module));
	}
	return stp_code_attach(target->data);
}

static void detach(struct stp_target *target)
{
	stp_code_detach(target->data);
}

static struct stp_follower follower = { .prepare = prepare, .attach = attach, .detach = detach };

static int open_modules(const struct stp_site *sites, u32 count)
{
	return stp_follower_open(&follower, sites, count);
}

static int arm_modules(void)
{
	return stp_follower_arm(&follower);
}

static void disarm_modules(void)
{
	stp_follower_disarm(&follower);
}

static void close_modules(void)
{
	stp_follower_close(&follower);
}

STP_PART(module_code) = {
	.name = "module_code",
	.open = open_modules,
	.arm = arm_modules,
	.disarm = disarm_modules,
	.close = close_modules,
};
