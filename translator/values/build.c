/* The small expressions that reading a value comes down to. */
#include "common/target/cpu.h"
#include "translator/values/lvalue.h"

#include <inttypes.h>
#include <string.h>

struct expr *build_binary(struct lowering *l, enum op op, struct expr *left, struct expr *right)
{
	struct expr *e = expr_new(l->arena, EXPR_BINARY, left->span, left, right, NULL);

	e->op = op;
	return e;
}

struct expr *build_with(struct lowering *l, struct expr *left, enum op op, int64_t right)
{
	if (left->kind == EXPR_INVALID ||
	    (op == OP_MULTIPLY ? right == 1 : op != OP_BIT_AND && !right))
		return left;
	if (op == OP_ADD && left->kind == EXPR_NUMBER)
		return expr_number(l->arena, left->span, (int64_t)((uint64_t)left->number + right));
	return build_binary(l, op, left, expr_number(l->arena, left->span, right));
}

struct expr *build_choice(struct lowering *l, struct expr *condition, struct expr *then,
			  struct expr *otherwise)
{
	return expr_new(l->arena, EXPR_TERNARY, then->span, condition, then, otherwise, NULL);
}

struct expr *build_bits(struct lowering *l, struct expr *value, uint64_t shift, uint64_t bits,
			bool is_signed)
{
	if (bits >= 64)
		return value;
	if (is_signed)
		return build_with(l,
				  build_with(l, value, OP_SHIFT_LEFT, (int64_t)(64 - bits - shift)),
				  OP_SHIFT_RIGHT, (int64_t)(64 - bits));
	return build_with(l, build_with(l, value, OP_SHIFT_RIGHT_UNSIGNED, (int64_t)shift),
			  OP_BIT_AND, (int64_t)((UINT64_C(1) << bits) - 1));
}

struct expr *build_load(struct lowering *l, struct expr *address, uint64_t size, bool is_signed,
			bool is_user)
{
	bool quiet = l->quiet || l->u->settings->skip_bad_variables;

	if (address->kind == EXPR_INVALID)
		return address;
	const struct runtime_operation *load = runtime_named(arena_printf(
		l->arena, "%s_%c%" PRIu64 "%s", is_user ? "user" : "kernel",
		is_signed || size == 8 ? 's' : 'u', 8 * size, quiet ? "_or_zero" : ""));

	if (!load)
		return unit_invalid(
			l->u, address->span,
			"cannot read %" PRIu64 " bytes as a number; read the parts apart", size);
	return unit_call_runtime(l->u, address->span, load->row, address, NULL);
}

static struct expr *build_inline(struct lowering *l, struct span span, enum runtime_row row,
				 int64_t index, unsigned needless_marks)
{
	struct expr *call =
		unit_call_runtime(l->u, span, row, expr_number(l->arena, span, index), NULL);

	/* Only a guru can change a register, or what a tracepoint was given. */
	return unit_refine_call(l->u, call, l->u->settings->guru ? 0 : MARK_STABLE, needless_marks);
}

static struct expr *build_kernel_address(struct lowering *l, struct dbg_object *object,
					 uint64_t address, const struct lvalue *owner)
{
	const char *anchor;
	int64_t offset;

	if (!dbg_anchor_address(object, address, &anchor, &offset))
		return unit_invalid(
			l->u, owner->span, "%s cannot be found at run time: %s", owner->name,
			object->kind == DBG_KERNEL ? "the kernel lacks CONFIG_KPROBES"
						   : "its module has no symbol near it");
	if (!anchor || l->probing)
		return expr_number(l->arena, owner->span, offset);
	uint32_t index = unit_address(l->u, object->name, anchor, offset);

	return unit_call_runtime(l->u, owner->span, RUNTIME_symbol_address,
				 expr_number(l->arena, owner->span, index),
				 expr_string(l->arena, owner->span, owner->name), NULL);
}

static struct expr *build_user_address(struct lowering *l, struct dbg_object *object,
				       uint64_t address, const struct lvalue *owner)
{
	struct dbg_mapping mapping = dbg_user_mapping(object);

	if (!l->code || l->code->object != object) {
		struct expr *start = unit_call_runtime(
			l->u, owner->span, RUNTIME_user_mapping,
			expr_string(l->arena, owner->span, basename(object->path)),
			expr_number(l->arena, owner->span, (int64_t)mapping.file_size),
			expr_number(l->arena, owner->span,
				    (int64_t)(mapping.last_segment - mapping.first_address)),
			NULL);

		return build_with(l, start, OP_ADD, (int64_t)(address - mapping.first_address));
	}
	if (mapping.is_fixed)
		return expr_number(l->arena, owner->span, (int64_t)address);
	/* The site is in the same file, so it has moved by as much.  Its part passes its address.
	 */
	return build_with(l, build_inline(l, owner->span, RUNTIME_argument, 0, 0), OP_ADD,
			  (int64_t)(address - l->code->address));
}

static struct expr *build_any_term(struct lowering *l, const struct dbg_term *term,
				   const struct lvalue *owner)
{
	struct dbg_object *object = owner->variable->object;
	struct expr *e;

	switch (term->kind) {
	case DBG_TERM_NUMBER:
		break;
	case DBG_TERM_REGISTER:
		if (l->code && !at_return(l) && l->code->lost_slots >> term->number & 1)
			return unit_invalid(
				l->u, owner->span,
				"%s is overwritten by an instruction that cannot be probed; "
				"read it in a caller",
				owner->name);
		return build_inline(l, owner->span, RUNTIME_register_slot, term->number,
				    kernel_cpu(l->u->kernel)->is_always_saved(term->number)
					    ? MARK_REGISTERS
					    : 0);
	case DBG_TERM_VECTOR:
		if (object->kind != DBG_USER || l->u->settings->is_for_bpf)
			return unit_invalid(l->u, owner->span, "%s %s", owner->name,
					    object->kind == DBG_USER
						    ? ONLY_IN_MODULES
						    : "is in a floating-point register, which the "
						      "kernel does not save");
		return unit_call_runtime(l->u, owner->span, RUNTIME_vector_register,
					 expr_number(l->arena, owner->span, term->number), NULL);
	case DBG_TERM_ARGUMENT:
		return build_inline(l, owner->span, RUNTIME_argument, term->number, 0);
	case DBG_TERM_ADDRESS:
		return object->kind == DBG_USER
			       ? build_user_address(l, object, term->number, owner)
			       : build_kernel_address(l, object, term->number, owner);
	case DBG_TERM_THREAD_LOCAL:
		return unit_call_runtime(l->u, owner->span, RUNTIME_thread_pointer, NULL);
	case DBG_TERM_LOAD:
		return build_load(l, build_any_term(l, term->operands[0], owner), term->number,
				  false, object->kind == DBG_USER);
	case DBG_TERM_AT_ENTRY:
		return build_entry_value(l, term->number, owner);
	case DBG_TERM_UNARY:
		e = expr_new(l->arena, EXPR_UNARY, owner->span,
			     build_any_term(l, term->operands[0], owner), NULL);
		e->op = term->op;
		return e;
	case DBG_TERM_BINARY:
		return build_binary(l, term->op, build_any_term(l, term->operands[0], owner),
				    build_any_term(l, term->operands[1], owner));
	case DBG_TERM_CHOICE:
		return build_choice(l, build_any_term(l, term->operands[0], owner),
				    build_any_term(l, term->operands[1], owner),
				    build_any_term(l, term->operands[2], owner));
	}
	return expr_number(l->arena, owner->span, term->number);
}

static bool find_invalid(struct expr *e, void *found)
{
	if (e->kind == EXPR_INVALID)
		*(struct expr **)found = e;
	return true;
}

struct expr *build_term(struct lowering *l, const struct dbg_term *term, const struct lvalue *owner)
{
	struct expr *e = build_any_term(l, term, owner);

	expr_walk(e, find_invalid, &e);
	return e;
}

static bool is_trivial(const struct expr *e)
{
	if (e->kind == EXPR_BINARY)
		return is_trivial(kid(e, 0)) && is_trivial(kid(e, 1));
	return e->kind == EXPR_NUMBER || e->kind == EXPR_VARIABLE || e->kind == EXPR_INVALID ||
	       (e->kind == EXPR_RUNTIME && (e->runtime->marks & MARK_INLINE) &&
		(e->runtime->marks & MARK_PURE));
}

struct expr *build_shared(struct lowering *l, struct expr **value)
{
	if (is_trivial(*value))
		return NULL;
	struct expr *temporary = expr_new(l->arena, EXPR_VARIABLE, (*value)->span, NULL);

	/* No script can spell a name with a dot. */
	temporary->text = arena_printf(l->arena, "value.%u", l->temporaries++);
	struct expr *assignment = expr_assign(l->arena, expr_clone(l->arena, temporary), *value);

	*value = temporary;
	return assignment;
}

struct expr *build_after(struct lowering *l, struct expr *assignment, struct expr *value,
			 enum type type)
{
	if (!assignment || value->kind == EXPR_INVALID)
		return value;
	/* The language has no comma operator, but a condition does come before its branches. */
	return build_choice(l, build_with(l, assignment, OP_BIT_OR, 1), value,
			    type == TYPE_STRING ? expr_string(l->arena, value->span, "")
						: expr_number(l->arena, value->span, 0));
}

struct expr *build_enumerator_name(struct lowering *l, const struct dbg_type *type,
				   struct expr *value)
{
	if (value->kind == EXPR_INVALID)
		return value;
	struct expr *assignment = build_shared(l, &value);
	struct expr *name =
		expr_new(l->arena, EXPR_PRINT, value->span, expr_clone(l->arena, value), NULL);
	const dbg_member_list *members = dbg_type_members(dbg_type_strip(type));

	name->print = arena_copy(l->arena, &(struct print){ .to_string = true, .format = "%d" },
				 sizeof(struct print));
	for (uint32_t i = members->count; i--;)
		name = build_choice(
			l,
			build_binary(l, OP_EQUAL, expr_clone(l->arena, value),
				     expr_number(l->arena, value->span, members->items[i].value)),
			unit_traced_string(l->u, value->span, members->items[i].name ?: "?"), name);
	return build_after(l, assignment, name, TYPE_STRING);
}
