/* Calls of script functions, of the runtime's, and down a chain of overloads. */
#include "translator/emit/emit.h"
#include "translator/passes/library.h"

#include <inttypes.h>

struct call {
	const struct expr *e;
	text_list arguments;
	enum type type;
	const char *result, *into;
};

static void declare(struct emitter *em, const struct runtime_function *runtime,
		    const struct call *call)
{
	unsigned steady = MARK_PURE | MARK_STABLE;
	/* The compiler may then call it once for many uses, as for tid() in a key. */
	bool is_constant =
		(runtime->marks & (steady | MARK_FAILS)) == steady && call->type == TYPE_LONG;
	text_list types = { 0 };

	if ((runtime->marks & MARK_INLINE) || table_get(&em->declared, runtime->symbol))
		return;
	table_put(em->arena, &em->declared, runtime->symbol, em);
	if (call->type == TYPE_STRING)
		vec_push(em->arena, &types, "char *");
	vec_each(argument, &call->e->kids) {
		vec_push(em->arena, &types, argument->type == TYPE_STRING ? "const char *" : "s64");
		is_constant &= argument->type != TYPE_STRING;
	}
	if (runtime->marks & MARK_ORIGINS)
		vec_push(em->arena, &types, "const char *");
	buffer_printf(&em->declarations, "%s%s(%s)%s;\n", c_type(call->type), runtime->symbol,
		      c_list(em, "struct stp_context *", &types),
		      is_constant ? " __attribute__((__const__))" : "");
}

static void emit_invocation(struct emitter *em, const struct call *call, const char *name,
			    const char *leading, const char *trailing)
{
	if (call->type == TYPE_STRING)
		leading = textf(em, "%s, %s", leading, call->into);
	emit(em, "%s%s%s(%s%s);", call->result ? call->result : "", call->result ? " = " : "", name,
	     c_list(em, leading, &call->arguments), trailing);
}

static const char *origins_argument(struct emitter *em, const struct expr *e)
{
	char *origins = arena_array(em->arena, char, e->kids.count + 2);

	origins[0] = (char)e->origin;
	vec_each(argument, &e->kids)
		origins[argument_index + 1] = (char)origin_in_c(argument);
	return textf(em, ", \"%s\"", origins);
}

static void call_runtime(struct emitter *em, const struct call *call,
			 const struct runtime_function *runtime)
{
	declare(em, runtime, call);
	emit_invocation(em, call, runtime->symbol, "c",
			runtime->marks & MARK_ORIGINS ? origins_argument(em, call->e) : "");
	if (runtime->marks & MARK_FAILS)
		emit_check(em, call->e->span);
}

/* Its frame starts where ours ends for now.  `passed` is set if it runs `next`. */
static void call_script(struct emitter *em, const struct call *call, const struct function *f,
			const char *passed)
{
	uint64_t slots = em->r.slots + f->effects->frame_slots;
	const char *leading = textf(em, "c, %s", slot_at(em, em->r.slots));

	if (f->large_frame)
		emit_need_stack(em, f->large_frame, call->e->span);
	if (f->may_pass)
		leading = textf(em, "%s, &%s", leading, passed);
	emit_invocation(em, call, textf(em, "f%u", f->id), leading, "");
	if (f->effects != em->r.effects && slots > em->r.most_with_calls)
		em->r.most_with_calls = slots;
	if (f->effects->fails || f->effects->recursive)
		emit_check(em, call->e->span);
}

/* One that is declared with no type gives nothing, whatever the script takes it to give. */
static void call_declared(struct emitter *em, const struct call *call,
			  const struct function_decl *decl)
{
	const struct call bare = { .e = call->e, .arguments = call->arguments, .type = TYPE_VOID };

	call_runtime(em, decl->type == TYPE_UNKNOWN ? &bare : call, decl->runtime);
}

static void call_overloads(struct emitter *em, const struct call *call)
{
	const struct overloads *callees = call->e->callees;
	const struct function *last = callees->functions.items[callees->functions.count - 1];
	bool is_chain = callees->functions.items[0]->may_pass;
	const char *passed = is_chain ? emit_temporary(em, TYPE_LONG, "1") : NULL;

	vec_each(f, &callees->functions) {
		if (is_chain) {
			emit_open(em, "if (%s)", passed);
			emit(em, "%s = 0;", passed);
		}
		if (f->decl->runtime)
			call_declared(em, call, f->decl);
		else
			call_script(em, call, f, passed);
		if (is_chain)
			emit_close(em, "");
	}
	if (last->may_pass)
		emit_raise_if(
			em, call->e->span, passed,
			textf(em, "stp_no_overload_left(c, %s)", c_string(em, last->decl->name)));
}

const char *emit_call(struct emitter *em, const struct expr *e, const char *into)
{
	struct call call = { .e = e };

	call.type = e->kind == EXPR_CALL ? e->callees->functions.items[0]->result.type : e->type;
	if (call.type == TYPE_STRING)
		call.into = into ? into : take_slots(em, 1);
	uint64_t slots = em->r.slots;

	vec_each(argument, &e->kids)
		vec_push(em->arena, &call.arguments, emit_expr(em, argument));
	if (call.type != TYPE_VOID)
		call.result =
			emit_temporary(em, call.type, call.type == TYPE_STRING ? "\"\"" : "0");
	if (e->kind == EXPR_RUNTIME)
		call_runtime(em, &call, e->runtime);
	else
		call_overloads(em, &call);
	em->r.slots = slots;
	return call.result ? call.result : "0";
}
