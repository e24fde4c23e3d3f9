/* Steps from one lvalue to another: through a pointer, to a member or to an element. */
#include "translator/values/lvalue.h"

#include <string.h>

/* Damaged debug information can make a pointer of itself. */
#define MOST_POINTERS 16

struct lvalue lvalue_invalid(struct lowering *l, struct span span, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	const char *text = arena_vprintf(l->arena, format, args);

	va_end(args);
	return (struct lvalue){ .span = span,
				.name = "",
				.expr = unit_invalid(l->u, span, "%s", text) };
}

struct lvalue lvalue_of_variable(const struct dbg_variable *variable, const char *name,
				 struct span span)
{
	return (struct lvalue){ .kind = LVALUE_VARIABLE,
				.type = variable->type,
				.name = name,
				.span = span,
				.variable = variable,
				.is_user = variable->object->kind == DBG_USER,
				.is_per_cpu = variable->is_per_cpu };
}

struct lvalue lvalue_at(struct expr *address, const struct dbg_type *type, const char *name,
			struct span span)
{
	return (struct lvalue){ .kind = address->kind == EXPR_INVALID ? LVALUE_INVALID
								      : LVALUE_MEMORY,
				.type = type,
				.name = name,
				.span = span,
				.expr = address,
				.is_user = type->object->kind == DBG_USER };
}

struct lvalue lvalue_copy(struct lowering *l, struct lvalue lvalue)
{
	if (lvalue.expr)
		lvalue.expr = expr_clone(l->arena, lvalue.expr);
	return lvalue;
}

bool lvalue_is(const struct lvalue *lvalue, enum dbg_type_kind kind)
{
	return lvalue->kind != LVALUE_INVALID && lvalue->type &&
	       dbg_type_strip(lvalue->type)->kind == kind;
}

uint64_t lvalue_bits(const struct lvalue *lvalue)
{
	return lvalue->bit_size ?: lvalue->type ? 8 * dbg_type_size(lvalue->type) : 0;
}

/* The piece that holds all of a variable's part, and where that starts in it; or NULL. */
static const struct dbg_piece *piece_around(const struct lvalue *lvalue, int64_t *bit_offset)
{
	const struct dbg_variable *variable = lvalue->variable;
	uint64_t bits = lvalue_bits(lvalue) ?: 1;

	*bit_offset = lvalue->bit_offset;
	for (uint32_t i = 0; lvalue->kind == LVALUE_VARIABLE && i < variable->pieces.count; i++) {
		const struct dbg_piece *piece = &variable->pieces.items[i];

		if (!piece->bits || (*bit_offset >= 0 && *bit_offset + bits <= piece->bits))
			return piece;
		*bit_offset -= (int64_t)piece->bits;
		if (*bit_offset < 0)
			break;
	}
	return NULL;
}

struct lvalue lvalue_missing(struct lowering *l, const struct lvalue *lvalue, const char *why)
{
	const struct dbg_site *code = l->code;

	if (!code || l->probing)
		return lvalue_invalid(l, lvalue->span, "%s %s", lvalue->name, why);
	if (code->kind == DBG_SITE_INLINE)
		return lvalue_invalid(l, lvalue->span,
				      "%s %s, in the copy of '%s' that is inlined into '%s'; leave "
				      "such copies out with .call, or use @choose_defined()",
				      lvalue->name, why, code->name,
				      code->symbol ?: "another function");
	return lvalue_invalid(
		l, lvalue->span,
		"%s %s, at %s; probe a line where stap -L shows it, or use @choose_defined()",
		lvalue->name, why, l->site->point);
}

struct lvalue lvalue_settle(struct lowering *l, struct lvalue lvalue)
{
	int64_t bit_offset;
	const struct dbg_piece *piece = piece_around(&lvalue, &bit_offset);

	if (piece && piece->kind == DBG_PIECE_MISSING)
		return lvalue_missing(l, &lvalue, piece->why);
	if (piece && piece->kind == DBG_PIECE_MEMORY) {
		lvalue.expr = build_term(l, piece->term, &lvalue);
		lvalue.kind = lvalue.expr->kind == EXPR_INVALID ? LVALUE_INVALID : LVALUE_MEMORY;
		lvalue.bit_offset = bit_offset;
	}
	return lvalue;
}

struct lvalue lvalue_behind(struct lowering *l, struct lvalue pointer)
{
	const struct dbg_type *target = dbg_type_target(dbg_type_strip(pointer.type));
	int64_t bit_offset;
	const struct dbg_piece *piece = piece_around(&pointer, &bit_offset);

	if (piece && piece->kind == DBG_PIECE_POINTER) {
		struct lvalue pointee =
			lvalue_of_variable(piece->pointee, pointer.name, pointer.span);

		pointee.type = target;
		pointee.bit_offset = 8 * piece->offset;
		return pointee;
	}
	pointer.type = dbg_type_pointer_to(target);
	struct lvalue behind =
		lvalue_at(lvalue_read(l, pointer), target, pointer.name, pointer.span);

	/* A system call's pointers have the kernel's types, and lead to user memory. */
	behind.is_user |= pointer.is_user;
	return behind;
}

struct lvalue lvalue_field(struct lvalue whole, const struct dbg_member *member)
{
	whole.type = member->type;
	whole.bit_offset += (int64_t)member->bit_offset;
	whole.bit_size = member->bit_size;
	whole.is_cast = false;
	return whole;
}

static struct lvalue why_untyped(struct lowering *l, const struct lvalue *lvalue, struct span span)
{
	if (lvalue->variable)
		return lvalue_invalid(
			l, span,
			"the type of %s is not known; give it with @cast(&%s, \"TYPE\"), "
			"or get it from DWARF: %s",
			lvalue->name, lvalue->name,
			dbg_why_no_dwarf(lvalue->variable->object) ?: "that has none");
	struct lvalue invalid = lvalue_invalid(
		l, span, "it is not known what %s points to; say so with @cast(%s, \"TYPE\")",
		lvalue->name, lvalue->name);

	/* Its variables are still read, and should not be reported as unused too. */
	vec_push(l->arena, &invalid.expr->kids, lvalue->expr);
	return invalid;
}

static struct lvalue why_no_member(struct lowering *l, const struct lvalue *whole, const char *name,
				   struct span span)
{
	const char *type = dbg_type_name(whole->type), *near;
	text_list names = { 0 };

	if (lvalue_is(whole, DBG_VOID))
		return lvalue_invalid(
			l, span,
			"%s points to void, which has no member '%s'; give its type with @cast",
			whole->name, name);
	if (!dbg_type_is_aggregate(whole->type))
		return lvalue_invalid(l, span, "%s is of type '%s', which has no members",
				      whole->name, type);
	if (dbg_type_strip(whole->type)->is_declaration)
		return lvalue_invalid(
			l, span,
			"'%s' is only declared here, so its member '%s' is not known; use "
			"@cast with the module or header that defines it",
			type, name);
	if (l->probing)
		return lvalue_invalid(l, span, "no such member");
	dbg_member_names(whole->type, &names);
	near = did_you_mean(l->arena, name, &names);
	if (!*near && names.count) {
		const char *more = names.count > 24 ? " ..." : "";

		names.count = *more ? 24 : names.count;
		near = arena_printf(l->arena, "; it has: %s%s",
				    text_list_join(l->arena, &names, " "), more);
	}
	return lvalue_invalid(l, span, "'%s' has no member '%s'%s", type, name, near);
}

struct lvalue lvalue_member(struct lowering *l, struct lvalue whole, const char *name,
			    struct span span)
{
	struct dbg_member member;

	for (int i = 0; i < MOST_POINTERS; i++) {
		if (lvalue_is(&whole, DBG_POINTER) || lvalue_is(&whole, DBG_REFERENCE))
			whole = lvalue_behind(l, whole);
		else if (lvalue_is(&whole, DBG_ARRAY))
			whole.type = dbg_type_target(dbg_type_strip(whole.type));
	}
	if (whole.kind == LVALUE_INVALID)
		return whole;
	if (!whole.type)
		return why_untyped(l, &whole, span);
	const struct dbg_type *type = whole.type;

	while (type && !dbg_find_member(type, name, &member))
		type = whole.is_cast ? dbg_type_namesake(type) : NULL;
	if (!type)
		return why_no_member(l, &whole, name, span);
	if (member.is_virtual)
		return lvalue_invalid(
			l, span,
			"'%s' is in a virtual base class, whose offset is not fixed; use "
			"@cast on the address of that base",
			name);
	whole.name = arena_printf(l->arena, "%s->%s", whole.name, name);
	whole.span = span;
	return lvalue_field(whole, &member);
}

struct lvalue lvalue_element(struct lowering *l, struct lvalue whole, struct expr *index,
			     struct span span)
{
	if (lvalue_is(&whole, DBG_REFERENCE))
		whole = lvalue_behind(l, whole);
	if (whole.kind == LVALUE_INVALID)
		return whole;
	if (!whole.type)
		return why_untyped(l, &whole, span);
	if (lvalue_is(&whole, DBG_POINTER))
		whole = lvalue_behind(l, whole);
	else if (lvalue_is(&whole, DBG_ARRAY))
		whole.type = dbg_type_target(dbg_type_strip(whole.type));
	else if (!whole.is_cast)
		return lvalue_invalid(l, span, "%s is of type '%s', which is no array or pointer",
				      whole.name, dbg_type_name(whole.type));
	if (whole.kind == LVALUE_INVALID)
		return whole;
	int64_t size = (int64_t)dbg_type_size(whole.type), distance;

	if (!size &&
	    !(index->kind == EXPR_NUMBER && index->number == 0 && !lvalue_is(&whole, DBG_VOID)))
		return lvalue_invalid(
			l, span,
			"the elements of %s are of type '%s', whose size is not known; use @cast",
			whole.name, dbg_type_name(whole.type));
	whole.name = arena_printf(l->arena, "%s[]", whole.name);
	whole.span = span;
	whole.is_cast = false;
	if (index->kind == EXPR_NUMBER &&
	    !__builtin_mul_overflow(index->number, 16 * size, &distance)) {
		whole.bit_offset += distance / 2;
		return whole;
	}
	whole = lvalue_settle(l, whole);
	if (whole.kind == LVALUE_MEMORY)
		whole.expr = build_binary(l, OP_ADD, whole.expr,
					  build_with(l, index, OP_MULTIPLY, size));
	else if (whole.kind != LVALUE_INVALID)
		return lvalue_invalid(l, span,
				      "%s is not in memory here, so its index must be a literal",
				      whole.name);
	return whole;
}
