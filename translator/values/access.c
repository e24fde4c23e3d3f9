/* Reading and writing an lvalue, and taking its address. */
#include "translator/values/lvalue.h"

#include <inttypes.h>

struct expr *lvalue_address(struct lowering *l, struct lvalue lvalue)
{
	if (lvalue_is(&lvalue, DBG_REFERENCE))
		lvalue = lvalue_behind(l, lvalue);
	lvalue = lvalue_settle(l, lvalue);
	if (lvalue.kind == LVALUE_INVALID)
		return lvalue.expr;
	if (lvalue.bit_size)
		return unit_invalid(l->u, lvalue.span, "%s is a bit field, and has no address",
				    lvalue.name);
	if (lvalue.kind != LVALUE_MEMORY)
		return unit_invalid(
			l->u, lvalue.span,
			"%s is not in memory here, so it has no address; read its value",
			lvalue.name);
	return build_with(l, lvalue.expr, OP_ADD, lvalue.bit_offset / 8);
}

static struct expr *on_this_cpu(struct lowering *l, const struct lvalue *lvalue,
				struct expr *address)
{
	if (!lvalue->is_per_cpu || address->kind == EXPR_INVALID)
		return address;
	return unit_call_runtime(l->u, lvalue->span, RUNTIME_this_cpu_address, address, NULL);
}

struct expr *lvalue_location(struct lowering *l, struct lvalue lvalue)
{
	return on_this_cpu(l, &lvalue, lvalue_address(l, lvalue));
}

const struct dbg_type *lvalue_pointee(const struct lvalue *lvalue)
{
	if (lvalue->kind == LVALUE_INVALID || !lvalue->type)
		return NULL;
	const struct dbg_type *type = dbg_type_strip(lvalue->type);

	if (type->kind == DBG_REFERENCE) {
		type = dbg_type_strip(dbg_type_target(type));
		if (dbg_type_is_aggregate(type))
			return type;
	}
	if (type->kind == DBG_POINTER || type->kind == DBG_ARRAY)
		return dbg_type_target(type);
	return lvalue->is_cast && dbg_type_is_aggregate(type) ? lvalue->type : NULL;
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

static struct expr *read_memory(struct lowering *l, const struct lvalue *lvalue,
				struct expr *address, int64_t bit_offset, uint64_t bits,
				bool is_signed)
{
	struct container box = container_of_bits(bit_offset, bits);
	bool is_whole = bits == 8 * box.size;

	if (box.shift + bits > 64)
		return unit_invalid(l->u, lvalue->span, "%s spans nine bytes; read them apart",
				    lvalue->name);
	address = on_this_cpu(l, lvalue, build_with(l, address, OP_ADD, box.start));
	struct expr *word =
		build_load(l, address, box.size, is_signed && is_whole, lvalue->is_user);

	return is_whole ? word : build_bits(l, word, box.shift, bits, is_signed);
}

static struct expr *read_piece(struct lowering *l, const struct lvalue *lvalue,
			       const struct dbg_piece *piece, int64_t start, uint64_t bits,
			       bool is_signed)
{
	switch (piece->kind) {
	case DBG_PIECE_MISSING:
		return lvalue_missing(l, lvalue, piece->why).expr;
	case DBG_PIECE_POINTER:
		return unit_invalid(
			l->u, lvalue->span,
			"%s is optimised out here, though what it points to is not; read "
			"that with -> or [0]",
			lvalue->name);
	case DBG_PIECE_MEMORY:
		return read_memory(l, lvalue, build_term(l, piece->term, lvalue), start, bits,
				   is_signed);
	case DBG_PIECE_VALUE:
		break;
	}
	if (start + bits > 64)
		return unit_invalid(l->u, lvalue->span, "%s is optimised out here", lvalue->name);
	return build_bits(l, build_term(l, piece->term, lvalue), start, bits, is_signed);
}

static struct expr *read_pieces(struct lowering *l, const struct lvalue *lvalue, bool is_signed)
{
	uint64_t wanted = lvalue_bits(lvalue), done = 0;
	int64_t start = lvalue->bit_offset;
	struct expr *value = NULL;

	vec_each(piece, &lvalue->variable->pieces) {
		if (start < 0)
			break;
		if (piece.bits && (uint64_t)start >= piece.bits) {
			start -= (int64_t)piece.bits;
			continue;
		}
		bool is_last = !piece.bits || start + wanted - done <= piece.bits;
		uint64_t bits = is_last ? wanted - done : piece.bits - start;
		struct expr *part =
			read_piece(l, lvalue, &piece, start, bits, is_signed && is_last);

		if (part->kind == EXPR_INVALID)
			return part;
		part = build_with(l, part, OP_SHIFT_LEFT, (int64_t)done);
		value = value ? build_binary(l, OP_BIT_OR, value, part) : part;
		if (is_last)
			return value;
		done += bits;
		start = 0;
	}
	return unit_invalid(l->u, lvalue->span, "%s is optimised out here", lvalue->name);
}

/* NULL if the lvalue holds one number. */
static struct expr *why_not_a_number(struct lowering *l, const struct lvalue *lvalue)
{
	const char *name = lvalue->name;
	text_list members = { 0 };

	if (!lvalue->type)
		return unit_invalid(l->u, lvalue->span,
				    "the type of %s is not known; read it as kernel_long(&%s) or "
				    "@cast(&%s, \"TYPE\") does, or get it from DWARF: %s",
				    name, name, name,
				    dbg_why_no_dwarf(lvalue->variable->object) ?: "that has none");
	const struct dbg_type *bare = lvalue->type;

	while (bare->kind == DBG_QUALIFIER)
		bare = dbg_type_target(bare);
	const char *type = dbg_type_name(bare);

	if (dbg_type_is_aggregate(lvalue->type)) {
		dbg_member_names(lvalue->type, &members);
		return unit_invalid(
			l->u, lvalue->span,
			"%s is a '%s', not a number; read a member, as in %s->%s, take its "
			"address with &, or show it with %s$",
			name, type, name, members.count ? members.items[0] : "NAME", name);
	}
	if (lvalue_is(lvalue, DBG_VOID) || !lvalue_bits(lvalue))
		return unit_invalid(
			l->u, lvalue->span,
			"%s is of type '%s', which has no value; give a type with @cast", name,
			type);
	if (lvalue_bits(lvalue) > 64 || (lvalue_is(lvalue, DBG_FLOAT) && lvalue_bits(lvalue) < 32))
		return unit_invalid(l->u, lvalue->span,
				    "%s is a '%s' of %" PRIu64
				    " bits, which a number cannot hold; take "
				    "its address with & and read it in parts",
				    name, type, lvalue_bits(lvalue));
	return NULL;
}

struct expr *lvalue_read(struct lowering *l, struct lvalue lvalue)
{
	if (lvalue_is(&lvalue, DBG_REFERENCE)) {
		lvalue = lvalue_behind(l, lvalue);
		lvalue.is_cast = true;
	}
	if (lvalue.kind == LVALUE_INVALID || lvalue.kind == LVALUE_VALUE)
		return lvalue.expr;
	if (lvalue_is(&lvalue, DBG_ARRAY) || lvalue_is(&lvalue, DBG_FUNCTION) ||
	    (lvalue.is_cast && dbg_type_is_aggregate(lvalue.type)))
		return lvalue_location(l, lvalue);
	if (lvalue.kind == LVALUE_VARIABLE && lvalue.variable->pieces.count == 1)
		lvalue = lvalue_settle(l, lvalue);
	struct expr *value =
		lvalue.kind == LVALUE_INVALID ? lvalue.expr : why_not_a_number(l, &lvalue);

	if (value)
		return value;
	bool is_signed = dbg_type_strip(lvalue.type)->is_signed;

	value = lvalue.kind == LVALUE_VARIABLE
			? read_pieces(l, &lvalue, is_signed)
			: read_memory(l, &lvalue, lvalue.expr, lvalue.bit_offset,
				      lvalue_bits(&lvalue), is_signed);
	/* A script's floating-point functions take the bits of a double. */
	if (lvalue_is(&lvalue, DBG_FLOAT) && lvalue_bits(&lvalue) == 32 &&
	    value->kind != EXPR_INVALID)
		return unit_call_runtime(l->u, lvalue.span, RUNTIME_widen_float, value, NULL);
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

static struct expr *write_memory(struct lowering *l, const struct lvalue *lvalue,
				 struct expr *value)
{
	uint64_t bits = lvalue_bits(lvalue);
	struct container box = container_of_bits(lvalue->bit_offset, bits);
	struct expr *address =
		on_this_cpu(l, lvalue, build_with(l, lvalue->expr, OP_ADD, box.start));
	bool is_whole = bits == 8 * box.size;

	if (box.shift + bits > 64)
		return unit_invalid(l->u, lvalue->span, "%s spans nine bytes; write them apart",
				    lvalue->name);
	if (!is_whole)
		value = merge_bits(l,
				   build_load(l, expr_clone(l->arena, address), box.size, false,
					      lvalue->is_user),
				   value, box.shift, bits);
	value = unit_call_runtime(l->u, lvalue->span, RUNTIME_store, address,
				  expr_number(l->arena, lvalue->span, (int64_t)box.size),
				  expr_number(l->arena, lvalue->span, lvalue->is_user), value,
				  NULL);
	return is_whole ? value
			: build_bits(l, value, box.shift, bits,
				     dbg_type_strip(lvalue->type)->is_signed);
}

static struct expr *write_register(struct lowering *l, const struct lvalue *lvalue,
				   struct expr *value)
{
	uint64_t bits = lvalue_bits(lvalue), start = lvalue->bit_offset;
	bool is_signed = dbg_type_strip(lvalue->type)->is_signed;

	vec_each(piece, &lvalue->variable->pieces) {
		if (piece.bits && start >= piece.bits) {
			start -= piece.bits;
			continue;
		}
		if (piece.kind != DBG_PIECE_VALUE || piece.is_copy ||
		    piece.term->kind != DBG_TERM_REGISTER || start + bits > (piece.bits ?: 64))
			break;
		/* Code may count on a whole argument being extended as its type is. */
		value = dbg_type_is_aggregate(lvalue->variable->type)
				? merge_bits(l, build_term(l, piece.term, lvalue), value, start,
					     bits)
				: build_bits(l, value, 0, bits, is_signed);
		if (!dbg_type_is_aggregate(lvalue->variable->type) && bits <= 32)
			value = build_bits(l, value, 0, 32, false);
		value = unit_call_runtime(l->u, lvalue->span, RUNTIME_set_register_slot,
					  expr_number(l->arena, lvalue->span, piece.term->number),
					  value, NULL);
		return build_bits(l, value, start, bits, is_signed);
	}
	return unit_invalid(l->u, lvalue->span,
			    "%s cannot be changed here: what the probe sees is only a copy of it",
			    lvalue->name);
}

struct expr *lvalue_write(struct lowering *l, struct lvalue lvalue, struct expr *value)
{
	if (lvalue_is(&lvalue, DBG_REFERENCE))
		lvalue = lvalue_behind(l, lvalue);
	lvalue = lvalue_settle(l, lvalue);
	if (lvalue.kind == LVALUE_INVALID)
		return lvalue.expr;
	if (lvalue.kind == LVALUE_VALUE || lvalue_is(&lvalue, DBG_ARRAY) ||
	    (lvalue_is(&lvalue, DBG_FLOAT) && lvalue_bits(&lvalue) != 64))
		return unit_invalid(l->u, lvalue.span,
				    "%s cannot be assigned to; it can only be read", lvalue.name);
	return why_not_a_number(l, &lvalue)
		       ?: lvalue.kind == LVALUE_MEMORY ? write_memory(l, &lvalue, value)
						       : write_register(l, &lvalue, value);
}
