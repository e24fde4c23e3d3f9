/* Decodes the instructions of x86-64 and i386 programs, with Zydis. */
#include "runtime/arch/x86_64/cpu/breakpoints.h"
#include "runtime/arch/x86_64/cpu/registers.h"
#include "translator/debuginfo/arch/x86_64/code.h"

#include <Zydis/Zydis.h>
#include <string.h>

struct decoded {
	struct object *o;
	ZydisDecodedInstruction whole;
	ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
	uint64_t next;
};

/* -1 for one that struct pt_regs does not hold, or none. */
static int slot_of(ZydisRegister name)
{
	static const int slots[] = { STP_AX,  STP_CX,  STP_DX,	STP_BX, STP_SP,	 STP_BP,
				     STP_SI,  STP_DI,  STP_R8,	STP_R9, STP_R10, STP_R11,
				     STP_R12, STP_R13, STP_R14, STP_R15 };
	ZydisRegister whole = ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, name);

	if (ZydisRegisterGetClass(name) == ZYDIS_REGCLASS_FLAGS)
		return STP_FLAGS;
	if (whole < ZYDIS_REGISTER_RAX || whole > ZYDIS_REGISTER_R15)
		return -1;
	return slots[whole - ZYDIS_REGISTER_RAX];
}

static uint32_t bit_of(ZydisRegister name)
{
	int slot = slot_of(name);

	return slot < 0 ? 0 : 1U << slot;
}

static int64_t condition_of(const ZydisDecodedInstruction *whole)
{
	bool counts_whole = whole->address_width == whole->stack_width;

	if (whole->meta.category == ZYDIS_CATEGORY_UNCOND_BR)
		return STP_JUMP_ALWAYS;
	if ((whole->opcode & 0xf0) == (whole->opcode_map == ZYDIS_OPCODE_MAP_0F ? 0x80 : 0x70))
		return whole->opcode & 0xf;
	if (counts_whole && whole->opcode == 0xe3)
		return STP_JUMP_COUNT_ZERO;
	return counts_whole && whole->opcode == 0xe2 ? STP_JUMP_COUNT_LEFT : -1;
}

static bool is_thread_relative(const ZydisDecodedOperand *operand)
{
	return operand->mem.segment == ZYDIS_REGISTER_FS ||
	       operand->mem.segment == ZYDIS_REGISTER_GS;
}

static void describe_pointer(const struct decoded *d, struct dbg_instruction *out)
{
	const ZydisDecodedOperand *to = &d->operands[0];

	/* Compilers put `notrack` on the jumps of a switch. */
	out->flow =
		d->whole.attributes & ZYDIS_ATTRIB_HAS_NOTRACK ? DBG_FLOW_SWITCH : DBG_FLOW_POINTER;
	if (to->type == ZYDIS_OPERAND_TYPE_REGISTER) {
		out->jump_slots = bit_of(to->reg.value);
		out->operand = STP_JUMP_OPERAND(slot_of(to->reg.value) + 1, 0, 0, 0);
	} else if (to->type == ZYDIS_OPERAND_TYPE_MEMORY && !is_thread_relative(to)) {
		bool is_near = to->mem.base == ZYDIS_REGISTER_RIP;

		out->operand = STP_JUMP_OPERAND((is_near ? STP_IP : slot_of(to->mem.base)) + 1,
						slot_of(to->mem.index) + 1, to->mem.scale, 1);
		out->displacement = to->mem.disp.value + (is_near ? d->whole.length : 0);
	}
}

static void describe_flow(const struct decoded *d, struct dbg_instruction *out)
{
	const ZydisDecodedOperand *first = &d->operands[0];
	bool has_number = d->whole.operand_count && first->type == ZYDIS_OPERAND_TYPE_IMMEDIATE;
	ZydisInstructionCategory category = d->whole.meta.category;
	ZydisMnemonic mnemonic = d->whole.mnemonic;

	if (has_number && first->imm.is_relative)
		out->target = d->next + first->imm.value.s;
	if (category == ZYDIS_CATEGORY_CALL) {
		out->flow = DBG_FLOW_CALL;
	} else if (out->target) {
		out->flow = mnemonic == ZYDIS_MNEMONIC_JMP ? DBG_FLOW_JUMP : DBG_FLOW_BRANCH;
		out->operand = condition_of(&d->whole);
	} else if (mnemonic == ZYDIS_MNEMONIC_JMP) {
		describe_pointer(d, out);
	} else if (category == ZYDIS_CATEGORY_RET) {
		out->flow = DBG_FLOW_RETURN;
		out->operand = has_number ? (int64_t)first->imm.value.u : 0;
	} else if (mnemonic == ZYDIS_MNEMONIC_HLT || mnemonic == ZYDIS_MNEMONIC_INT3 ||
		   mnemonic == ZYDIS_MNEMONIC_UD2 || mnemonic == ZYDIS_MNEMONIC_UD1) {
		out->flow = DBG_FLOW_STOP;
	}
}

/* 32-bit code that may be loaded anywhere keeps the address of its GOT in some register. */
static uint64_t table_base(struct object *o)
{
	GElf_Shdr header;

	return elf_file_section(o->file, ".got.plt", &header) ||
			       elf_file_section(o->file, ".got", &header)
		       ? header.sh_addr
		       : 0;
}

static void describe_mention(const struct decoded *d, const ZydisDecodedOperand *operand,
			     struct dbg_instruction *out)
{
	if (operand->type == ZYDIS_OPERAND_TYPE_IMMEDIATE && !operand->imm.is_relative &&
	    d->whole.mnemonic == ZYDIS_MNEMONIC_MOV && d->o->file->header.e_type == ET_EXEC) {
		out->mention = operand->imm.value.u;
		out->loads_mention = false;
	}
	if (operand->type != ZYDIS_OPERAND_TYPE_MEMORY || is_thread_relative(operand) ||
	    !operand->mem.disp.has_displacement)
		return;
	if (operand->mem.base == ZYDIS_REGISTER_RIP)
		out->mention = d->next + operand->mem.disp.value;
	else if (operand->mem.base == ZYDIS_REGISTER_NONE)
		out->mention = operand->mem.disp.value;
	else if (d->o->is_32_bit && d->whole.raw.disp.size == 32)
		out->mention = (uint32_t)(table_base(d->o) + operand->mem.disp.value);
	out->loads_mention = d->whole.mnemonic != ZYDIS_MNEMONIC_LEA &&
			     operand->mem.index == ZYDIS_REGISTER_NONE;
}

static bool is_sum(const struct decoded *d)
{
	const ZydisDecodedOperand *source = &d->operands[1];

	if (d->whole.mnemonic == ZYDIS_MNEMONIC_ADD)
		return source->type != ZYDIS_OPERAND_TYPE_IMMEDIATE;
	return d->whole.mnemonic == ZYDIS_MNEMONIC_LEA && source->mem.index != ZYDIS_REGISTER_NONE;
}

/* Linkers and assemblers also fill gaps with moves of a register to itself. */
static bool is_padding(const struct decoded *d)
{
	const ZydisDecodedOperand *to = &d->operands[0], *from = &d->operands[1];

	switch (d->whole.mnemonic) {
	case ZYDIS_MNEMONIC_NOP:
	case ZYDIS_MNEMONIC_INT3:
		return true;
	case ZYDIS_MNEMONIC_LEA:
		return from->mem.base == to->reg.value && !from->mem.disp.value &&
		       from->mem.index == ZYDIS_REGISTER_NONE;
	default:
		return false;
	}
}

static bool is_odd(const ZydisDecodedInstruction *whole)
{
	return whole->meta.category == ZYDIS_CATEGORY_IO ||
	       whole->meta.category == ZYDIS_CATEGORY_IOSTRINGOP ||
	       whole->meta.branch_type == ZYDIS_BRANCH_TYPE_FAR ||
	       whole->mnemonic == ZYDIS_MNEMONIC_IRETD || whole->mnemonic == ZYDIS_MNEMONIC_ENTER ||
	       (whole->length == 2 && whole->opcode_map == ZYDIS_OPCODE_MAP_DEFAULT &&
		!whole->opcode && !whole->raw.modrm.mod && !whole->raw.modrm.reg &&
		!whole->raw.modrm.rm);
}

bool x86_64_decode(struct object *o, const void *bytes, size_t size, uint64_t address,
		   struct dbg_instruction *out)
{
	unsigned char code[STP_LONGEST_INSTRUCTION] = { 0 };
	ZydisDecoder decoder;
	struct decoded d;

	size = size < sizeof(code) ? size : sizeof(code);
	memcpy(code, bytes, size);
	ZydisDecoderInit(&decoder,
			 o->is_32_bit ? ZYDIS_MACHINE_MODE_LONG_COMPAT_32
				      : ZYDIS_MACHINE_MODE_LONG_64,
			 o->is_32_bit ? ZYDIS_STACK_WIDTH_32 : ZYDIS_STACK_WIDTH_64);
	if (!ZYAN_SUCCESS(ZydisDecoderDecodeFull(&decoder, code, size, &d.whole, d.operands)))
		return false;
	d.o = o;
	d.next = address + d.whole.length;
	*out = (struct dbg_instruction){
		.address = address,
		.length = d.whole.length,
		.name = ZydisMnemonicGetString(d.whole.mnemonic),
		.holds_breakpoint = stp_holds_breakpoint(code, !o->is_32_bit),
		.is_padding = is_padding(&d),
		.is_landing = d.whole.mnemonic == ZYDIS_MNEMONIC_ENDBR64 ||
			      d.whole.mnemonic == ZYDIS_MNEMONIC_ENDBR32,
		.is_odd = is_odd(&d.whole),
		.is_sum = is_sum(&d),
	};
	describe_flow(&d, out);
	for (const ZydisDecodedOperand *operand = d.operands;
	     operand < d.operands + d.whole.operand_count; operand++) {
		if (operand->type == ZYDIS_OPERAND_TYPE_REGISTER &&
		    (operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE))
			out->changed_slots |= bit_of(operand->reg.value);
		if (operand->visibility == ZYDIS_OPERAND_VISIBILITY_EXPLICIT)
			describe_mention(&d, operand, out);
	}
	/* The kernel's result is no operand of the instruction. */
	if (d.whole.meta.category == ZYDIS_CATEGORY_SYSCALL ||
	    d.whole.meta.category == ZYDIS_CATEGORY_INTERRUPT)
		out->changed_slots |= 1U << STP_AX;
	out->moves_stack = out->changed_slots & 1U << STP_SP;
	return true;
}

/* The jump may come after a marker of a branch target. */
uint64_t x86_64_slot_of_stub(struct object *o, uint64_t address)
{
	struct dbg_instruction at;

	if (!dbg_decode(&o->handle, address, &at) ||
	    (at.is_landing && !dbg_decode(&o->handle, address + at.length, &at)))
		return 0;
	return at.flow == DBG_FLOW_POINTER ? at.mention : 0;
}
