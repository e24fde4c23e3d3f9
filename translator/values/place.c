/* Steps from one place to another: through a pointer, to a member or to an element. */
#include "translator/values/place.h"

#include <string.h>

/* Damaged debug information can make a pointer of itself. */
#define MOST_POINTERS 16

struct place place_invalid(struct lowering *l, struct span span, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	const char *text = arena_vprintf(l->arena, format, args);

	va_end(args);
	return (struct place){ .span = span,
			       .name = "",
			       .expr = unit_invalid(l->u, span, "%s", text) };
}

struct place place_of_variable(const struct dbg_variable *variable, const char *name,
			       struct span span)
{
	return (struct place){ .kind = PLACE_VARIABLE,
			       .type = variable->type,
			       .name = name,
			       .span = span,
			       .variable = variable,
			       .is_user = variable->object->kind == DBG_USER,
			       .is_per_cpu = variable->is_per_cpu };
}

struct place place_at(struct expr *address, const struct dbg_type *type, const char *name,
		      struct span span)
{
	return (struct place){ .kind = address->kind == EXPR_INVALID ? PLACE_INVALID : PLACE_MEMORY,
			       .type = type,
			       .name = name,
			       .span = span,
			       .expr = address,
			       .is_user = type->object->kind == DBG_USER };
}

bool place_is(const struct place *place, enum dbg_type_kind kind)
{
	return place->kind != PLACE_INVALID && place->type &&
	       dbg_type_strip(place->type)->kind == kind;
}

uint64_t place_bits(const struct place *place)
{
	return place->bit_size ?: place->type ? 8 * dbg_type_size(place->type) : 0;
}

/* The piece that holds all of a variable's part, and where that starts in it; or NULL. */
static const struct dbg_piece *piece_around(const struct place *place, int64_t *bit_offset)
{
	const struct dbg_variable *variable = place->variable;
	uint64_t bits = place_bits(place) ?: 1;

	*bit_offset = place->bit_offset;
	for (uint32_t i = 0; place->kind == PLACE_VARIABLE && i < variable->pieces.count; i++) {
		const struct dbg_piece *piece = &variable->pieces.items[i];

		if (!piece->bits || (*bit_offset >= 0 && *bit_offset + bits <= piece->bits))
			return piece;
		*bit_offset -= (int64_t)piece->bits;
		if (*bit_offset < 0)
			break;
	}
	return NULL;
}

struct place place_missing(struct lowering *l, const struct place *place, const char *why)
{
	const struct dbg_site *code = l->code;

	if (!code || l->probing)
		return place_invalid(l, place->span, "%s %s", place->name, why);
	if (code->kind == DBG_SITE_INLINE)
		return place_invalid(l, place->span,
				     "%s %s, in the copy of '%s' that is inlined into '%s'; leave "
				     "such copies out with .call, or use @choose_defined()",
				     place->name, why, code->name,
				     code->symbol ?: "another function");
	return place_invalid(
		l, place->span,
		"%s %s, at %s; probe a line where stap -L shows it, or use @choose_defined()",
		place->name, why, l->site->point);
}

struct place place_settle(struct lowering *l, struct place place)
{
	int64_t bit_offset;
	const struct dbg_piece *piece = piece_around(&place, &bit_offset);

	if (piece && piece->kind == DBG_PIECE_MISSING)
		return place_missing(l, &place, piece->why);
	if (piece && piece->kind == DBG_PIECE_MEMORY) {
		place.expr = build_term(l, piece->term, &place);
		place.kind = place.expr->kind == EXPR_INVALID ? PLACE_INVALID : PLACE_MEMORY;
		place.bit_offset = bit_offset;
	}
	return place;
}

struct place place_behind(struct lowering *l, struct place pointer)
{
	const struct dbg_type *target = dbg_type_target(dbg_type_strip(pointer.type));
	int64_t bit_offset;
	const struct dbg_piece *piece = piece_around(&pointer, &bit_offset);

	if (piece && piece->kind == DBG_PIECE_POINTER) {
		struct place pointee =
			place_of_variable(piece->pointee, pointer.name, pointer.span);

		pointee.type = target;
		pointee.bit_offset = 8 * piece->offset;
		return pointee;
	}
	pointer.type = dbg_type_pointer_to(target);
	struct place behind = place_at(place_read(l, pointer), target, pointer.name, pointer.span);

	/* A system call's pointers have the kernel's types, and lead to user memory. */
	behind.is_user |= pointer.is_user;
	return behind;
}

struct place place_field(struct place whole, const struct dbg_member *member)
{
	whole.type = member->type;
	whole.bit_offset += (int64_t)member->bit_offset;
	whole.bit_size = member->bit_size;
	whole.is_cast = false;
	return whole;
}

static struct place why_untyped(struct lowering *l, const struct place *place, struct span span)
{
	if (place->variable)
		return place_invalid(
			l, span,
			"the type of %s is not known; give it with @cast(&%s, \"TYPE\"), "
			"or get it from DWARF: %s",
			place->name, place->name,
			dbg_why_no_dwarf(place->variable->object) ?: "that has none");
	struct place invalid = place_invalid(
		l, span, "it is not known what %s points to; say so with @cast(%s, \"TYPE\")",
		place->name, place->name);

	/* Its variables are still read, and should not be reported as unused too. */
	vec_push(l->arena, &invalid.expr->kids, place->expr);
	return invalid;
}

static struct place why_no_member(struct lowering *l, const struct place *whole, const char *name,
				  struct span span)
{
	const char *type = dbg_type_name(whole->type), *near;
	text_list names = { 0 };

	if (place_is(whole, DBG_VOID))
		return place_invalid(
			l, span,
			"%s points to void, which has no member '%s'; give its type with @cast",
			whole->name, name);
	if (!dbg_type_is_aggregate(whole->type))
		return place_invalid(l, span, "%s is of type '%s', which has no members",
				     whole->name, type);
	if (dbg_type_strip(whole->type)->is_declaration)
		return place_invalid(
			l, span,
			"'%s' is only declared here, so its member '%s' is not known; use "
			"@cast with the module or header that defines it",
			type, name);
	if (l->probing)
		return place_invalid(l, span, "no such member");
	dbg_member_names(whole->type, &names);
	near = did_you_mean(l->arena, name, &names);
	if (!*near && names.count) {
		const char *more = names.count > 24 ? " ..." : "";

		names.count = *more ? 24 : names.count;
		near = arena_printf(l->arena, "; it has: %s%s",
				    text_list_join(l->arena, &names, " "), more);
	}
	return place_invalid(l, span, "'%s' has no member '%s'%s", type, name, near);
}

struct place place_member(struct lowering *l, struct place whole, const char *name,
			  struct span span)
{
	struct dbg_member member;

	for (int i = 0; i < MOST_POINTERS; i++) {
		if (place_is(&whole, DBG_POINTER) || place_is(&whole, DBG_REFERENCE))
			whole = place_behind(l, whole);
		else if (place_is(&whole, DBG_ARRAY))
			whole.type = dbg_type_target(dbg_type_strip(whole.type));
	}
	if (whole.kind == PLACE_INVALID)
		return whole;
	if (!whole.type)
		return why_untyped(l, &whole, span);
	const struct dbg_type *type = whole.type;

	while (type && !dbg_find_member(type, name, &member))
		type = whole.is_cast ? dbg_type_namesake(type) : NULL;
	if (!type)
		return why_no_member(l, &whole, name, span);
	if (member.is_virtual)
		return place_invalid(
			l, span,
			"'%s' is in a virtual base class, whose offset is not fixed; use "
			"@cast on the address of that base",
			name);
	whole.name = arena_printf(l->arena, "%s->%s", whole.name, name);
	whole.span = span;
	return place_field(whole, &member);
}

struct place place_element(struct lowering *l, struct place whole, struct expr *index,
			   struct span span)
{
	if (place_is(&whole, DBG_REFERENCE))
		whole = place_behind(l, whole);
	if (whole.kind == PLACE_INVALID)
		return whole;
	if (!whole.type)
		return why_untyped(l, &whole, span);
	if (place_is(&whole, DBG_POINTER))
		whole = place_behind(l, whole);
	else if (place_is(&whole, DBG_ARRAY))
		whole.type = dbg_type_target(dbg_type_strip(whole.type));
	else if (!whole.is_cast)
		return place_invalid(l, span, "%s is of type '%s', which is no array or pointer",
				     whole.name, dbg_type_name(whole.type));
	if (whole.kind == PLACE_INVALID)
		return whole;
	int64_t size = (int64_t)dbg_type_size(whole.type), distance;

	if (!size &&
	    !(index->kind == EXPR_NUMBER && index->number == 0 && !place_is(&whole, DBG_VOID)))
		return place_invalid(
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
	whole = place_settle(l, whole);
	if (whole.kind == PLACE_MEMORY)
		whole.expr = build_binary(l, OP_ADD, whole.expr,
					  build_with(l, index, OP_MULTIPLY, size));
	else if (whole.kind != PLACE_INVALID)
		return place_invalid(l, span,
				     "%s is not in memory here, so its index must be a literal",
				     whole.name);
	return whole;
}
