/* In: a body.  Out: each name points at its variable, and each call at its functions, or at none.
 * A call with none is an error only if it turns out to be live.  Binding again starts afresh. */
#include "translator/library/library.h"
#include "translator/names/names.h"

struct binding {
	struct unit *u;
	struct scope *scope;
};

struct variable *scope_find(const struct scope *scope, const char *name)
{
	return table_get(&scope->names, name);
}

static struct variable *declare(struct binding *b, const char *name, struct span span,
				enum storage storage)
{
	struct variable *v = arena_new(b->u->arena, struct variable);

	*v = (struct variable){
		.name = name, .storage = storage, .span = span, .id = b->u->next_id++
	};
	vec_push(b->u->arena, &b->scope->variables, v);
	table_put(b->u->arena, &b->scope->names, name, v);
	return v;
}

static struct variable *look_up(struct binding *b, const struct expr *e)
{
	struct variable *local = scope_find(b->scope, e->text);

	if (local && local->storage != STORAGE_LOCAL)
		return local;
	struct global *global = library_global(b->u, span_home(e->span), e->text);

	if (global)
		return &global->variable;
	return local ? local
		     : declare(b, e->text, e->span,
			       e->text[0] == '@' ? STORAGE_SAVED : STORAGE_LOCAL);
}

static bool bind_name(struct expr *e, void *data)
{
	struct binding *b = data;
	struct span outer = b->u->diag->script_place;

	/* Looking a name up reads the tapset file that has it, which may have errors. */
	if (span_in_script(&e->span))
		b->u->diag->script_place = e->span;
	if (e->kind == EXPR_VARIABLE)
		e->variable = look_up(b, e);
	else if (e->kind == EXPR_CALL)
		e->callees = library_functions(b->u, span_home(e->span), e->text, e->kids.count);
	b->u->diag->script_place = outer;
	return true;
}

void bind_handler(struct unit *u, struct handler *h)
{
	struct binding b = { .u = u, .scope = &h->scope };

	h->scope = (struct scope){ 0 };
	if (h->entry)
		stmt_walk(h->entry, bind_name, &b);
	stmt_walk(h->body, bind_name, &b);
}

void bind_stmt(struct unit *u, struct scope *scope, struct stmt *s)
{
	stmt_walk(s, bind_name, &(struct binding){ .u = u, .scope = scope });
}

void rebind_function(struct unit *u, struct function *f)
{
	if (f->body)
		bind_stmt(u, &f->scope, f->body);
}

void bind_function(struct unit *u, struct function *f)
{
	struct binding b = { .u = u, .scope = &f->scope };

	if (f->bound)
		return;
	f->bound = true;
	f->result = (struct typing){ .type = f->decl->type, .at = f->decl->span };
	vec_each(parameter, &f->decl->parameters)
		declare(&b, parameter.name, parameter.span, STORAGE_PARAMETER)->value =
			(struct typing){ .type = parameter.type, .at = parameter.span };
	if (!f->decl->body)
		return;
	f->body = stmt_clone(u->arena, f->decl->body);
	rebind_function(u, f);
	replace_constants(u, &f->scope, f->body);
}
