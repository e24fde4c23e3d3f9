#include "translator/debuginfo/terms.h"

#include "translator/debuginfo/object.h"

static const struct dbg_term *keep(struct arena *arena, struct dbg_term term)
{
	return arena_copy(arena, &term, sizeof(term));
}

const struct dbg_term *term_new(struct arena *arena, enum dbg_term_kind kind, int64_t number)
{
	return keep(arena, (struct dbg_term){ .kind = kind, .number = number });
}

const struct dbg_term *term_load(struct arena *arena, const struct dbg_term *address, int64_t size)
{
	return keep(arena, (struct dbg_term){ .kind = DBG_TERM_LOAD,
					      .number = size,
					      .operands = { address } });
}

const struct dbg_term *term_unary(struct arena *arena, enum op op, const struct dbg_term *operand)
{
	return keep(arena,
		    (struct dbg_term){ .kind = DBG_TERM_UNARY, .op = op, .operands = { operand } });
}

const struct dbg_term *term_binary(struct arena *arena, enum op op, const struct dbg_term *left,
				   const struct dbg_term *right)
{
	if (op == OP_ADD && right->kind == DBG_TERM_NUMBER) {
		if (right->number == 0)
			return left;
		if (left->kind == DBG_TERM_NUMBER)
			return term_new(arena, DBG_TERM_NUMBER,
					(int64_t)((uint64_t)left->number + right->number));
		if (left->kind == DBG_TERM_BINARY && left->op == OP_ADD &&
		    left->operands[1]->kind == DBG_TERM_NUMBER)
			return term_binary(arena, op, left->operands[0],
					   term_binary(arena, op, left->operands[1], right));
	}
	return keep(arena, (struct dbg_term){ .kind = DBG_TERM_BINARY,
					      .op = op,
					      .operands = { left, right } });
}

const struct dbg_term *term_with(struct arena *arena, const struct dbg_term *left, enum op op,
				 int64_t right)
{
	return term_binary(arena, op, left, term_new(arena, DBG_TERM_NUMBER, right));
}

const struct dbg_term *term_choice(struct arena *arena, const struct dbg_term *condition,
				   const struct dbg_term *then, const struct dbg_term *otherwise)
{
	return keep(arena, (struct dbg_term){ .kind = DBG_TERM_CHOICE,
					      .operands = { condition, then, otherwise } });
}

struct dbg_piece *piece_add(struct dbg_variable *variable, enum dbg_piece_kind kind,
			    const struct dbg_term *term, uint64_t bits)
{
	vec_push(object_of(variable->object)->arena, &variable->pieces,
		 ((struct dbg_piece){ .kind = kind, .term = term, .bits = bits }));
	return &variable->pieces.items[variable->pieces.count - 1];
}

struct dbg_piece *piece_add_missing(struct dbg_variable *variable, const char *why, uint64_t bits)
{
	struct dbg_piece *piece = piece_add(variable, DBG_PIECE_MISSING, NULL, bits);

	piece->why = why;
	return piece;
}
