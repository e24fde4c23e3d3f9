/* What BPF cannot do is refused here, at its place in the script, so that no user meets the
 * verifier. docs/bpf.md lists the same things. */
#include "translator/backends/bpf/bpf.h"

#include "common/system/bpf_rights.h"
#include "translator/bytecode/image.h"
#include "translator/debuginfo/debuginfo.h"
#include "translator/debuginfo/types.h"
#include "translator/providers/provider.h"

#include <string.h>

/* A script's size is in points, with the tapset code that it uses.  A point is about ten
 * instructions. */
enum {
	MOST_POINTS = 30000,
	POINTS_OF_A_CALL = 5,
	POINTS_OF_A_FOREACH = 12,
};

struct refuser {
	struct unit *u;
	const char *remedy;
	struct image library;
	uint64_t points;
};

static void refuse(struct refuser *r, struct span span, const char *what)
{
	diag(r->u->diag, DIAG_ERROR, span, "BPF cannot %s; %s", what, r->remedy);
}

static void check_operation(struct refuser *r, struct span span,
			    const struct runtime_operation *operation, const char *name)
{
	struct arena *arena = r->u->arena;

	if (operation->marks & MARK_WRITES)
		refuse(r, span, "change the data of the code that it probes");
	else if (operation->marks & MARK_INLINE ||
		 image_library_has(&r->library, operation->symbol))
		return;
	else if (operation->marks & MARK_GURU)
		refuse(r, span, arena_printf(arena, "run %s(), which acts on the kernel", name));
	else
		refuse(r, span, arena_printf(arena, "provide %s()", name));
}

static void add_points(struct refuser *r, struct span span, uint32_t points)
{
	if (r->points <= MOST_POINTS && r->points + points > MOST_POINTS)
		refuse(r, span,
		       arena_printf(
			       r->u->arena,
			       "run a script of more than %d points, and this one passes that here "
			       "(a variable, a literal or simple arithmetic is 1, a foreach %d, "
			       "and any other operation %d)",
			       MOST_POINTS, POINTS_OF_A_FOREACH, POINTS_OF_A_CALL));
	r->points += points;
}

static bool is_cheap(const struct expr *e)
{
	if (e->kind == EXPR_NUMBER || e->kind == EXPR_STRING || e->kind == EXPR_VARIABLE)
		return true;
	return e->kind >= EXPR_UNARY && e->kind <= EXPR_POSTFIX && kid(e, 0)->type == TYPE_LONG &&
	       e->type == TYPE_LONG && e->op != OP_DIVIDE && e->op != OP_REMAINDER;
}

static bool check_expr(struct expr *e, void *data)
{
	struct refuser *r = data;

	add_points(r, e->span, is_cheap(e) ? 1 : POINTS_OF_A_CALL);
	if (e->kind == EXPR_EMBEDDED)
		refuse(r, e->span, "run embedded C");
	if (e->kind == EXPR_RUNTIME)
		check_operation(r, e->span, e->runtime, e->runtime->name);
	if (e->kind != EXPR_CALL)
		return true;
	vec_each(f, &e->callees->functions)
		if (f->decl->runtime)
			check_operation(r, e->span, f->decl->runtime, f->decl->name);
	return true;
}

/* Such a kernel takes a program for a handler that steps over the access itself, and so hangs. */
static bool replaces_perfs_handler(struct unit *u)
{
	const char *why;
	struct dbg_object *kernel = dbg_kernel(dbg_of(u), &why);
	const struct dbg_type *event =
		kernel ? dbg_find_type(kernel, "struct perf_event", &why) : NULL;

	return !event || dbg_find_member(event, "orig_overflow_handler", &(struct dbg_member){ 0 });
}

static const char *lacking_for(struct unit *u, const struct site *site)
{
	switch (site->at.kind) {
	case STP_AT_WATCHPOINT:
		return site->at.watchpoint.step_ender && replaces_perfs_handler(u)
			       ? "set a watchpoint safely on this processor before Linux 6.10"
			       : NULL;
	case STP_AT_NETFILTER:
		return "hook netfilter";
	case STP_AT_PERF:
		return site->at.perf.counter	      ? "keep a counter for @perf"
		       : strstr(site->point, ".pmu(") ? "choose a kind of core"
						      : NULL;
	default:
		return NULL;
	}
}

static void check_statement(struct refuser *r, struct stmt *s)
{
	if (!s)
		return;
	if (s->kind == STMT_FOREACH)
		add_points(r, s->span, POINTS_OF_A_FOREACH);
	vec_each(e, &s->exprs)
		expr_walk(e, check_expr, r);
	vec_each(inner, &s->body)
		check_statement(r, inner);
}

static void check_routine(struct refuser *r, struct stmt *body, struct span script_place)
{
	r->u->diag->script_place = script_place;
	check_statement(r, body);
}

static void check_handler(struct refuser *r, const struct handler *h)
{
	r->u->diag->script_place = h->script_place;
	vec_each(site, &h->sites) {
		if (lacking_for(r->u, site)) {
			refuse(r, h->script_place.source ? h->script_place : h->probe->span,
			       lacking_for(r->u, site));
			return;
		}
	}
	check_routine(r, h->body, h->script_place);
	check_routine(r, h->entry, h->script_place);
}

static bool has_enumerator(void *kernel, const char *name)
{
	return dbg_find_enumerator(kernel, name, &(int64_t){ 0 });
}

bool bpf_suits_kernel(struct unit *u)
{
	const char *why;
	struct dbg_object *kernel = dbg_kernel(dbg_of(u), &why);
	const char *lack = kernel && has_enumerator(kernel, "BPF_FUNC_unspec")
				   ? bpf_lacking_helpers(has_enumerator, kernel)
				   : NULL;

	return !lack || complain("cannot trace kernel %s with BPF: %s", u->kernel->release, lack);
}

bool bpf_accepts(struct unit *u, const char *remedy)
{
	struct refuser r = { .u = u, .remedy = remedy };

	image_open(&r.library, u->arena, kernel_cpu(u->kernel), NULL);
	vec_each(script, &u->scripts)
		vec_each(code, &script->embedded)
			if (u->has_embedded_c && script->source->origin == SOURCE_USER)
				refuse(&r, code->span, "run embedded C");
	vec_each(h, &u->handlers)
		check_handler(&r, h);
	vec_each(f, &u->functions) {
		check_routine(&r, f->body, f->script_place);
		if (f->decl->embedded)
			refuse(&r, f->decl->embedded->span, "run embedded C");
	}
	u->diag->script_place = (struct span){ 0 };
	image_close(&r.library);
	return !u->diag->errors;
}
