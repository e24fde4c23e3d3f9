/* Making terms and pieces.  Constants are folded.  Private to this folder. */
#ifndef DEBUGINFO_TERMS_H
#define DEBUGINFO_TERMS_H

#include "translator/debuginfo/variables.h"

const struct dbg_term *term_new(struct arena *arena, enum dbg_term_kind kind, int64_t number);
const struct dbg_term *term_load(struct arena *arena, const struct dbg_term *address, int64_t size);
const struct dbg_term *term_unary(struct arena *arena, enum op op, const struct dbg_term *operand);
const struct dbg_term *term_binary(struct arena *arena, enum op op, const struct dbg_term *left,
				   const struct dbg_term *right);
const struct dbg_term *term_with(struct arena *arena, const struct dbg_term *left, enum op op,
				 int64_t right);
const struct dbg_term *term_choice(struct arena *arena, const struct dbg_term *condition,
				   const struct dbg_term *then, const struct dbg_term *otherwise);

/* Each appends a piece, and returns it until the next is added. */
struct dbg_piece *piece_add(struct dbg_variable *variable, enum dbg_piece_kind kind,
			    const struct dbg_term *term, uint64_t bits);
struct dbg_piece *piece_add_missing(struct dbg_variable *variable, const char *why, uint64_t bits);

#endif
