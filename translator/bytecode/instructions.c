/* Writing BPF's instructions. */
#include "translator/bytecode/assembly.h"

static int size_code(int size)
{
	return size == 8 ? BPF_DW : size == 4 ? BPF_W : size == 2 ? BPF_H : BPF_B;
}

void put(struct writer *w, int code, int to, int from, int offset, int32_t constant)
{
	vec_push(w->arena, &w->code,
		 ((struct bpf_insn){ code, to, from, (int16_t)offset, constant }));
}

void put_move(struct writer *w, int to, int from)
{
	if (to != from)
		put(w, BPF_ALU64 | BPF_MOV | BPF_X, to, from, 0, 0);
}

static void put_wide(struct writer *w, int to, int kind, uint32_t low, uint32_t high)
{
	put(w, WIDE_LOAD, to, kind, 0, (int32_t)low);
	put(w, 0, 0, 0, 0, (int32_t)high);
}

void put_number(struct writer *w, int to, int64_t number)
{
	if (number == (int32_t)number || number == (uint32_t)number)
		put(w, (number > INT32_MAX ? BPF_ALU : BPF_ALU64) | BPF_MOV, to, 0, 0,
		    (int32_t)number);
	else
		put_wide(w, to, 0, number, (uint64_t)number >> 32);
}

void put_with(struct writer *w, int op, int to, int32_t constant)
{
	put(w, BPF_ALU64 | op, to, 0, 0, constant);
}

void put_load(struct writer *w, int size, int to, int base, int offset)
{
	put(w, BPF_LDX | BPF_MEM | size_code(size), to, base, offset, 0);
}

void put_store(struct writer *w, int size, int base, int offset, int from)
{
	put(w, BPF_STX | BPF_MEM | size_code(size), base, from, offset, 0);
}

void put_store_number(struct writer *w, int size, int base, int offset, int32_t number)
{
	put(w, BPF_ST | BPF_MEM | size_code(size), base, 0, offset, number);
}

void put_atomic(struct writer *w, int op, int size, int base, int offset, int reg)
{
	put(w, BPF_STX | BPF_ATOMIC | size_code(size), base, reg, offset, op);
}

void put_helper(struct writer *w, int number)
{
	put(w, BPF_JMP | BPF_CALL, 0, 0, 0, number);
}

void put_exit(struct writer *w, int32_t result)
{
	put_number(w, BPF_REG_0, result);
	put(w, BPF_JMP | BPF_EXIT, 0, 0, 0, 0);
}

void put_map(struct writer *w, int to, enum stp_bpf_map map)
{
	put_wide(w, to, BPF_PSEUDO_MAP_FD, map, 0);
}

void put_pointer(struct writer *w, int to, enum stp_bpf_map map, uint32_t offset)
{
	put_wide(w, to, BPF_PSEUDO_MAP_VALUE, map, offset);
}

void put_address(struct writer *w, int to, uint32_t address)
{
	put_pointer(w, to, STP_BPF_HEAP, STP_BPF_GUARD + address);
}

void put_mask(struct writer *w, int reg, int alignment, enum stp_bpf_map heap)
{
	put(w, BPF_ALU64 | BPF_AND, reg, 0,
	    heap == STP_BPF_HEAP ? STP_BPF_MASK_OF_HEAP : STP_BPF_MASK_OF_NEXT_HEAP, -alignment);
}

void put_masked_pointer(struct writer *w, int to, int number, int alignment)
{
	put_mask(w, number, alignment, STP_BPF_HEAP);
	put_address(w, to, 0);
	put(w, BPF_ALU64 | BPF_ADD | BPF_X, to, number, 0, 0);
}

void put_sender_lookup(struct writer *w, uint32_t failed)
{
	put_store_number(w, 8, R_STACK, SPARE_SLOT, 0);
	put_map(w, BPF_REG_1, STP_BPF_SENDERS);
	put_move(w, BPF_REG_2, R_STACK);
	put_with(w, BPF_ADD, BPF_REG_2, SPARE_SLOT);
	put_helper(w, BPF_FUNC_map_lookup_elem);
	put_if(w, BPF_JEQ, BPF_REG_0, 0, failed);
}

/* Each stub shifts its number into this CPU's word.  One that interrupts has put the word back as
 * it was by the time that it returns. */
void put_sender(struct writer *w)
{
	uint32_t done = new_target(w);

	put_sender_lookup(w, done);
	put_move(w, BPF_REG_2, BPF_REG_0);
	put_load(w, 8, BPF_REG_1, BPF_REG_2, 0);
	put_move(w, BPF_REG_0, BPF_REG_1);
	put_with(w, BPF_AND, BPF_REG_0, UINT16_MAX);
	put_with(w, BPF_RSH, BPF_REG_1, 16);
	put_store(w, 8, BPF_REG_2, 0, BPF_REG_1);
	put_target(w, done);
}

uint32_t new_target(struct writer *w)
{
	vec_push(w->arena, &w->labels, 0);
	return w->labels.count - 1;
}

void put_target(struct writer *w, uint32_t label)
{
	w->labels.items[label] = w->code.count;
}

void put_branch(struct writer *w, int code, int left, int right, int32_t constant, uint32_t label)
{
	vec_push(w->arena, &w->jumps, ((struct jump){ w->code.count, label }));
	put(w, code, left, right, 0, constant);
}

void put_jump(struct writer *w, uint32_t label)
{
	put_branch(w, BPF_JMP | BPF_JA, 0, 0, 0, label);
}

void put_if(struct writer *w, int op, int reg, int32_t constant, uint32_t label)
{
	put_branch(w, BPF_JMP | op, reg, 0, constant, label);
}

void put_search(struct writer *w, int reg, const struct choice *choices, uint32_t count)
{
	uint32_t half = count / 2;

	if (count == 1) {
		put_jump(w, choices->label);
		return;
	}
	uint32_t lower = half == 1 ? choices->label : new_target(w);

	put_if(w, BPF_JLT, reg, (int32_t)choices[half].least, lower);
	put_search(w, reg, choices + half, count - half);
	if (half == 1)
		return;
	put_target(w, lower);
	put_search(w, reg, choices, half);
}

static bool *find_reached(const struct writer *w)
{
	uint32_t *targets = arena_array(w->arena, uint32_t, w->code.count);
	bool *is_reached = arena_array(w->arena, bool, w->code.count);
	code_register_list starts = { 0 };

	vec_each(jump, &w->jumps)
		targets[jump.at] = w->labels.items[jump.label];
	vec_push(w->arena, &starts, 0);
	vec_each(at, &starts) {
		for (; !is_reached[at]; at++) {
			int code = w->code.items[at].code;

			is_reached[at] = true;
			if (targets[at])
				vec_push(w->arena, &starts, targets[at]);
			if (code == (BPF_JMP | BPF_JA) || code == (BPF_JMP | BPF_EXIT))
				break;
		}
	}
	return is_reached;
}

void drop_unreached(struct writer *w, uint32_t *places)
{
	const bool *is_reached = find_reached(w);
	uint32_t count = 0, jumps = 0;

	vec_each(instruction, &w->code) {
		places[instruction_index] = count;
		if (is_reached[instruction_index])
			w->code.items[count++] = instruction;
	}
	places[w->code.count] = count;
	w->code.count = count;
	vec_each(label, &w->labels)
		w->labels.items[label_index] = places[label];
	vec_each(jump, &w->jumps)
		if (is_reached[jump.at])
			w->jumps.items[jumps++] = (struct jump){ places[jump.at], jump.label };
	w->jumps.count = jumps;
}

/* The kernel lengthens some instructions, so a jump must have room to spare. */
bool finish_jumps(struct writer *w)
{
	vec_each(jump, &w->jumps) {
		int64_t distance = (int64_t)w->labels.items[jump.label] - jump.at - 1;

		if (distance > INT16_MAX / 8 * 7 || distance < INT16_MIN / 8 * 7)
			return false;
		w->code.items[jump.at].off = (int16_t)distance;
	}
	return true;
}
