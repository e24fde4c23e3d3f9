/* kernel.function(), module().function() and their kprobe forms. */
#include "translator/providers/kernel/kernel.h"

#include <string.h>

#define MOST_MAXACTIVE (1 << 20)

struct request {
	struct resolution *r;
	const char *spec; /* NULL if the function is given by its address */
	bool by_symbol, is_wild, at_return;
	unsigned find;
	int64_t maxactive;
	const char *why; /* the best reason so far for finding nothing */
};

/* The return hooks must not disturb another kprobe, and so need to see whether one is running. */
static void locate_running_kprobe(struct unit *u, struct site *site)
{
	struct dbg_symbol symbol, text;
	const char *why;
	struct dbg_object *kernel = dbg_kernel(dbg_of(u), &why);

	if (!kernel || !dbg_find_symbol(kernel, "current_kprobe", &symbol) ||
	    !dbg_find_symbol(kernel, DBG_KERNEL_ANCHOR, &text))
		return;
	/* Per-CPU symbols count from zero in older kernels, and move with the text in newer. */
	if (symbol.address <= INT32_MAX) {
		site->at.code.running = (int64_t)symbol.address;
		return;
	}
	site->at.code.options |= STP_CODE_RUNNING_INDEXED;
	site->at.code.running = 1 + unit_address(u, "kernel", DBG_KERNEL_ANCHOR,
						 (int64_t)(symbol.address - text.address));
}

void settle_function_site(struct unit *u, struct site *site, bool at_return)
{
	if (at_return) {
		site->flags |= STP_SITE_RETURN;
		locate_running_kprobe(u, site);
	} else if (site->code->kind == DBG_SITE_ENTRY) {
		site->flags |= STP_SITE_ENTRY;
	}
}

/* What follows function("...") in the point, as the script had it. */
static const char *modifiers(const struct request *q)
{
	struct arena *arena = q->r->unit->arena;
	const char *text = "";
	bool past = false;

	vec_each(component, &q->r->point->components) {
		if (past && component.argument)
			text = arena_printf(arena, "%s.%s(%lld)", text, component.name,
					    (long long)component.argument->number);
		else if (past)
			text = arena_printf(arena, "%s.%s", text, component.name);
		past |= same_text(component.name, "function");
	}
	return text;
}

static void add_function(struct request *q, const struct dbg_site *code)
{
	struct unit *u = q->r->unit;
	const char *label =
		q->by_symbol ? quoted(u->arena, code->name) : code_label(u->arena, code);
	uint32_t options = q->is_wild ? STP_CODE_OPTIONAL : 0;
	struct site *site;

	if (code->kind != DBG_SITE_ENTRY)
		options |= STP_CODE_OPTIONAL;
	else if (q->is_wild && !u->settings->guru &&
		 (*kernel_config(u->kernel, "CONFIG_DYNAMIC_FTRACE") || !u->kernel->is_configured))
		options |= STP_CODE_FTRACE_ONLY;
	site = add_code_site(q->r, code, options,
			     arena_printf(u->arena, "function(%s)%s", label, modifiers(q)));
	site->at.code.maxactive = q->maxactive;
	settle_function_site(u, site, q->at_return);
}

static dbg_site_list find_functions(struct request *q, struct dbg_object *object)
{
	const char *why = NULL;
	dbg_site_list found = { 0 };

	if (q->spec) {
		found = dbg_find_functions(object, q->spec, q->find, &why);
	} else {
		int64_t address = point_number(q->r->point, "function", 0);
		struct dbg_site *code = dbg_site_at(object, (uint64_t)address, true, &why);

		if (code)
			vec_push(q->r->unit->arena, &found, code);
	}
	if (!found.count && !q->why)
		q->why = why;
	return found;
}

static void search_object(struct request *q, struct dbg_object *object)
{
	struct unit *u = q->r->unit;
	dbg_site_list found = find_functions(q, object);

	vec_each(code, &found) {
		const char *reason =
			code->flags & DBG_COLD
				? "it is a piece of a function, with no entry of its own"
				: why_blocked(u, code, q->at_return);

		if (reason)
			q->why = arena_printf(u->arena, "'%s' cannot be probed%s: %s", code->name,
					      q->at_return ? " at its return" : "", reason);
		else if (point_find(q->r->point, "exported") && !(code->flags & DBG_EXPORTED))
			q->why = arena_printf(u->arena, "'%s' is static; leave out .exported",
					      code->name);
		else
			add_function(q, code);
	}
}

/* kprobe.function() finds what a module exports; kernel.function() says where it is. */
static void search_exporters(struct request *q)
{
	struct unit *u = q->r->unit;
	text_list names = { 0 };

	modules_exporting(u, q->spec, &names);
	vec_each(name, &names) {
		const char *why;
		dbg_object_list modules;

		if (!q->by_symbol) {
			q->why = arena_printf(
				u->arena,
				"'%s' is in a module; use module(\"%s\").function(\"%s\")", q->spec,
				name, q->spec);
			return;
		}
		modules = dbg_modules(dbg_of(u), name, &why);
		vec_each(module, &modules)
			search_object(q, module);
	}
}

static bool read_request(struct resolution *r, struct request *q)
{
	const struct probe_point *point = r->point;
	const struct expr *argument = point_find(point, "function")->argument;

	*q = (struct request){
		.r = r,
		.spec = argument->kind == EXPR_STRING ? argument->text : NULL,
		.by_symbol = point_find(point, "kprobe"),
		.at_return = point_find(point, "return"),
		.maxactive = point_number(point, "maxactive", 0),
		.find = DBG_FIND_ENTRIES,
	};
	if (point_find(point, "maxactive") && (q->maxactive < 1 || q->maxactive > MOST_MAXACTIVE)) {
		point_error(r, "maxactive", "maxactive must be from 1 to %d", MOST_MAXACTIVE);
		return false;
	}
	q->is_wild = q->spec && strcspn(q->spec, "*?[") < strcspn(q->spec, "@");
	if (q->by_symbol)
		q->find |= DBG_FIND_SYMBOLS_ONLY;
	else if (point_find(point, "inline"))
		q->find = DBG_FIND_INLINED;
	else if (!q->is_wild &&
		 same_text(point->components.items[point->components.count - 1].name, "function"))
		q->find |= DBG_FIND_INLINED;
	return true;
}

static void resolve_function(struct resolution *r)
{
	dbg_object_list objects;
	struct request q;

	if (!read_request(r, &q) || !kernel_has(r, "CONFIG_KPROBES"))
		return;
	objects = point_objects(r);
	if (!objects.count)
		return;
	vec_each(object, &objects) {
		if (q.find == DBG_FIND_INLINED && dbg_why_no_dwarf(object))
			q.why = arena_printf(r->unit->arena,
					     "inlined copies are known only from DWARF: %s",
					     dbg_why_no_dwarf(object));
		else
			search_object(&q, object);
	}
	if (!r->sites.count && q.spec && !q.is_wild && objects.items[0]->kind == DBG_KERNEL)
		search_exporters(&q);

	if (!r->sites.count && objects.count > 1)
		resolution_fail(r, "none of the %u modules that match has such a function to probe",
				objects.count);
	else if (!r->sites.count)
		resolution_fail(r, "%s", q.why);
	else if (r->sites.count == 1 && q.find == (DBG_FIND_ENTRIES | DBG_FIND_INLINED) &&
		 !r->point->optional && !r->sites.items[0]->code->file &&
		 dbg_why_no_dwarf(objects.items[0]))
		r->sites.items[0]->at.code.options |= STP_CODE_MAY_BE_INLINED;
}

static const char *const patterns[] = {
	"kernel.function(string)[.call]",
	"kernel.function(string).inline",
	"kernel.function(string).exported[.call]",
	"kernel.function(string)[.exported].return[.maxactive(number)]",
	"kernel.function(string).call.return[.maxactive(number)]",
	"kernel.function(number)[.exported][.call]",
	"kernel.function(number).return[.maxactive(number)]",
	"module(string).function(string)[.call]",
	"module(string).function(string).inline",
	"module(string).function(string).exported[.call]",
	"module(string).function(string)[.exported].return[.maxactive(number)]",
	"module(string).function(string).call.return[.maxactive(number)]",
	"module(string).function(number)[.exported][.call]",
	"module(string).function(number).return[.maxactive(number)]",
	"kprobe[.module(string)].function(string)[.call]",
	"kprobe[.module(string)].function(string).return[.maxactive(number)]",
	NULL,
};

const struct provider function_provider = {
	.patterns = patterns,
	.kind = STP_AT_CODE,
	.phase = PHASE_HOT,
	.resolve = resolve_function,
};
