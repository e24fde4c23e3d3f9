#include "translator/ir/ir.h"

#include <string.h>

const struct ir_signature ir_signatures[IR_OPERATION_COUNT] = {
#define OPERATION(name, result, operands, effects) { #name, result, operands, effects },
#include "translator/ir/operations.def"
#undef OPERATION
};

uint32_t ir_fixed_count(enum ir_operation operation)
{
	return strcspn(ir_signatures[operation].operands, "*k?");
}

unsigned ir_effects(const struct ir_step *step)
{
	if (step->kind == IR_OPERATION)
		return ir_signatures[step->operation].effects;
	if (step->kind == IR_NATIVE)
		return step->native->effects;
	if (step->kind == IR_C_VALUE || step->kind == IR_C_BODY)
		return IR_RAISES;
	return step->kind == IR_SET ? IR_PURE : 0;
}

void ir_walk(const ir_block *block, void (*visit)(struct ir_step *step, void *data), void *data)
{
	vec_each(step, block) {
		visit(step, data);
		if (step->kind == IR_IF || step->kind == IR_LOOP) {
			ir_walk(&step->body, visit, data);
			ir_walk(&step->otherwise, visit, data);
		}
	}
}
