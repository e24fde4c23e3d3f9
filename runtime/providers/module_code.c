/* module("m").function() and .statement(). */
#include "providers/attach.h"
#include "providers/code.h"
#include "providers/module_symbols.h"
#include "providers/modules.h"
#include "stp_module.h"
#include "stp_probes.h"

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

		if (strcmp(name, site->at.code.symbol)) {
			name = site->at.code.symbol;
			base = stp_module_symbol(target->module, name);
			cond_resched();
		}
		if (!base && !(site->at.code.options & STP_CODE_OPTIONAL))
			return stp_attach_error(
				-ENOENT, site,
				"the loaded module lacks its symbol; was it stripped?");
		address = base ? base + site->at.code.address : 0;
		stp_code_place(target->data, i, site, address,
			       !within_module_core(address, target->module));
	}
	return stp_code_attach(target->data);
}

static void detach(struct stp_target *target)
{
	stp_code_detach(target->data);
}

STP_FOLLOWING_PART(module_code, .prepare = prepare, .attach = attach, .detach = detach);
