/* What the names in a script stand for: $variables, @var, the types of @cast, and enumerators. */
#include "common/files/files.h"
#include "common/locate/locate.h"
#include "translator/library/library.h"
#include "translator/values/lvalue.h"

#include <string.h>

/* A provider may call the standard tapsets' functions. */
static bool bind_call(struct expr *e, void *unit)
{
	if (e->kind == EXPR_CALL)
		e->callees = library_functions(unit, span_home(e->span), e->text, e->kids.count);
	return true;
}

struct expr *provided_variable(struct lowering *l, const char *name, struct span span)
{
	if (!l->site || !l->site->provider->read_variable)
		return NULL;
	struct expr *e = l->site->provider->read_variable(l->u, l->site, name, span);

	if (e)
		expr_walk(e, bind_call, l->u);
	return e;
}

/* The standard tapsets mean the kernel, whichever probe their code ends up in. */
static bool is_standard(struct span span)
{
	const struct source *home = span_home(span);

	return home && home->origin == SOURCE_STANDARD;
}

static struct dbg_object *usual_object(struct lowering *l, struct span span, const char **why)
{
	struct dbg_object *probed = l->code ? l->code->object : NULL;

	if (probed && !(is_standard(span) && probed->kind == DBG_USER))
		return probed;
	return dbg_kernel(dbg_of(l->u), why);
}

/* "kernel", a module's name or path, or a program's name or path. */
static struct dbg_object *object_named(struct lowering *l, const char *name, const char **why)
{
	struct dbg *dbg = dbg_of(l->u);
	struct dbg_object *probed = l->code ? l->code->object : NULL;
	bool is_path = strchr(name, '/') != NULL;

	if (same_text(name, "kernel"))
		return dbg_kernel(dbg, why);
	if (probed && (same_text(name, probed->name) ||
		       (probed->kind == DBG_USER && same_text(name, basename(probed->path)))))
		return probed;
	if (!is_path || strstr(basename(name), ".ko")) {
		dbg_object_list modules = dbg_modules(dbg, name, why);

		if (modules.count)
			return modules.items[0];
		if (!is_path && dbg_module_is_built_in(dbg, name))
			return dbg_kernel(dbg, why);
	}
	const char *path = locate_one(l->arena, LOCATE_IN_PATH, name, 0);

	return path ? dbg_user_object(dbg, path, why) : NULL;
}

/* Each of the choices in "a:b", or one NULL if there are none. */
static text_list split_modules(struct lowering *l, const char *modules)
{
	text_list names = { 0 };

	for (char *rest = arena_strdup(l->arena, modules ?: ""), *name;
	     (name = strsep(&rest, ":"));)
		if (*name)
			vec_push(l->arena, &names, name);
	if (!names.count)
		vec_push(l->arena, &names, NULL);
	return names;
}

static struct dbg_object *object_of_choice(struct lowering *l, const char *module, struct span span,
					   const char **why)
{
	return module ? object_named(l, module, why) : usual_object(l, span, why);
}

static const char *near_types(struct lowering *l, struct dbg_object *object, const char *name)
{
	text_list names = { 0 };

	dbg_type_names(object, &names);
	return did_you_mean(l->arena, strrchr(name, ' ') ? strrchr(name, ' ') + 1 : name, &names);
}

static const struct dbg_type *find_type_in(struct lowering *l, const struct expr *cast,
					   const char *module, const char **why)
{
	const char *headers = module ? strchr(module, '<') : NULL;

	if (headers)
		return dbg_find_header_type(dbg_of(l->u), headers, starts_with(module, "kernel<"),
					    cast->text, why);
	struct dbg_object *object = object_of_choice(l, module, cast->span, why);

	if (!object)
		return NULL;
	const struct dbg_type *type = l->code && object == l->code->object
					      ? dbg_site_type(l->code, cast->text, why)
					      : dbg_find_type(object, cast->text, why);

	if (type || l->probing)
		return type;
	const char *near = near_types(l, object, cast->text);

	*why = arena_printf(
		l->arena, "%s%s", *why,
		*near	 ? near
		: module ? ""
			 : "; name its module, program or \"<header.h>\" as a third argument");
	return NULL;
}

static struct lvalue lvalue_of_cast(struct lowering *l, struct expr *cast)
{
	text_list modules = split_modules(l, cast->module), faults = { 0 };

	lower_expr(l, kid(cast, 0));
	vec_each(module, &modules) {
		const char *why = NULL;
		const struct dbg_type *type = find_type_in(l, cast, module, &why);

		if (type) {
			struct lvalue lvalue =
				lvalue_at(kid(cast, 0), type, "@cast(...)", cast->span);

			lvalue.is_cast = true;
			return lvalue;
		}
		vec_push(l->arena, &faults, why);
	}
	return lvalue_invalid(l, cast->span, "%s", text_list_join(l->arena, &faults, "; "));
}

struct expr *lower_enumerator(struct lowering *l, const char *name, const char *modules,
			      struct span span)
{
	text_list choices = split_modules(l, modules);
	const char *why = NULL;
	int64_t value;

	vec_each(module, &choices) {
		struct dbg_object *object = object_of_choice(l, module, span, &why);

		if (object && dbg_find_enumerator(object, name, &value))
			return expr_number(l->arena, span, value);
		if (object)
			why = arena_printf(
				l->arena,
				"%s has no enumerator '%s'; if it is a macro, write its value, "
				"or use @const under -g",
				object->name, name);
	}
	return unit_invalid(l->u, span, "%s", why);
}

static struct lvalue enumerated_value(struct lowering *l, struct expr *e)
{
	if (e->kids.count == 1)
		return lvalue_of_expr(l, kid(e, 0));
	struct expr *cast = expr_new(l->arena, EXPR_CAST, e->span, kid(e, 0), NULL);

	cast->text = kid(e, 1)->text;
	cast->module = e->kids.count > 2 ? kid(e, 2)->text : NULL;
	struct lvalue value = lvalue_of_cast(l, cast);

	if (value.kind != LVALUE_INVALID)
		value = (struct lvalue){ .kind = LVALUE_VALUE,
					 .type = value.type,
					 .name = "(...)",
					 .span = e->span,
					 .expr = kid(cast, 0) };
	return value;
}

struct expr *lower_enumerator_name(struct lowering *l, struct expr *e)
{
	struct lvalue value = enumerated_value(l, e);

	if (value.kind == LVALUE_INVALID)
		return value.expr;
	if (!lvalue_is(&value, DBG_ENUM))
		return unit_invalid(l->u, e->span,
				    "@enumname() needs an enum, and this is %s; name one, as in "
				    "@enumname(VALUE, \"enum NAME\")",
				    value.type ? dbg_type_name(value.type) : "a plain number");
	return build_enumerator_name(l, value.type,
				     e->kids.count > 1 ? value.expr : lvalue_read(l, value));
}

static const struct dbg_variable *variable_named(const dbg_variable_list *list, const char *name)
{
	const struct dbg_variable *found = NULL;

	/* A local hides a parameter, and an inner local an outer one. */
	vec_each(variable, list)
		if (same_text(variable->name, name) && (!found || found->is_parameter))
			found = variable;
	return found;
}

/* Asks for locals only if it must, as they take DWARF. */
static const struct dbg_variable *site_variable(struct lowering *l, const char *name,
						const char **why)
{
	const struct dbg_variable *found = NULL;
	dbg_variable_list list;

	if (l->code->kind == DBG_SITE_ENTRY || l->code->kind == DBG_SITE_TRACEPOINT) {
		list = dbg_site_variables(l->code, false, why);
		found = variable_named(&list, name);
	}
	if (found || l->code->kind == DBG_SITE_TRACEPOINT)
		return found;
	list = dbg_site_variables(l->code, true, why);
	return variable_named(&list, name);
}

static struct lvalue why_no_variable(struct lowering *l, const char *name, struct span span,
				     const char *why)
{
	text_list names = { 0 };

	if (l->probing)
		return lvalue_invalid(l, span, "no such variable");
	if (why)
		return lvalue_invalid(l, span, "$%s cannot be read at %s: %s", name, l->site->point,
				      why);
	values_list(l->u, l->site, &names);
	for (uint32_t i = 0; i < names.count; i++)
		names.items[i] =
			arena_strndup(l->arena, names.items[i], strcspn(names.items[i], ":"));
	const char *advice = did_you_mean(l->arena, arena_printf(l->arena, "$%s", name), &names);
	const char *no_dwarf = l->code && l->code->kind != DBG_SITE_TRACEPOINT
				       ? dbg_why_no_dwarf(l->code->object)
				       : NULL;

	if (!*advice)
		advice = arena_printf(l->arena, "; it has %s%s%s",
				      names.count ? text_list_join(l->arena, &names, " ") : "none",
				      no_dwarf ? "; local variables take DWARF: " : "",
				      no_dwarf ?: "");
	return lvalue_invalid(l, span, "there is no variable $%s at %s%s", name, l->site->point,
			      advice);
}

static struct lvalue lvalue_of_result(struct lowering *l, struct span span)
{
	const char *why = NULL;

	if (!at_return(l))
		return lvalue_invalid(l, span, "$return is known only in a .return probe%s",
				      l->at_entry ? ", outside @entry()" : "");
	const struct dbg_variable *result = dbg_return_value(l->code, &why);

	if (!result)
		return lvalue_invalid(l, span, "$return cannot be read at %s: %s", l->site->point,
				      why);
	if (dbg_type_strip(result->type)->kind == DBG_VOID)
		return lvalue_invalid(l, span, "'%s' returns nothing, so there is no $return",
				      l->code->name);
	return lvalue_of_variable(result, "$return", span);
}

static struct lvalue lvalue_of_value(struct lowering *l, struct expr *e, const char *name)
{
	const struct dbg_type *pointee = lower_expr(l, e);

	if (pointee == &mixed_type) {
		struct lvalue invalid = lvalue_invalid(
			l, e->span, "%s may point to more than one type here; choose with @cast",
			name);

		vec_push(l->arena, &invalid.expr->kids, e);
		return invalid;
	}
	return (struct lvalue){ .kind = e->kind == EXPR_INVALID ? LVALUE_INVALID : LVALUE_VALUE,
				.type = pointee ? dbg_type_pointer_to(pointee) : NULL,
				.name = name,
				.span = e->span,
				.expr = e,
				.is_user = pointee && pointee->object->kind == DBG_USER };
}

static struct lvalue lvalue_of_provided(struct lowering *l, struct expr *e, const char *name)
{
	if (e->kind == EXPR_CONTEXT || e->kind == EXPR_MEMBER)
		return lvalue_of_expr(l, e);
	if (e->kind != EXPR_CAST)
		return lvalue_of_value(l, e, name);
	struct lvalue target = lvalue_of_cast(l, e);
	struct lvalue pointer = lvalue_of_value(l, kid(e, 0), name);

	if (target.kind != LVALUE_INVALID)
		pointer.type = dbg_type_pointer_to(target.type);
	pointer.is_user |= (l->site->flags & STP_SITE_SYSCALL) != 0;
	return pointer;
}

struct lvalue lvalue_of_context(struct lowering *l, const char *name, struct span span)
{
	const char *spelling = arena_printf(l->arena, "$%s", name), *why = NULL, *unwanted;

	if (!l->site)
		return lvalue_invalid(
			l, span,
			"%s has no meaning in a function; read it in the probe, and pass it "
			"as an argument",
			spelling);
	struct expr *provided = provided_variable(l, name, span);

	if (provided)
		return lvalue_of_provided(l, provided, spelling);
	if (!l->code)
		return why_no_variable(l, name, span, NULL);
	if (same_text(name, "return"))
		return lvalue_of_result(l, span);
	const struct dbg_variable *variable = site_variable(l, name, &why);

	/* With no list of the site's own variables, a global of that name may be the wrong one. */
	if (!variable && !why && l->code->kind != DBG_SITE_TRACEPOINT) {
		variable = dbg_file_variable(l->code, name)
				   ?: dbg_find_global(l->code->object, name, &unwanted);
		if (variable && !variable->type)
			variable = NULL;
	}
	return variable ? lvalue_of_variable(variable, spelling, span)
			: why_no_variable(l, name, span, why);
}

static struct lvalue lvalue_of_at_var(struct lowering *l, const struct expr *e)
{
	const char *spelling = arena_printf(l->arena, "@var(\"%s\")", e->text), *why = NULL;
	text_list modules = split_modules(l, e->module), faults = { 0 };
	const struct dbg_variable *variable = NULL;

	if (!e->module && l->code && !strchr(e->text, '@') && !is_standard(e->span))
		variable = (at_return(l) ? NULL : site_variable(l, e->text, &why))
				   ?: dbg_file_variable(l->code, e->text);
	for (uint32_t i = 0; !variable && i < modules.count; i++) {
		struct dbg_object *object = object_of_choice(l, modules.items[i], e->span, &why);

		/* What the standard tapsets do must not depend on DWARF being installed. */
		if (object)
			variable = is_standard(e->span) ? dbg_symbol_variable(object, e->text, &why)
							: dbg_find_global(object, e->text, &why);
		if (!variable)
			vec_push(l->arena, &faults, why);
	}
	if (!variable)
		return lvalue_invalid(l, e->span, "%s", text_list_join(l->arena, &faults, "; "));
	return lvalue_of_variable(variable, spelling, e->span);
}

struct lvalue lvalue_of_expr(struct lowering *l, struct expr *e)
{
	struct lvalue whole;

	switch (e->kind) {
	case EXPR_CONTEXT:
		return lvalue_of_context(l, e->text, e->span);
	case EXPR_AT_VAR:
		return lvalue_of_at_var(l, e);
	case EXPR_CAST:
		return lvalue_of_cast(l, e);
	case EXPR_MEMBER:
		return lvalue_member(l, lvalue_of_expr(l, kid(e, 0)), e->text, e->span);
	case EXPR_ELEMENT:
		whole = lvalue_of_expr(l, kid(e, 0));
		lower_expr(l, kid(e, 1));
		return lvalue_element(l, whole, kid(e, 1), e->span);
	case EXPR_VARIABLE:
		return lvalue_of_value(l, e, e->text);
	case EXPR_CALL:
		return lvalue_of_value(l, e, arena_printf(l->arena, "%s(...)", e->text));
	default:
		return lvalue_of_value(l, e, "(...)");
	}
}

static bool is_readable(struct lowering *l, struct lvalue lvalue)
{
	if (lvalue_is(&lvalue, DBG_ARRAY) || dbg_type_is_aggregate(lvalue.type) ||
	    lvalue_is(&lvalue, DBG_POINTER))
		return lvalue_settle(l, lvalue).kind != LVALUE_INVALID;
	return !has_invalid(lvalue_read(l, lvalue));
}

static void list_variable(struct lowering *l, const struct dbg_variable *variable, text_list *out)
{
	if (variable->name && variable->type &&
	    is_readable(l, lvalue_of_variable(variable, variable->name, (struct span){ 0 })))
		vec_push(l->arena, out,
			 arena_printf(l->arena, "$%s:%s", variable->name,
				      dbg_type_name(variable->type)));
}

static void list_provided(struct lowering *l, bool of_extras, text_list *out)
{
	const struct provider *provider = l->site->provider;
	text_list names = { 0 };

	if (of_extras ? provider->list_extras : provider->list_variables)
		(of_extras ? provider->list_extras : provider->list_variables)(l->u, l->site,
									       &names);
	vec_each(name, &names) {
		struct lvalue lvalue = lvalue_of_context(l, name, (struct span){ 0 });

		if (lvalue.kind != LVALUE_INVALID)
			vec_push(l->arena, out,
				 arena_printf(l->arena, "$%s:%s", name,
					      lvalue.type ? dbg_type_name(lvalue.type)
					      : lvalue.expr && lvalue.expr->type == TYPE_STRING
						      ? "string"
						      : "long"));
	}
}

static void list_site(struct unit *u, const struct site *site, bool only_own, text_list *out)
{
	struct lowering l = {
		.u = u, .arena = u->arena, .site = site, .code = site->code, .probing = true
	};
	uint32_t before = out->count;
	const char *why;

	list_provided(&l, false, out);
	if (!l.code || (only_own && out->count > before))
		return;
	const struct dbg_variable *result = at_return(&l) ? dbg_return_value(l.code, &why) : NULL;
	bool with_locals = !only_own || l.code->kind == DBG_SITE_STATEMENT;
	dbg_variable_list variables = { 0 };

	if (result)
		list_variable(&l, result, out);
	if (!only_own || !at_return(&l))
		variables = dbg_site_variables(l.code, with_locals, &why);
	vec_each(variable, &variables)
		if (variable_named(&variables, variable->name) == variable)
			list_variable(&l, variable, out);
	if (!only_own)
		list_provided(&l, true, out);
}

void values_list(struct unit *u, const struct site *site, text_list *out)
{
	list_site(u, site, false, out);
}

void values_list_own(struct unit *u, const struct site *site, text_list *out)
{
	list_site(u, site, true, out);
}
