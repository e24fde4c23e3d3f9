/* Embedded C: the one place where the script's own text becomes code.  #line directives make the
 * compiler's messages point into the script. */
#include "translator/emit/emit.h"
#include "translator/passes/library.h"
#include "translator/passes/uses.h"

#include <stdio.h>
#include <string.h>

static void emit_code(struct emitter *em, const struct expr *code)
{
	const struct span *span = &code->span;
	struct position at = span_position(*span);

	/* The text of @const() is not in the source as it stands here. */
	buffer_printf(em->out, "#line %u %s\n%*s%s\n#line 1 \"<spile>\"\n", at.line,
		      c_string(em, span->source->name), (int)at.column + 1, "", code->text);
}

static bool is_c_name(const char *name)
{
	return !strchr(name, '$');
}

static void define_accessors(struct use_walk *walk, struct expr *name, const struct expr *keys,
			     unsigned use)
{
	struct emitter *em = walk->data;
	const struct global *global = name->variable->global;
	const char *g = global_name(em, global);
	bool is_string = global->variable.value.type == TYPE_STRING;
	const char *macro =
		textf(em, "STAP_GLOBAL_%s_%s", use & USE_READ ? "GET" : "SET", name->text);
	text_list names = { 0 };

	(void)keys;
	for (uint32_t i = 0; i < global->arity; i++)
		vec_push(em->arena, &names, textf(em, "k%u", i));
	const char *row = textf(em, "struct %s_row *row_ = %s_%s(%s);", g, g,
				use & USE_READ ? "find" : "make",
				c_list(em, use & USE_READ ? NULL : "stp_c", &names));
	const char *to = global->arity ? "row_->value" : g;
	const char *store = textf(em, is_string ? "stp_string_take(%s, new_)" : "%s = (new_)", to);

	if (global->arity && is_string)
		store = textf(em, "stp_map_set_string(stp_c, &%s, &row_->head, new_)", g);
	emit(em, "#undef %s", macro);
	if (use & USE_READ && global->arity)
		emit(em, "#define %s(%s) ({ %s row_ ? row_->value : %s; })", macro,
		     c_list(em, NULL, &names), row, is_string ? "\"\"" : "0");
	else if (use & USE_READ)
		emit(em, "#define %s() (%s)", macro, g);
	else if (global->arity)
		emit(em, "#define %s(%s, new_) ({ %s if (row_) %s; })", macro,
		     c_list(em, NULL, &names), row, store);
	else
		emit(em, "#define %s(new_) (%s)", macro, store);
}

static void define_globals(struct emitter *em, const struct expr *code)
{
	uses_of_embedded(&(struct use_walk){ define_accessors, em->u, em }, code);
}

/* C often declares `char text[MAXSTRINGLEN]`, which is a large part of the kernel's stack. */
uint64_t embedded_stack_bytes(const struct unit *u, const struct function *f)
{
	const char *at = f->decl->embedded ? f->decl->embedded->text : "";
	uint64_t bytes = 0;

	while ((at = strchr(at, '['))) {
		char next = '-';

		at++;
		sscanf(arena_strndup(u->arena, at, strnlen(at, 32)), " MAXSTRINGLEN %c", &next);
		bytes += next == '-' ? 0 : u->limits.string_size;
	}
	return bytes;
}

void emit_embedded_prelude(struct emitter *em)
{
#define DEFINE_LIMIT(field, name, usual, least, most)                                              \
	emit(em, "#undef " #name "\n#define " #name " %lld", em->u->limits.field);
	STP_LIMITS(DEFINE_LIMIT)
#undef DEFINE_LIMIT
	emit(em, "#include \"stp_embedded.h\"");
	/* A tapset's C comes first, since the user's may build on it. */
	for (int users = 0; users <= 1; users++)
		vec_each(script, &em->u->scripts)
			if ((script->source->origin == SOURCE_USER) == users)
				vec_each(code, &script->embedded)
					emit_code(em, code);
}

static const char *member_name(struct emitter *em, const struct function *f,
			       const struct variable *v)
{
	const struct expr *code = f->decl->embedded;
	bool is_old = embedded_has_mark(code, "unmangled") || strstr(code->text, "THIS->");

	return is_old && is_c_name(v->name) ? v->name : variable_name(em, v);
}

static void undefine_arguments(struct emitter *em, const struct function *f)
{
	vec_each(parameter, &f->decl->parameters)
		if (is_c_name(parameter.name))
			emit(em, "#undef STAP_ARG_%s", parameter.name);
}

/* The arguments and the result are a struct in the frame, so the C may write to them. */
static void emit_arguments(struct emitter *em, const struct function *f)
{
	uint64_t size = em->slot_size;

	emit_open(em, "struct");
	emit(em,
	     f->result.type == TYPE_STRING ? "char __retvalue[STP_STRING];" : "s64 __retvalue;");
	vec_each(v, &f->scope.variables) {
		emit(em, v->value.type == TYPE_STRING ? "char %s[STP_STRING];" : "s64 %s;",
		     member_name(em, f, v));
		size += v->value.type == TYPE_STRING ? em->slot_size : sizeof(s64);
	}
	emit_close(em, textf(em, " *THIS = (void *)(%s);", take_slots(em, size)));
	emit(em, "THIS->__retvalue%s = 0;", f->result.type == TYPE_STRING ? "[0]" : "");
	vec_each(v, &f->scope.variables) {
		emit(em,
		     v->value.type == TYPE_STRING ? "stp_string_copy(THIS->%s, %s, STP_STRING);"
						  : "THIS->%s = %s;",
		     member_name(em, f, v), variable_name(em, v));
		if (is_c_name(v->name))
			emit(em, "#define STAP_ARG_%s (THIS->%s)", v->name, member_name(em, f, v));
	}
}

void emit_embedded_body(struct emitter *em, const struct function *f)
{
	const struct expr *code = f->decl->embedded;

	emit_arguments(em, f);
	define_globals(em, code);
	emit(em, "#undef STAP_RETURN");
	if (f->result.type == TYPE_VOID)
		emit(em, "#define STAP_RETURN() goto out");
	else
		emit(em, "#define STAP_RETURN(value) STP_RETURN_%s(value)",
		     f->result.type == TYPE_STRING ? "STRING" : "LONG");
	emit(em, "STP_EMBEDDED_ENTER(%s);", f->may_pass ? "passed" : "STP_NULL");
	emit_open(em, "%s", "/* the script's C */");
	emit_code(em, code);
	emit_close(em, "");
	if (!strstr(code->text, "CATCH_DEREF_FAULT") && !strstr(code->text, "deref_fault:"))
		emit(em, "CATCH_DEREF_FAULT();");
	if (!strstr(code->text, "\nout:"))
		emit(em, "out: __attribute__((__unused__));");
	emit(em, "STP_EMBEDDED_LEAVE();");
	undefine_arguments(em, f);
	emit_check(em, code->span);
	if (f->result.type == TYPE_STRING)
		emit(em, "result = stp_string_copy(out, THIS->__retvalue, STP_STRING);");
	else if (f->result.type == TYPE_LONG)
		emit(em, "result = THIS->__retvalue;");
}

const char *emit_embedded_expr(struct emitter *em, const struct expr *e)
{
	const struct function *f = em->r.function;
	const char *into = e->type == TYPE_STRING ? take_slots(em, 1) : NULL;
	const char *result = emit_temporary(em, e->type, "0");

	define_globals(em, e);
	if (f)
		vec_each(v, &f->scope.variables)
			if (v->storage == STORAGE_PARAMETER && is_c_name(v->name))
				emit(em, "#define STAP_ARG_%s %s", v->name, variable_name(em, v));
	emit_open(em, "%s", "/* the script's C */");
	emit(em, "__label__ out, deref_fault;");
	emit(em, "STP_EMBEDDED_ENTER(STP_NULL);");
	emit(em, into ? "%s = stp_string_take(%s, (" : "%s = (s64)(%s", result, into ? into : "(");
	emit_code(em, e);
	emit(em, "));");
	emit(em, "out: deref_fault: __attribute__((__unused__));");
	emit(em, "STP_EMBEDDED_LEAVE();");
	emit_close(em, "");
	if (f)
		undefine_arguments(em, f);
	emit_check(em, e->span);
	return result;
}
