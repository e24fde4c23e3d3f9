/* In: a bound body.  Out: writes to locals that nothing reads are gone, and so is what has no
 * effect.  An alias sets many variables; only those that the script reads cost time or can fail. */
#include "translator/expand/expand.h"
#include "translator/library/library.h"
#include "translator/names/names.h"
#include "translator/names/uses.h"

#include <string.h>

enum {
	DEEPEST_INQUIRY = 64
};

struct purity {
	struct unit *u;
	unsigned depth;	 /* of calls */
	bool own_locals; /* the locals are a callee's, so writing them is no effect */
	bool pure;
	unsigned loops;
};

static bool inquire_expr(struct expr *e, void *data);

static bool is_local(const struct expr *e)
{
	return e->kind == EXPR_VARIABLE && e->variable && e->variable->storage != STORAGE_GLOBAL;
}

static void inquire_stmt(struct purity *p, struct stmt *s)
{
	/* A stray one must live to be reported. */
	if (!p->loops && (s->kind == STMT_BREAK || s->kind == STMT_CONTINUE))
		p->pure = false;
	if (s->kind == STMT_DELETE && !is_local(s->exprs.items[0]))
		p->pure = false;
	vec_each(e, &s->exprs) {
		if (s->kind == STMT_FOREACH && e_index && e->kind == EXPR_VARIABLE && !is_local(e))
			p->pure = false;
		expr_walk(e, inquire_expr, p);
	}
	bool is_loop = s->kind == STMT_LOOP || s->kind == STMT_FOREACH;

	p->loops += is_loop;
	vec_each(inner, &s->body)
		inquire_stmt(p, inner);
	p->loops -= is_loop;
}

static bool embedded_is_pure(const struct expr *code)
{
	return embedded_has_mark(code, "pure");
}

static bool function_is_pure(const struct purity *caller, struct function *f)
{
	struct purity p = { caller->u, caller->depth + 1, .own_locals = true, .pure = true };

	if (f->decl->runtime)
		return f->decl->runtime->marks & MARK_PURE;
	if (f->decl->embedded)
		return embedded_is_pure(f->decl->embedded);
	if (f->purity == PURITY_UNKNOWN && p.depth < DEEPEST_INQUIRY) {
		f->purity = PURITY_IMPURE; /* which is what a recursive call will find */
		bind_function(p.u, f);
		inquire_stmt(&p, f->body);
		f->purity = p.pure ? PURITY_PURE : PURITY_IMPURE;
	}
	return f->purity == PURITY_PURE;
}

static bool call_is_pure(const struct purity *p, const struct expr *e)
{
	/* A misspelt call must be reported, but a tapset's need not be if nothing depends on it. */
	if (!e->callees)
		return !span_is_users(e->span);
	vec_each(f, &e->callees->functions)
		if (!function_is_pure(p, f) ||
		    (f_index + 1 == e->callees->functions.count && f->may_pass))
			return false;
	return true;
}

static bool inquire_expr(struct expr *e, void *data)
{
	struct purity *p = data;

	if (!p->pure || e->kind == EXPR_DEFINED)
		return false;
	if (expr_modifies(e))
		p->pure = p->own_locals && is_local(kid(e, 0));
	else if (e->kind == EXPR_CALL)
		p->pure = call_is_pure(p, e);
	else if (e->kind == EXPR_PRINT)
		p->pure = e->print->to_string;
	else if (e->kind == EXPR_RUNTIME)
		p->pure = e->runtime->marks & MARK_PURE;
	else if (e->kind == EXPR_EMBEDDED)
		p->pure = embedded_is_pure(e);
	else if (e->kind == EXPR_BINARY)
		p->pure = e->op != OP_MATCH && e->op != OP_NOT_MATCH; /* which sets matched() */
	return p->pure;
}

bool expr_is_pure(struct unit *u, struct expr *e)
{
	struct purity p = { .u = u, .pure = true };

	expr_walk(e, inquire_expr, &p);
	return p.pure;
}

bool stmt_is_pure(struct unit *u, struct stmt *s)
{
	struct purity p = { .u = u, .own_locals = true, .pure = true };

	inquire_stmt(&p, s);
	return p.pure;
}

struct pruning {
	struct unit *u;
	struct use_walk forget; /* takes dropped code out of the counts */
	bool changed, forwards;
};

static void count_use(struct use_walk *walk, struct expr *name, const struct expr *keys,
		      unsigned use)
{
	/* An indexed local is kept, so that it can be reported. */
	if (is_local(name) && ((use & USE_READ) || keys))
		name->variable->reads += *(const int *)walk->data;
}

static bool is_dead_store(const struct expr *e)
{
	return expr_modifies(e) && e->op != OP_SAMPLE && is_local(kid(e, 0)) &&
	       !kid(e, 0)->variable->reads;
}

static bool is_spared(const struct pruning *p, struct span span)
{
	return p->u->settings->unoptimised && span_is_users(span);
}

/* Leaves the value that was to be stored. */
static bool drop_stores(struct expr *e, void *data)
{
	struct pruning *p = data;

	while (is_dead_store(e) && !is_spared(p, e->span)) {
		if (span_is_users(e->span) && !e->span.used_at && kid(e, 0)->text[0] != '@')
			diag(p->u->diag, DIAG_WARNING, kid(e, 0)->span,
			     "'%s' is never read, so the assignment is dropped; to keep a value "
			     "between hits, declare it global",
			     kid(e, 0)->text);
		*e = e->kind == EXPR_ASSIGN ? *kid(e, 1) : *expr_number(p->u->arena, e->span, 0);
		p->changed = true;
	}
	return true;
}

static bool is_empty(const struct stmt *s)
{
	return s->kind == STMT_BLOCK && !s->body.count;
}

static bool has_no_effect(struct pruning *p, struct stmt *s)
{
	if (s->kind == STMT_TRY)
		return is_empty(s->body.items[0]);
	if (s->kind != STMT_EXPR && s->kind != STMT_IF)
		return false;
	vec_each(inner, &s->body)
		if (!is_empty(inner))
			return false;
	return expr_is_pure(p->u, s->exprs.items[0]);
}

static bool is_choice(const struct expr *e)
{
	return e->kind == EXPR_TERNARY ||
	       (e->kind == EXPR_BINARY && (e->op == OP_AND || e->op == OP_OR));
}

static bool ends_in_call(const struct expr *e)
{
	for (uint32_t i = 1; is_choice(e) && i < e->kids.count; i++)
		if (ends_in_call(kid(e, i)))
			return true;
	return e->kind == EXPR_CALL || e->kind == EXPR_PRINT;
}

/* `done && exit()` becomes an `if`, in which the call need have no result. */
static void choice_to_if(struct arena *arena, struct stmt *s)
{
	struct expr *e = s->kind == STMT_EXPR ? s->exprs.items[0] : NULL;

	if (!e || !is_choice(e) || !ends_in_call(e))
		return;
	s->kind = STMT_IF;
	s->exprs.items[0] = kid(e, 0);
	if (e->kind == EXPR_BINARY && e->op == OP_OR)
		vec_push(arena, &s->body, stmt_new(arena, STMT_BLOCK, s->span));
	for (uint32_t i = 1; i < e->kids.count; i++) {
		struct stmt *branch = stmt_new(arena, STMT_EXPR, kid(e, i)->span);

		vec_push(arena, &branch->exprs, kid(e, i));
		vec_push(arena, &s->body, branch);
	}
}

static void prune_stmt(struct pruning *p, struct stmt *s)
{
	uint32_t kept = 0;

	/* A loop's start and step stay expressions. */
	for (uint32_t i = s->kind == STMT_LOOP ? 2 : 0; i < s->body.count; i++)
		choice_to_if(p->u->arena, s->body.items[i]);
	/* Rounds go each way in turn, so that a chain of unread values takes two at most. */
	for (uint32_t i = 0; i < s->body.count; i++)
		prune_stmt(p, s->body.items[p->forwards ? i : s->body.count - 1 - i]);
	if (s->kind == STMT_BLOCK) {
		vec_each(inner, &s->body)
			if (!is_empty(inner))
				s->body.items[kept++] = inner;
		s->body.count = kept;
	}
	vec_each(e, &s->exprs)
		expr_walk(e, drop_stores, p);
	if (is_spared(p, s->span) || !has_no_effect(p, s))
		return;
	uses_of_stmt(&p->forget, s);
	*s = (struct stmt){ .kind = STMT_BLOCK, .span = s->span };
	p->changed = true;
}

/* Embedded C reads a function's parameters by name. */
static bool keep_parameters(struct expr *e, void *data)
{
	const struct scope *scope = data;

	if (e->kind == EXPR_EMBEDDED && strstr(e->text, "STAP_ARG_"))
		vec_each(v, &scope->variables)
			v->reads++;
	return true;
}

bool prune_routine(struct unit *u, struct scope *scope, struct stmt *body, struct stmt *entry)
{
	struct use_walk count = { count_use, u, &(int){ 1 } };
	struct pruning p = { .u = u, .forget = { count_use, u, &(int){ -1 } }, .changed = true };
	unsigned rounds = 0;

	for (; p.changed; rounds++) {
		vec_each(v, &scope->variables)
			v->reads = 0;
		stmt_walk(body, keep_parameters, scope);
		uses_of_stmt(&count, body);
		if (entry)
			uses_of_stmt(&count, entry);
		p.changed = false;
		prune_stmt(&p, body);
		if (entry)
			prune_stmt(&p, entry);
		p.forwards = !p.forwards;
	}
	return rounds > 1;
}
