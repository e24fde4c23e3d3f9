/* The passes, in order.  Pass 1 parses; steps[] lists the rest, up to the back end. */
#include "translator/passes/passes.h"

#include "translator/analysis/analysis.h"
#include "translator/debuginfo/debuginfo.h"
#include "translator/expand/expand.h"
#include "translator/library/library.h"
#include "translator/lower/lower.h"
#include "translator/typing/typing.h"

static void lower(struct unit *u)
{
	u->program = unit_lower(u);
}

static void simplify(struct unit *u)
{
	ir_propagate(u->arena, u->program);
	ir_simplify(u->arena, u->program);
}

static void split(struct unit *u)
{
	ir_split(u->arena, u->program);
}

static void check(struct unit *u)
{
	const char *fault = ir_check(u->arena, u->program);

	if (fault)
		die("this script has met a bug in spile, which should be reported: %s", fault);
}

static const struct {
	unsigned pass; /* as -p counts them */
	void (*run)(struct unit *u);
	bool finds_errors; /* so it runs even after some, and one run shows them all */
} steps[] = {
	/* Each probe becomes handlers, and the functions and globals that they use join the unit.
	 * Code has its names bound and its $variables lowered, and is folded and pruned, as it
	 * joins: what is left of it decides what joins next. */
	{ 2, reach_all, true },
	{ 2, drop_unread_globals, false },

	{ 2, check_usage, true },	      /* is each global a scalar or an array? */
	{ 2, infer_types, true },	      /* a type for each variable and expression */
	{ 2, lay_out_statistics, true },      /* what each statistic has to keep */
	{ 2, export_globals, false },	      /* the globals that the loader can read */
	{ 2, display_unread_globals, false }, /* an end probe prints what nothing reads */
	{ 2, find_effects, true },	      /* what each handler does, with all that it calls */
	{ 2, choose_sharing, false },	      /* locks, or a share for each CPU */
	{ 2, find_origins, false },	      /* which strings hold traced text */

	{ 3, lower, false },	/* the tree becomes the intermediate form */
	{ 3, simplify, false }, /* steps with no use go */
	{ 3, split, false },	/* a long routine becomes several */
	{ 3, check, false },	/* a back end may rely on the rules of ir.h */
};

static bool run_pass(struct unit *u, unsigned pass)
{
	for (size_t i = 0; i < ARRAY_SIZE(steps); i++) {
		if (steps[i].pass != pass)
			continue;
		if (steps[i].finds_errors || !u->diag->errors)
			steps[i].run(u);
		u->diag->script_place = (struct span){ 0 };
	}
	return !u->diag->errors;
}

void unit_open(struct unit *u, struct arena *arena, struct diagnostics *diag, struct kernel *kernel,
	       const struct settings *settings)
{
	*u = (struct unit){ .arena = arena, .diag = diag, .kernel = kernel, .settings = settings };
	u->syntax = (struct syntax_env){
		.arena = arena,
		.diag = diag,
		.kernel = kernel,
		.is_for_bpf = settings->is_for_bpf,
		.compatible = settings->compatible ? settings->compatible : SYSTEMTAP_VERSION,
		.guru = settings->guru,
		.arguments = settings->arguments,
		.argument_used = arena_array(arena, bool, settings->arguments.count),
		.options = settings->options,
		.runs_now = settings->runs_now,
		.find_macro = library_find_macro,
		.find_macro_data = u,
	};
	limits_read(u);
	library_open(u);
}

void unit_close(struct unit *u)
{
	dbg_close(u->debuginfo);
	buffer_free(&u->manifest);
}

bool unit_parse(struct unit *u, const char *name, const char *bytes, size_t length)
{
	const struct source *source = syntax_source(&u->syntax, name, bytes, length, SOURCE_USER);

	u->syntax.option_source = u->syntax.option_source ?: source;
	struct script *script = source ? syntax_parse(&u->syntax, source) : NULL;

	if (script)
		library_add_script(u, script);
	return script && !u->diag->errors;
}

bool unit_elaborate(struct unit *u)
{
	return run_pass(u, 2);
}

bool unit_translate(struct unit *u)
{
	return run_pass(u, 3);
}
