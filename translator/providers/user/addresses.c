/* Points at an address in one process: .statement().absolute and process.data(). */
#include "common/locate/locate.h"
#include "translator/debuginfo/variables.h"
#include "translator/providers/user/user.h"

#include <inttypes.h>
#include <stdlib.h>
#include <sys/param.h>

struct mapping {
	uint64_t start, end, offset;
	const char *path;
};

typedef VEC(struct mapping) mapping_list;

static mapping_list mappings_of(struct resolution *r, int64_t pid)
{
	text_list lines = locate_all(r->unit->arena, LOCATE_MAPPINGS, "", pid);
	mapping_list mappings = { 0 };

	if (!lines.count)
		resolution_fail(r, "cannot read the mappings of process %" PRId64 ": %m", pid);
	vec_each(line, &lines) {
		struct mapping mapping;
		char *rest;

		mapping.start = strtoull(line, &rest, 16);
		mapping.end = strtoull(rest, &rest, 16);
		mapping.offset = strtoull(rest, &rest, 16);
		mapping.path = rest + (*rest == ' ');
		vec_push(r->unit->arena, &mappings, mapping);
	}
	return mappings;
}

/* What has been added to the object's link-time addresses, by the nearest start of it below. */
static bool find_bias(struct resolution *r, const mapping_list *mappings, struct dbg_object *object,
		      uint64_t below, uint64_t *bias)
{
	bool found = false;
	const char *why;

	vec_each(mapping, mappings) {
		if (mapping.offset || mapping.start > below ||
		    dbg_user_object(dbg_of(r->unit), mapping.path, &why) != object)
			continue;
		*bias = mapping.start - dbg_user_mapping(object).first_address;
		found = true;
	}
	return found;
}

static void add_absolute(struct resolution *r, const mapping_list *mappings, const char *path)
{
	uint64_t address = point_number(r->point, "statement", 0), bias;
	target_list targets = targets_named(r, path, 0);
	const char *why;

	if (!targets.count || !find_bias(r, mappings, targets.items[0].object, address, &bias))
		return;
	struct user_target target = { targets.items[0].object,
				      .pid = point_number(r->point, "process", 0) };
	bool at_return = point_find(r->point, "return");
	struct dbg_site *code = dbg_site_at(target.object, address - bias, at_return, &why);

	if (code)
		add_uprobe(
			r, &target, code,
			arena_printf(r->unit->arena, "statement(%#" PRIx64 ").absolute", address));
	else
		resolution_fail(r, "%s", why);
}

static void resolve_absolute(struct resolution *r)
{
	uint64_t address = point_number(r->point, "statement", 0);
	int64_t pid = point_number(r->point, "process", 0);
	mapping_list mappings =
		kernel_has(r, "CONFIG_UPROBES") ? mappings_of(r, pid) : (mapping_list){ 0 };

	if (mappings.count)
		resolution_fail(r,
				"process %" PRId64 " has no file's code at %#" PRIx64
				"; /proc/%" PRId64 "/maps shows where it has",
				pid, address, pid);
	vec_each(mapping, &mappings)
		if (mapping.start <= address && address < mapping.end)
			add_absolute(r, &mappings, mapping.path);
}

const struct provider absolute_provider = {
	.patterns = (const char *const[]){ "process(number).statement(number).absolute[.return]",
					   NULL },
	.kind = STP_AT_UPROBE,
	.phase = PHASE_HOT,
	.resolve = resolve_absolute,
};

/* Sets the symbol's address to where the process has it. */
static bool find_global(struct resolution *r, const char *name, int64_t pid,
			struct dbg_symbol *symbol)
{
	target_list programs = targets_named(r, NULL, pid);
	struct dbg_object *program = programs.count ? programs.items[0].object : NULL;
	mapping_list mappings = program && pid ? mappings_of(r, pid) : (mapping_list){ 0 };
	uint64_t bias = 0;

	if (!program)
		return false;
	if (!dbg_find_symbol(program, name, symbol) || symbol->is_function ||
	    symbol->is_thread_local) {
		resolution_fail(r, "%s has no global variable '%s'", program->path, name);
		return false;
	}
	if (!dbg_user_mapping(program).is_fixed &&
	    !find_bias(r, &mappings, program, UINT64_MAX, &bias)) {
		resolution_fail(r,
				"%s gets its addresses only as it starts; start it first and use "
				"-x, or link it with -no-pie",
				program->path);
		return false;
	}
	symbol->address += bias;
	return true;
}

/* The address is watched in every process, and the hits of others are passed over. */
static void resolve_data(struct resolution *r)
{
	struct unit *u = r->unit;
	const struct expr *place = point_find(r->point, "data")->argument;
	struct dbg_symbol symbol = { .address = place->number, .size = 1 };
	int64_t pid = point_number(r->point, "process", 0);
	struct span span = r->point->span;

	if (place->kind == EXPR_STRING &&
	    !find_global(r, place->text, pid ?: u->settings->target_pid, &symbol))
		return;
	if ((int64_t)symbol.address <= 0) {
		point_error(r, "data",
			    "that is no address in a process; use kernel.data() for the kernel's");
		return;
	}
	if (!pid && !u->settings->target_pid && !u->settings->command &&
	    u->settings->meets_running_processes) {
		resolution_fail(r, "it watches one process; give -c or -x, or write process(PID)");
		return;
	}
	add_watchpoint(r,
		       (struct stp_at_watchpoint){ (int64_t)symbol.address, .is_absolute = true },
		       symbol.address, (int64_t)MIN(symbol.size ?: 1, sizeof(uint64_t)));
	r->filter = expr_binary(u->arena, OP_EQUAL, unit_call_runtime(u, span, RUNTIME_pid, NULL),
				pid ? expr_number(u->arena, span, pid)
				    : unit_call_runtime(u, span, RUNTIME_target, NULL));
}

#define WATCHED(place)                                                                             \
	"process" place ".write", "process" place ".rw", "process(number)" place ".write",         \
		"process(number)" place ".rw"

const struct provider process_data_provider = {
	.patterns = (const char *const[]){ WATCHED(".data(number)[.length(number)]"),
					   WATCHED(".data(string)[.length(number)]"), NULL },
	.kind = STP_AT_WATCHPOINT,
	.phase = PHASE_HOT,
	.resolve = resolve_data,
};
