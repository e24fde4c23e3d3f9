/* Copying and joining strings, with or without marks. */
#include "translator/lower/lowerer.h"

#include <string.h>

enum stp_origin origin_of_value(const struct expr *e)
{
	return e->gains_marks ? STP_MARKED : e->origin;
}

struct ir_operand text_that_fits(struct lowerer *l, const char *text)
{
	size_t most = l->u->limits.string_size - 1;

	return ir_text(strlen(text) > most ? arena_strndup(l->arena, text, most) : text);
}

struct ir_operand copy_string(struct lowerer *l, struct ir_operand to, enum stp_origin to_origin,
			      struct ir_operand from, enum stp_origin origin)
{
	if (to_origin == STP_MARKED)
		return DO(l, marked_copy, to, from, ir_number(origin));
	return DO(l, copy, to, from);
}

struct ir_operand join_strings(struct lowerer *l, struct ir_operand to, enum stp_origin to_origin,
			       struct ir_operand first, enum stp_origin first_origin,
			       struct ir_operand second, enum stp_origin second_origin)
{
	if (to_origin == STP_MARKED)
		return DO(l, marked_join, to, first, ir_number(first_origin), second,
			  ir_number(second_origin));
	return DO(l, join, to, first, second);
}
