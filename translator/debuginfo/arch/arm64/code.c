/* Decodes the instructions of arm64 programs.  Each is one word, whose fields are in fixed places.
 */
#include "translator/debuginfo/arch/arm64/code.h"

#include "runtime/arch/arm64/cpu/breakpoints.h"
#include "runtime/arch/arm64/cpu/registers.h"

#define FARTHEST_PAGE 256 /* bytes from an adrp to a use of it */

static bool is_access(uint32_t word)
{
	return A64_IS(word, 0x0a000000, 0x08000000);
}

static bool is_arithmetic(uint32_t word)
{
	return A64_IS(word, 0x1c000000, 0x10000000) || A64_IS(word, 0x0e000000, 0x0a000000);
}

static bool loads_literal(uint32_t word)
{
	return A64_IS(word, 0x3b000000, 0x18000000);
}

static uint64_t bit_of(uint32_t reg)
{
	return reg == A64_ZERO ? 0 : UINT64_C(1) << reg;
}

/* It is exact only for those that take no breakpoint, and for arithmetic. */
static uint64_t changed_slots(uint32_t word)
{
	uint64_t first = bit_of(A64_RD(word)), third = bit_of(word >> 16 & 31);

	if (A64_IS(word, 0xff000000, 0xd4000000)) /* a system call's result */
		return 1;
	if (A64_IS(word, 0xfffff01f, A64_NOP)) /* some check a signature */
		return A64_IS(word, 0xffffff9f, 0xd503239f) ? bit_of(STP_LR) : 0;
	if (a64_is_exclusive(word))
		return word >> 22 & 1 ? first | bit_of(A64_RT2(word)) : third;
	if (A64_IS(word, 0x3b200c00, 0x19000400))
		return first | third | bit_of(A64_RN(word));
	if (is_access(word))
		return word >> 26 & 1 || !(loads_literal(word) || word >> 22 & 3) ? 0 : first;
	return is_arithmetic(word) || A64_IS(word, 0xfff00000, 0xd5300000) ? first : 0;
}

static const char *name_of(uint32_t word, enum stp_effect effect)
{
	static const char *const names[] = {
		[STP_DOES_STOP] = "udf",      [STP_DOES_RETURN] = "reta",
		[STP_DOES_CALL] = "blra",     [STP_DOES_JUMP] = "b",
		[STP_DOES_BRANCH] = "b.cond", [STP_DOES_JUMP_ANYWHERE] = "bra",
	};

	return names[effect] ?: a64_is_exclusive(word) ? "ldxr or stxr" : "system";
}

/* How many of the bytes before the address can be read, up to `most`. */
static size_t bytes_before(const struct object *o, uint64_t address, size_t most)
{
	size_t left;

	for (; most; most -= 4)
		if (elf_file_bytes(o->file, address - most, &left) && left > most)
			break;
	return most;
}

/* An address is made in two steps: an adrp of its page, and an add or a load. */
static uint64_t page_in(const struct object *o, const uint8_t *code, uint64_t address, uint32_t reg)
{
	size_t most = bytes_before(o, address, FARTHEST_PAGE);

	for (size_t back = 4; back <= most; back += 4)
		if (a64_is_adrp(a64_word(code - back)) && A64_RD(a64_word(code - back)) == reg)
			return a64_address(a64_word(code - back), address - back);
	return 0;
}

static void describe_mention(const struct object *o, const uint8_t *code,
			     struct dbg_instruction *out)
{
	uint32_t word = a64_word(code), offset = word >> 10 & 0xfff;
	bool adds = A64_IS(word, 0xffc00000, 0x91000000),
	     loads = A64_IS(word, 0xffc00000, 0xf9400000);
	uint64_t page = (adds || loads) && A64_RN(word) < STP_FP
				? page_in(o, code, out->address, A64_RN(word))
				: 0;

	out->loads_mention = loads || loads_literal(word);
	if (page) {
		out->mention = page + (loads ? 8 * offset : offset);
	} else if (A64_IS(word, 0x9f000000, 0x10000000)) {
		out->mention = a64_address(word, out->address);
	} else if (loads_literal(word)) {
		out->mention = out->address + 4 * a64_signed(word, 5, 19);
		out->literal_size = 4 << (word >> 26 & 1 ? word >> 30 : word >> 30 == 1);
	}
}

static void describe_flow(uint32_t word, struct stp_instruction it, struct dbg_instruction *out)
{
	static const enum dbg_flow flows[] = {
		[STP_DOES_STOP] = DBG_FLOW_STOP,     [STP_DOES_RETURN] = DBG_FLOW_RETURN,
		[STP_DOES_CALL] = DBG_FLOW_CALL,     [STP_DOES_JUMP] = DBG_FLOW_JUMP,
		[STP_DOES_BRANCH] = DBG_FLOW_BRANCH, [STP_DOES_JUMP_ANYWHERE] = DBG_FLOW_POINTER,
	};

	out->flow = flows[it.effect];
	if (it.effect == STP_DOES_JUMP || it.effect == STP_DOES_BRANCH ||
	    a64_is_direct_call(word)) {
		out->target = out->address + it.length + it.number;
		out->operand = word;
	} else if (it.effect == STP_DOES_JUMP_ANYWHERE) {
		out->jump_slots = bit_of(A64_RN(word));
		out->operand = 1 + A64_RN(word);
	}
}

bool arm64_decode(struct object *o, const void *bytes, size_t size, uint64_t address,
		  struct dbg_instruction *out)
{
	if (size < 4 || address % 4)
		return false;
	uint32_t word = a64_word(bytes);
	struct stp_instruction it = a64_decode(word);

	*out = (struct dbg_instruction){
		.address = address,
		.length = it.length,
		.name = name_of(word, it.effect),
		.holds_breakpoint =
			a64_can_be_probed(word) &&
			!a64_is_in_exclusive(bytes,
					     bytes_before(o, address, STP_CODE_LOOKED_BACK_AT) / 4),
		.is_padding = it.effect == STP_DOES_PADDING || !word,
		.is_landing = a64_is_landing(word),
		.is_odd = word && (word >> 25 & 0xd) <= 1 && (word >> 25 & 0xf) != 2,
		.is_sum = A64_IS(word, 0xff000000, 0x8b000000),
		.changed_slots = changed_slots(word),
	};
	describe_flow(word, it, out);
	describe_mention(o, bytes, out);
	return true;
}

uint64_t arm64_slot_of_stub(struct object *o, uint64_t address)
{
	size_t left;
	const void *bytes = elf_file_bytes(o->file, address, &left);

	return bytes ? arch_read_stub(bytes, left, address, 0).slot : 0;
}

/* A test, a move, arithmetic or a store that takes x0. */
static bool reads_result(uint32_t word)
{
	bool takes_two = A64_IS(word, 0x0e000000, 0x0a000000);

	if (A64_IS(word, 0x7c000000, 0x34000000))
		return !A64_RD(word);
	if (is_access(word))
		return !loads_literal(word) &&
		       (!A64_RN(word) || (!A64_RD(word) && !(word >> 22 & 3) && !(word >> 26 & 1)));
	if (A64_IS(word, 0x1f000000, 0x10000000) || A64_IS(word, 0x1f800000, 0x12800000))
		return false; /* adr, and moves of a constant */
	return is_arithmetic(word) && (!A64_RN(word) || (takes_two && !(word >> 16 & 31)));
}

bool arm64_result_is_read(const unsigned char *code, size_t size, size_t entry)
{
	for (size_t next = 4; next <= size; next += 4) {
		uint32_t call = a64_word(code + next - 4);

		if (!a64_is_direct_call(call) || next + a64_decode(call).number != entry)
			continue;
		for (size_t at = next; at + 4 <= size; at += 4) {
			uint32_t word = a64_word(code + at);

			if (reads_result(word))
				return true;
			if (a64_decode(word).effect != STP_DOES_OTHER || changed_slots(word) & 1)
				break;
		}
	}
	return false;
}
