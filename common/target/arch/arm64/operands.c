/* The arguments of markers: "x0", "5", "[sp, 12]", "[x0, w1, sxtw 2]". */
#include "common/target/arch/arm64/arm64.h"
#include "common/target/operands.h"
#include "runtime/arch/arm64/cpu/registers.h"

#include <string.h>

/* NULL if no register comes next. */
static const struct cpu_operand *take_register(struct reader *r)
{
	take(r, "");
	const char *start = r->at, *name = take_name(r);
	int bits, slot = stp_slot_named(name, &bits);

	if (same_text(name, "xzr") || same_text(name, "wzr"))
		return MAKE(r, OPERAND_NUMBER);
	if (slot >= 0 && slot <= STP_SP)
		return MAKE(r, OPERAND_REGISTER, .number = slot, .size = bits / 8);
	r->at = start;
	return NULL;
}

static const struct cpu_operand *take_constant(struct reader *r)
{
	take(r, "#");
	return take_sum(r);
}

/* After an index: how it is extended, and by how many bits it is shifted. */
static const struct cpu_operand *take_scale(struct reader *r, const struct cpu_operand *index)
{
	struct cpu_operand extended = *index;
	int64_t shift = 0;

	extended.is_signed = take(r, "sxtw") || take(r, "sxtx");
	r->is_bad |= !extended.is_signed && !take(r, "uxtw") && !take(r, "lsl");
	take(r, "#");
	const char *digits = take_name(r);

	r->is_bad |= *digits && (!parse_integer(digits, &shift) || shift > 4);
	return MAKE(r, OPERAND_MULTIPLY, .left = keep(r, extended),
		    .right = MAKE(r, OPERAND_NUMBER, .number = r->is_bad ? 0 : 1 << shift));
}

/* With :lo12:, the base has the rest of the symbol's address. */
static const struct cpu_operand *take_address(struct reader *r)
{
	const struct cpu_operand *base = take_register(r), *index;

	r->is_bad |= !base;
	if (!take(r, ","))
		return base;
	if (take(r, "#:lo12:") || take(r, ":lo12:"))
		return take_sum(r);
	index = take_register(r);
	if (index && take(r, ","))
		index = take_scale(r, index);
	return MAKE(r, OPERAND_ADD, .left = base, .right = index ?: take_constant(r));
}

const struct cpu_operand *arm64_parse_operand(struct arena *arena, const char *text)
{
	struct reader r = { .arena = arena, .at = text };
	const struct cpu_operand *operand = take_register(&r);
	int64_t number;

	if (*text && strchr("vqdshb", *text) && parse_integer(text + 1, &number) && number < 32)
		return MAKE(&r, OPERAND_VECTOR, .number = number);
	if (!operand && take(&r, "[")) {
		operand = MAKE(&r, OPERAND_MEMORY, .left = take_address(&r));
		r.is_bad |= !take(&r, "]");
	} else if (!operand && *text && !isalpha((unsigned char)*text)) {
		operand = take_constant(&r);
	}
	return r.is_bad || *r.at ? NULL : operand;
}
