/* Reading and writing a place, and taking its address. */
#include "translator/values/place.h"

#include <inttypes.h>

struct expr *place_address(struct lowering *l, struct place place)
{
	if (place_is(&place, DBG_REFERENCE))
		place = place_behind(l, place);
	place = place_settle(l, place);
	if (place.kind == PLACE_INVALID)
		return place.expr;
	if (place.bit_size)
		return unit_invalid(l->u, place.span, "%s is a bit field, and has no address",
				    place.name);
	if (place.kind != PLACE_MEMORY)
		return unit_invalid(
			l->u, place.span,
			"%s is not in memory here, so it has no address; read its value",
			place.name);
	return build_with(l, place.expr, OP_ADD, place.bit_offset / 8);
}

static struct expr *on_this_cpu(struct lowering *l, const struct place *place, struct expr *address)
{
	if (!place->is_per_cpu || address->kind == EXPR_INVALID)
		return address;
	return unit_call_runtime(l->u, place->span, RUNTIME_this_cpu_address, address, NULL);
}

struct expr *place_location(struct lowering *l, struct place place)
{
	return on_this_cpu(l, &place, place_address(l, place));
}

const struct dbg_type *place_pointee(const struct place *place)
{
	if (place->kind == PLACE_INVALID || !place->type)
		return NULL;
	const struct dbg_type *type = dbg_type_strip(place->type);

	if (type->kind == DBG_REFERENCE) {
		type = dbg_type_strip(dbg_type_target(type));
		if (dbg_type_is_aggregate(type))
			return type;
	}
	if (type->kind == DBG_POINTER || type->kind == DBG_ARRAY)
		return dbg_type_target(type);
	return place->is_cast && dbg_type_is_aggregate(type) ? place->type : NULL;
}

/* The bytes that hold some bits. */
struct container {
	int64_t start;
	uint64_t size, shift;
};

/* The smallest aligned one is sure to lie inside the object. */
static struct container container_of_bits(int64_t bit_offset, uint64_t bits)
{
	if (bit_offset % 8 == 0 && (bits == 8 || bits == 16 || bits == 32 || bits == 64))
		return (struct container){ bit_offset >> 3, bits / 8, 0 };
	for (uint64_t size = 1; size <= 8; size *= 2) {
		uint64_t shift = bit_offset & (8 * size - 1);

		if (shift + bits <= 8 * size)
			return (struct container){ (bit_offset - (int64_t)shift) >> 3, size,
						   shift };
	}
	return (struct container){ bit_offset >> 3, 8, bit_offset & 7 };
}

static struct expr *read_memory(struct lowering *l, const struct place *place, struct expr *address,
				int64_t bit_offset, uint64_t bits, bool is_signed)
{
	struct container box = container_of_bits(bit_offset, bits);
	bool is_whole = bits == 8 * box.size;

	if (box.shift + bits > 64)
		return unit_invalid(l->u, place->span, "%s spans nine bytes; read them apart",
				    place->name);
	address = on_this_cpu(l, place, build_with(l, address, OP_ADD, box.start));
	struct expr *word = build_load(l, address, box.size, is_signed && is_whole, place->is_user);

	return is_whole ? word : build_bits(l, word, box.shift, bits, is_signed);
}

static struct expr *read_piece(struct lowering *l, const struct place *place,
			       const struct dbg_piece *piece, int64_t start, uint64_t bits,
			       bool is_signed)
{
	switch (piece->kind) {
	case DBG_PIECE_MISSING:
		return place_missing(l, place, piece->why).expr;
	case DBG_PIECE_POINTER:
		return unit_invalid(
			l->u, place->span,
			"%s is optimised out here, though what it points to is not; read "
			"that with -> or [0]",
			place->name);
	case DBG_PIECE_MEMORY:
		return read_memory(l, place, build_term(l, piece->term, place), start, bits,
				   is_signed);
	case DBG_PIECE_VALUE:
		break;
	}
	if (start + bits > 64)
		return unit_invalid(l->u, place->span, "%s is optimised out here", place->name);
	return build_bits(l, build_term(l, piece->term, place), start, bits, is_signed);
}

static struct expr *read_pieces(struct lowering *l, const struct place *place, bool is_signed)
{
	uint64_t wanted = place_bits(place), done = 0;
	int64_t start = place->bit_offset;
	struct expr *value = NULL;

	vec_each(piece, &place->variable->pieces) {
		if (start < 0)
			break;
		if (piece.bits && (uint64_t)start >= piece.bits) {
			start -= (int64_t)piece.bits;
			continue;
		}
		bool is_last = !piece.bits || start + wanted - done <= piece.bits;
		uint64_t bits = is_last ? wanted - done : piece.bits - start;
		struct expr *part = read_piece(l, place, &piece, start, bits, is_signed && is_last);

		if (part->kind == EXPR_INVALID)
			return part;
		part = build_with(l, part, OP_SHIFT_LEFT, (int64_t)done);
		value = value ? build_binary(l, OP_BIT_OR, value, part) : part;
		if (is_last)
			return value;
		done += bits;
		start = 0;
	}
	return unit_invalid(l->u, place->span, "%s is optimised out here", place->name);
}

/* NULL if the place holds one number. */
static struct expr *why_not_a_number(struct lowering *l, const struct place *place)
{
	const char *name = place->name;
	text_list members = { 0 };

	if (!place->type)
		return unit_invalid(l->u, place->span,
				    "the type of %s is not known; read it as kernel_long(&%s) or "
				    "@cast(&%s, \"TYPE\") does, or get it from DWARF: %s",
				    name, name, name,
				    dbg_why_no_dwarf(place->variable->object) ?: "that has none");
	const struct dbg_type *bare = place->type;

	while (bare->kind == DBG_QUALIFIER)
		bare = dbg_type_target(bare);
	const char *type = dbg_type_name(bare);

	if (dbg_type_is_aggregate(place->type)) {
		dbg_member_names(place->type, &members);
		return unit_invalid(
			l->u, place->span,
			"%s is a '%s', not a number; read a member, as in %s->%s, take its "
			"address with &, or show it with %s$",
			name, type, name, members.count ? members.items[0] : "NAME", name);
	}
	if (place_is(place, DBG_VOID) || !place_bits(place))
		return unit_invalid(
			l->u, place->span,
			"%s is of type '%s', which has no value; give a type with @cast", name,
			type);
	if (place_bits(place) > 64 || (place_is(place, DBG_FLOAT) && place_bits(place) < 32))
		return unit_invalid(l->u, place->span,
				    "%s is a '%s' of %" PRIu64
				    " bits, which a number cannot hold; take "
				    "its address with & and read it in parts",
				    name, type, place_bits(place));
	return NULL;
}

struct expr *place_read(struct lowering *l, struct place place)
{
	if (place_is(&place, DBG_REFERENCE)) {
		place = place_behind(l, place);
		place.is_cast = true;
	}
	if (place.kind == PLACE_INVALID || place.kind == PLACE_VALUE)
		return place.expr;
	if (place_is(&place, DBG_ARRAY) || place_is(&place, DBG_FUNCTION) ||
	    (place.is_cast && dbg_type_is_aggregate(place.type)))
		return place_location(l, place);
	if (place.kind == PLACE_VARIABLE && place.variable->pieces.count == 1)
		place = place_settle(l, place);
	struct expr *value = place.kind == PLACE_INVALID ? place.expr : why_not_a_number(l, &place);

	if (value)
		return value;
	bool is_signed = dbg_type_strip(place.type)->is_signed;

	value = place.kind == PLACE_VARIABLE ? read_pieces(l, &place, is_signed)
					     : read_memory(l, &place, place.expr, place.bit_offset,
							   place_bits(&place), is_signed);
	/* A script's floating-point functions take the bits of a double. */
	if (place_is(&place, DBG_FLOAT) && place_bits(&place) == 32 && value->kind != EXPR_INVALID)
		return unit_call_runtime(l->u, place.span, RUNTIME_widen_float, value, NULL);
	return value;
}

/* `word`, with `bits` bits from `shift` up taken from `value`. */
static struct expr *merge_bits(struct lowering *l, struct expr *word, struct expr *value,
			       uint64_t shift, uint64_t bits)
{
	uint64_t mask = (bits < 64 ? (UINT64_C(1) << bits) - 1 : UINT64_MAX) << shift;

	value = build_with(l, build_with(l, value, OP_SHIFT_LEFT, (int64_t)shift), OP_BIT_AND,
			   (int64_t)mask);
	return build_binary(l, OP_BIT_OR, build_with(l, word, OP_BIT_AND, (int64_t)~mask), value);
}

static struct expr *write_memory(struct lowering *l, const struct place *place, struct expr *value)
{
	uint64_t bits = place_bits(place);
	struct container box = container_of_bits(place->bit_offset, bits);
	struct expr *address = on_this_cpu(l, place, build_with(l, place->expr, OP_ADD, box.start));
	bool is_whole = bits == 8 * box.size;

	if (box.shift + bits > 64)
		return unit_invalid(l->u, place->span, "%s spans nine bytes; write them apart",
				    place->name);
	if (!is_whole)
		value = merge_bits(l,
				   build_load(l, expr_clone(l->arena, address), box.size, false,
					      place->is_user),
				   value, box.shift, bits);
	value = unit_call_runtime(l->u, place->span, RUNTIME_store, address,
				  expr_number(l->arena, place->span, (int64_t)box.size),
				  expr_number(l->arena, place->span, place->is_user), value, NULL);
	return is_whole ? value
			: build_bits(l, value, box.shift, bits,
				     dbg_type_strip(place->type)->is_signed);
}

static struct expr *write_register(struct lowering *l, const struct place *place,
				   struct expr *value)
{
	uint64_t bits = place_bits(place), start = place->bit_offset;
	bool is_signed = dbg_type_strip(place->type)->is_signed;

	vec_each(piece, &place->variable->pieces) {
		if (piece.bits && start >= piece.bits) {
			start -= piece.bits;
			continue;
		}
		if (piece.kind != DBG_PIECE_VALUE || piece.is_copy ||
		    piece.term->kind != DBG_TERM_REGISTER || start + bits > (piece.bits ?: 64))
			break;
		/* Code may count on a whole argument being extended as its type is. */
		value = dbg_type_is_aggregate(place->variable->type)
				? merge_bits(l, build_term(l, piece.term, place), value, start,
					     bits)
				: build_bits(l, value, 0, bits, is_signed);
		if (!dbg_type_is_aggregate(place->variable->type) && bits <= 32)
			value = build_bits(l, value, 0, 32, false);
		value = unit_call_runtime(l->u, place->span, RUNTIME_set_register_slot,
					  expr_number(l->arena, place->span, piece.term->number),
					  value, NULL);
		return build_bits(l, value, start, bits, is_signed);
	}
	return unit_invalid(l->u, place->span,
			    "%s cannot be changed here: what the probe sees is only a copy of it",
			    place->name);
}

struct expr *place_write(struct lowering *l, struct place place, struct expr *value)
{
	if (place_is(&place, DBG_REFERENCE))
		place = place_behind(l, place);
	place = place_settle(l, place);
	if (place.kind == PLACE_INVALID)
		return place.expr;
	if (place.kind == PLACE_VALUE || place_is(&place, DBG_ARRAY) ||
	    (place_is(&place, DBG_FLOAT) && place_bits(&place) != 64))
		return unit_invalid(l->u, place.span,
				    "%s cannot be assigned to; it can only be read", place.name);
	return why_not_a_number(l, &place)
		       ?: place.kind == PLACE_MEMORY ? write_memory(l, &place, value)
						     : write_register(l, &place, value);
}
