/* In: all live code.  Out: each global is a scalar or has its number of keys, each variable has its
 * counts of reads and writes, and what is used in a way that it cannot be has been reported. */
#include "translator/providers/provider.h"
#include "translator/library/library.h"
#include "translator/names/names.h"
#include "translator/names/uses.h"
#include "translator/regex/regex.h"
#include "translator/typing/typing.h"

enum {
	MOST_KEYS = 32
};

struct usage {
	struct unit *u;
	const struct routine *routine;
	unsigned loops;
};

static const char *describe_arity(struct unit *u, uint32_t arity)
{
	return !arity ? "with no key"
		      : arena_printf(u->arena, "with %u key%s", arity, arity == 1 ? "" : "s");
}

static const char *near_global(struct unit *u, const char *name)
{
	text_list names = { 0 };

	vec_each(script, &u->scripts)
		if (script->source->origin == SOURCE_USER)
			vec_each(decl, &script->globals)
				vec_push(u->arena, &names, decl->name);
	return did_you_mean(u->arena, name, &names);
}

static bool require_global(struct unit *u, const struct expr *name, const char *what)
{
	if (name->variable->global || diag_is_full(u->diag))
		return name->variable->global != NULL;
	const char *near = near_global(u, name->text);

	diag(u->diag, DIAG_ERROR, name->span, "'%s' is used as %s, which must be global%s",
	     name->text, what,
	     *near ? near : arena_printf(u->arena, "; add 'global %s'", name->text));
	return false;
}

static void set_arity(struct unit *u, const struct expr *name, uint32_t arity)
{
	struct global *global = name->variable->global;

	if (arity ? !require_global(u, name, "an array") : !global)
		return;
	if (arity > MOST_KEYS) {
		diag(u->diag, DIAG_ERROR, name->span, "an array can have %d keys at most",
		     MOST_KEYS);
	} else if (!global->has_arity) {
		global->has_arity = true;
		global->arity = arity;
		global->arity_at = name->span;
	} else if (global->arity != arity) {
		diag(u->diag, DIAG_ERROR, name->span, "inconsistent arity: '%s' is used %s here%s",
		     name->text, describe_arity(u, arity),
		     arity ? "" : "; it is an array, so index it or loop over it");
		diag(u->diag, DIAG_NOTE, global->arity_at, "but %s here",
		     describe_arity(u, global->arity));
	}
}

static void note_use(struct use_walk *walk, struct expr *name, const struct expr *keys,
		     unsigned use)
{
	name->variable->reads += (use & USE_READ) != 0;
	name->variable->writes += (use & USE_CHANGE) != 0;
	if (keys || !(use & USE_WHOLE))
		set_arity(walk->u, name, keys ? keys->kids.count - 1 : 0);
}

static bool is_lvalue(const struct expr *e)
{
	return e->kind == EXPR_VARIABLE ||
	       (e->kind == EXPR_INDEX && kid(e, 0)->kind == EXPR_VARIABLE);
}

static void require_statistic(struct unit *u, struct expr *lvalue)
{
	if (!is_lvalue(lvalue))
		diag(u->diag, DIAG_ERROR, lvalue->span,
		     "this is not a statistic; name a global, or an element of one, that <<< "
		     "fills");
	else if (lvalue->kind == EXPR_VARIABLE)
		require_global(u, lvalue, "a statistic");
}

static void check_pattern(struct unit *u, const struct expr *pattern)
{
	struct regex_program program = { 0 };
	const char *fault = regex_compile(u->arena, pattern->text, &program);

	if (fault)
		diag(u->diag, DIAG_ERROR, pattern->span, "bad regular expression: %s", fault);
	unit_use_part(u, "regex");
}

static void check_expr(struct unit *u, struct expr *e, bool may_slice, bool may_be_histogram)
{
	bool has_keys = e->kind == EXPR_INDEX || e->kind == EXPR_IN;

	if (expr_is_histogram(e) && !may_be_histogram)
		diag(u->diag, DIAG_ERROR, e->span,
		     "a histogram is not a value; pass it alone to print(), index it, or loop over "
		     "it");
	if (expr_is_histogram(e) || e->kind == EXPR_EXTRACT ||
	    (e->kind == EXPR_ASSIGN && e->op == OP_SAMPLE))
		require_statistic(u, kid(e, 0));
	else if (expr_modifies(e) && !is_lvalue(kid(e, 0)))
		diag(u->diag, DIAG_ERROR, kid(e, 0)->span,
		     "this cannot be assigned to; only a variable or an element of an array can");
	if (has_keys && expr_has_wildcard(e) && !may_slice && e->kind != EXPR_IN)
		diag(u->diag, DIAG_ERROR, e->span,
		     "'*' can stand for a key only with 'delete', 'in' and 'foreach'");
	if (has_keys && expr_is_histogram(kid(e, 0)) &&
	    (e->kids.count != 2 || expr_has_wildcard(e)))
		diag(u->diag, DIAG_ERROR, e->span,
		     "a histogram takes one key, the number of a bucket");
	if (e->kind == EXPR_BINARY && (e->op == OP_MATCH || e->op == OP_NOT_MATCH))
		check_pattern(u, kid(e, 1));
	vec_each(child, &e->kids)
		check_expr(
			u, child, false,
			(has_keys && child_index == 0) ||
				(e->kind == EXPR_PRINT && e->kids.count == 1 && !e->print->format));
}

static void check_foreach(struct unit *u, const struct stmt *s)
{
	const struct foreach *loop = s->loop;
	const struct expr *over = s->exprs.items[0];

	if (expr_is_histogram(over)) {
		if (loop->key_count != 1 || loop->slice_count)
			diag(u->diag, DIAG_ERROR, s->span,
			     "a loop over a histogram takes one key, and no slice");
		else if (loop->order != SORT_NONE &&
			 (loop->order != SORT_ASCENDING || !loop->sort_key))
			diag(u->diag, DIAG_WARNING, s->span,
			     "a loop over a histogram always starts at its first bucket; the sort "
			     "order has no effect");
		return;
	}
	set_arity(u, over, loop->key_count);
	if (loop->slice_count && loop->slice_count != loop->key_count)
		diag(u->diag, DIAG_ERROR, over->span,
		     "the loop has %u keys but the slice has %u; write '*' for each that is free",
		     loop->key_count, loop->slice_count);
	if (over->variable->global && loop->order != SORT_NONE)
		over->variable->global->has_sorted_walk = true;
	else if (over->variable->global)
		over->variable->global->has_plain_walk = true;
}

static void check_stmt(struct usage usage, const struct stmt *s)
{
	struct unit *u = usage.u;

	if ((s->kind == STMT_BREAK || s->kind == STMT_CONTINUE) && !usage.loops)
		diag(u->diag, DIAG_ERROR, s->span,
		     "'%s' is not inside a loop; 'next' leaves a probe",
		     s->kind == STMT_BREAK ? "break" : "continue");
	if (s->kind == STMT_RETURN && !usage.routine->function)
		diag(u->diag, DIAG_ERROR, s->span, "a probe cannot 'return'; leave it with 'next'");
	if (s->kind == STMT_DELETE && !is_lvalue(s->exprs.items[0]))
		diag(u->diag, DIAG_ERROR, s->exprs.items[0]->span,
		     "this cannot be deleted; only a variable or elements of an array can");
	if (s->kind == STMT_FOREACH)
		check_foreach(u, s);
	vec_each(e, &s->exprs)
		check_expr(u, e, s->kind == STMT_DELETE, s->kind == STMT_FOREACH && e_index == 0);
	usage.loops += s->kind == STMT_LOOP || s->kind == STMT_FOREACH;
	vec_each(inner, &s->body)
		check_stmt(usage, inner);
}

static void clear_counts(struct unit *u, const struct routine *routine)
{
	(void)u;
	vec_each(v, &routine->scope->variables)
		v->reads = v->writes = 0;
}

static void check_routine(struct unit *u, const struct routine *routine)
{
	struct use_walk walk = { .visit = note_use, .u = u };

	if (routine->body) {
		uses_of_stmt(&walk, routine->body);
		check_stmt((struct usage){ .u = u, .routine = routine }, routine->body);
	} else if (routine->function->decl->embedded) {
		uses_of_embedded(&walk, routine->function->decl->embedded);
	}
}

/* What other tracers have as variables. */
static const char *function_for(const char *name)
{
	static const char *const functions[][2] = {
		{ "comm", "execname()" },    { "execname", "execname()" },
		{ "pid", "pid()" },	     { "tid", "tid()" },
		{ "uid", "uid()" },	     { "gid", "gid()" },
		{ "cpu", "cpu()" },	     { "nsecs", "ktime_get_ns()" },
		{ "retval", "returnval()" }, { "arg0", "long_arg(1)" },
		{ "kstack", "backtrace()" }, { "ustack", "ubacktrace()" },
		{ "func", "ppfunc()" },	     { "curtask", "task_current()" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(functions); i++)
		if (same_text(name, functions[i][0]))
			return functions[i][1];
	return NULL;
}

static bool is_at_return(const struct unit *u, const struct scope *scope)
{
	vec_each(h, &u->handlers)
		if (&h->scope == scope && h->sites.count &&
		    ends_with(h->sites.items[0]->name, ".return"))
			return true;
	return false;
}

const char *near_variable(struct unit *u, const struct scope *scope, const char *name)
{
	text_list names = { 0 };

	if (function_for(name))
		return arena_printf(u->arena, "; did you mean %s?", function_for(name));
	vec_each(v, &scope->variables)
		vec_push(u->arena, &names, v->name);
	const char *near = did_you_mean(u->arena, name, &names);

	near = *near ? near : near_global(u, name);
	return !*near && is_at_return(u, scope)
		       ? arena_printf(u->arena, "; if the entry has it, write @entry(%s)", name)
		       : near;
}

static void warn_of_locals(struct unit *u, const struct routine *routine)
{
	enum {
		MOST_WARNINGS = 100
	};

	if (u->diag->hide_warnings)
		return;
	vec_each(v, &routine->scope->variables)
		if (v->storage == STORAGE_LOCAL && v->reads && !v->writes &&
		    !diag_is_full(u->diag) && span_is_users(v->span) &&
		    u->diag->warnings < MOST_WARNINGS)
			diag(u->diag, DIAG_WARNING, v->span, "never-assigned local variable '%s'%s",
			     v->name, near_variable(u, routine->scope, v->name));
}

/* A script makes an array wrap so that it can run for ever in little memory. */
enum {
	MOST_WRAPPING_ROWS = 1 << 16,
	MOST_GROWN_ROWS = 1 << 26
};

static void settle_global(struct unit *u, struct global *global)
{
	const struct global_decl *decl = global->decl;

	if (!global->arity && global->has_arity &&
	    (decl->size || decl->wraps || decl->is_relaxed)) {
		diag(u->diag, DIAG_ERROR, global->arity_at, "'%s' is used with no key here",
		     decl->name);
		diag(u->diag, DIAG_NOTE, decl->span, "but it is declared as an array");
	}
	if (global->arity && (decl->initial || global->is_assigned)) {
		diag(u->diag, DIAG_ERROR, decl->span,
		     "'%s' is an array, so it cannot have an initial value; fill it in a begin "
		     "probe",
		     decl->name);
		diag(u->diag, DIAG_NOTE, global->arity_at, "it is used as an array here");
	}
	if (decl->size < 0 || decl->size > 1 << 30)
		diag(u->diag, DIAG_ERROR, decl->span, "the size of '%s' must be from 1 to %d rows",
		     decl->name, 1 << 30);
	global->grows = !decl->size && !unit_defines(u, "MAXMAPENTRIES");
	if (global->grows)
		global->capacity = decl->wraps ? MOST_WRAPPING_ROWS : MOST_GROWN_ROWS;
	else
		global->capacity = decl->size ? decl->size : u->limits.rows;
	global->keys = arena_array(u->arena, struct typing, global->arity);
}

static void warn_of_arguments(struct unit *u)
{
	for (uint32_t i = 0; i < u->settings->arguments.count; i++)
		if (!u->syntax.argument_used[i])
			diag(u->diag, DIAG_WARNING, (struct span){ 0 },
			     "unused command line argument '%s': the script has no $%u or @%u",
			     u->settings->arguments.items[i], i + 1, i + 1);
}

void check_usage(struct unit *u)
{
	each_routine(u, clear_counts);
	each_routine(u, check_routine);
	vec_each(global, &u->globals) {
		settle_global(u, global);
		initialise_constant(u, global);
	}
	if (u->diag->errors)
		return;
	each_routine(u, warn_of_locals);
	warn_of_arguments(u);
}
