/* kernel.data(): hardware watchpoints. */
#include "translator/providers/kernel/kernel.h"

#define LONGEST 8

/* The processor watches 1, 2, 4 or 8 bytes. */
static int64_t round_length(int64_t length)
{
	int64_t rounded = 1;

	while (rounded < length)
		rounded *= 2;
	return rounded;
}

static bool find_data(struct resolution *r, const char *name, struct dbg_symbol *symbol)
{
	dbg_object_list objects = point_objects(r);

	if (!objects.count)
		return false;
	if (!dbg_find_symbol(objects.items[0], name, symbol))
		resolution_fail(r, "the kernel has no symbol '%s'; /proc/kallsyms lists them",
				name);
	else if (symbol->is_per_cpu)
		resolution_fail(r, "'%s' has an address for each CPU; watch one of those", name);
	else if (symbol->is_function)
		resolution_fail(r, "'%s' is code; use kernel.function(\"%s\")", name, name);
	else
		return true;
	return false;
}

/* See runtime/providers/watchpoint.c. */
static bool find_step_ender(struct resolution *r, struct stp_at_watchpoint *at)
{
	const char *const *names = kernel_cpu(r->unit->kernel)->step_enders;
	struct dbg_symbol symbol;

	if (!names)
		return true;
	dbg_object_list objects = point_objects(r);

	for (const char *const *name = names; objects.count && *name; name++) {
		if (dbg_find_symbol(objects.items[0], *name, &symbol)) {
			at->step_ender = *name;
			at->step_ender_address =
				unit_address(r->unit, "kernel", symbol.anchor, symbol.offset);
			return kernel_has(r, "CONFIG_DYNAMIC_FTRACE");
		}
	}
	if (objects.count)
		resolution_fail(r,
				"this kernel has no function %s, by which a watchpoint learns "
				"that its access was made; probe the code that makes it",
				*names);
	return false;
}

struct site *add_watchpoint(struct resolution *r, struct stp_at_watchpoint at, uint64_t address,
			    int64_t usual_length)
{
	int64_t length = point_number(r->point, "length", usual_length);

	if (length < 1 || length > LONGEST) {
		point_error(r, "length", "a watchpoint's length must be from 1 to %d", LONGEST);
		return NULL;
	}
	at.length = round_length(length);
	at.reads = point_find(r->point, "rw") != NULL;
	if (!kernel_has(r, "CONFIG_HAVE_HW_BREAKPOINT") || !find_step_ender(r, &at))
		return NULL;
	if (address % at.length) {
		point_error(r, "data", "the address must be a multiple of the length, %u",
			    at.length);
		return NULL;
	}
	struct site *site = resolution_add(r);

	site->at.watchpoint = at;
	return site;
}

static void resolve_watchpoint(struct resolution *r)
{
	const struct expr *place = point_find(r->point, "data")->argument;
	struct dbg_symbol symbol = { .address = (uint64_t)place->number };
	struct stp_at_watchpoint at = { place->number, .is_absolute = place->kind == EXPR_NUMBER };

	if (!at.is_absolute && !find_data(r, place->text, &symbol))
		return;
	if (!at.is_absolute)
		at.address = unit_address(r->unit, "kernel", symbol.anchor, symbol.offset);
	add_watchpoint(r, at, symbol.address, 1);
}

static const char *const patterns[] = {
	"kernel.data(string)[.length(number)].write",
	"kernel.data(string)[.length(number)].rw",
	"kernel.data(number)[.length(number)].write",
	"kernel.data(number)[.length(number)].rw",
	NULL,
};

const struct provider watchpoint_provider = {
	.patterns = patterns,
	.kind = STP_AT_WATCHPOINT,
	.phase = PHASE_HOT,
	.resolve = resolve_watchpoint,
};
