/* Turns an object's call frame information into a table that the module can search.
 *
 * libdw finds the entries, but runs an entry's program from its start for each address that it is
 * asked about.  Running each once, here, is what makes a table cheap enough to build at a start. */
#include "loader/symbols/object.h"
#include "cpu/unwind.h"

#include <dwarf.h>
#include <stdlib.h>
#include <string.h>

#define MOST_REMEMBERED 16
#define RULE_SLOTS (1 << 15)

/* Reading past the end gives zeros, and sets `failed`. */
struct reader {
	const uint8_t *at, *end;
	bool failed;
};

struct common_entry {
	Dwarf_Off offset;
	Dwarf_CIE cie;
	uint8_t encoding;
	bool is_signal;
};

struct function {
	uint32_t offset, size;
	uint32_t common;
	struct reader program;
};

struct builder {
	struct object *object;
	struct arena arena;
	const uint8_t *section;
	uint64_t section_address;
	unsigned word;
	VEC(struct common_entry) commons; /* by offset */
	VEC(struct function) functions;
	VEC(struct stp_unwind_rule) rules;
	uint32_t *slots; /* 1 + the index of a rule that has this hash, or 0 */
	struct buffer *out;
	uint32_t rows;
	struct stp_unwind_row last;
};

/* The state of one function's program. */
struct machine {
	struct builder *builder;
	const struct common_entry *common;
	struct stp_unwind_rule rule, initial, remembered[MOST_REMEMBERED];
	unsigned depth;
	uint64_t offset, end;
};

static uint64_t read_fixed(struct reader *in, size_t size)
{
	uint64_t value = 0;

	if ((size_t)(in->end - in->at) < size) {
		in->failed = true;
		return 0;
	}
	for (size_t i = 0; i < size; i++)
		value |= (uint64_t)*in->at++ << 8 * i;
	return value;
}

static uint64_t read_varying(struct reader *in, bool is_signed)
{
	uint64_t value = 0, byte;
	unsigned shift = 0;

	do {
		byte = read_fixed(in, 1);
		value |= shift < 64 ? (byte & 0x7f) << shift : 0;
		shift += 7;
	} while (byte & 0x80);
	return is_signed && byte & 0x40 && shift < 64 ? value | ~UINT64_C(0) << shift : value;
}

static struct reader read_block(struct reader *in)
{
	uint64_t size = read_varying(in, false);
	struct reader block = { .at = in->at };

	in->failed |= size > (uint64_t)(in->end - in->at);
	block.end = in->at += in->failed ? 0 : size;
	return block;
}

static uint64_t read_pointer(const struct builder *builder, struct reader *in, uint8_t encoding)
{
	uint64_t here = builder->section_address + (in->at - builder->section);
	uint64_t base = (encoding & 0x70) == DW_EH_PE_pcrel ? here : 0;

	switch (encoding & 0xf) {
	case DW_EH_PE_absptr:
		return base + read_fixed(in, builder->word);
	case DW_EH_PE_uleb128:
	case DW_EH_PE_sleb128:
		return base + read_varying(in, encoding & DW_EH_PE_signed);
	case DW_EH_PE_udata2:
		return base + read_fixed(in, 2);
	case DW_EH_PE_sdata2:
		return base + (int16_t)read_fixed(in, 2);
	case DW_EH_PE_udata4:
		return base + read_fixed(in, 4);
	case DW_EH_PE_sdata4:
		return base + (int32_t)read_fixed(in, 4);
	default:
		return base + read_fixed(in, 8);
	}
}

static void add_common(struct builder *builder, Dwarf_Off offset, const Dwarf_CIE *cie)
{
	struct common_entry common = { .offset = offset, .cie = *cie };
	struct reader in = { .at = cie->augmentation_data, .end = cie->augmentation_data };

	if (in.at)
		in.end += cie->augmentation_data_size;
	for (const char *letter = cie->augmentation; *letter; letter++) {
		if (*letter == 'R')
			common.encoding = read_fixed(&in, 1);
		else if (*letter == 'P')
			read_pointer(builder, &in, read_fixed(&in, 1));
		else if (*letter == 'L')
			read_fixed(&in, 1);
		else if (*letter == 'S')
			common.is_signal = true;
		else if (!strchr("zBG", *letter)) /* the last two are of signatures and tags */
			return;
	}
	vec_push(&builder->arena, &builder->commons, common);
}

static int by_section_offset(const void *offset, const void *common)
{
	Dwarf_Off a = *(const Dwarf_Off *)offset, b = ((const struct common_entry *)common)->offset;

	return (a > b) - (a < b);
}

static void add_function(struct builder *builder, const Dwarf_FDE *fde)
{
	struct function function = { .program = { .at = fde->start, .end = fde->end } };
	const struct common_entry *common =
		builder->commons.count
			? bsearch(&fde->CIE_pointer, builder->commons.items, builder->commons.count,
				  sizeof(*common), by_section_offset)
			: NULL;

	if (!common)
		return;
	uint64_t address = read_pointer(builder, &function.program, common->encoding);
	uint64_t size = read_pointer(builder, &function.program, common->encoding & 0xf);

	if (common->cie.augmentation[0] == 'z')
		read_block(&function.program);
	function.size = size;
	function.common = common - builder->commons.items;
	if (address && size && !function.program.failed &&
	    object_offset(builder->object, address, &function.offset) &&
	    size <= UINT32_MAX - function.offset)
		vec_push(&builder->arena, &builder->functions, function);
}

static void add_section(struct builder *builder, Elf *elf, const char *name)
{
	const unsigned char *ident = (unsigned char *)elf_getident(elf, NULL);
	GElf_Shdr header;
	Elf_Scn *section = elf_section(elf, name, &header);
	Dwarf_CFI_Entry entry;

	if (section && header.sh_flags & SHF_COMPRESSED && elf_compress(section, 0, 0) < 0)
		return;
	Elf_Data *data = section ? elf_getdata(section, NULL) : NULL;

	if (!data || !data->d_buf || !ident)
		return;
	builder->word = ident[EI_CLASS] == ELFCLASS32 ? 4 : 8;
	builder->section = data->d_buf;
	builder->section_address = header.sh_addr;
	for (Dwarf_Off at = 0, next;
	     dwarf_next_cfi(ident, data, same_text(name, ".eh_frame"), at, &next, &entry) == 0;
	     at = next) {
		if (dwarf_cfi_cie_p(&entry))
			add_common(builder, at, &entry.cie);
		else
			add_function(builder, &entry.fde);
	}
}

/* Few rules are distinct.  One that loses its slot to another is just stored again. */
static uint32_t index_of(struct builder *builder, const struct stp_unwind_rule *rule)
{
	uint32_t words[sizeof(*rule) / sizeof(uint32_t)], hash = 0;

	memcpy(words, rule, sizeof(words));
	for (size_t i = 0; i < ARRAY_SIZE(words); i++)
		hash = (hash ^ words[i] ^ hash >> 15) * 0x9e3779b1U;
	uint32_t *slot = &builder->slots[(hash >> 16) % RULE_SLOTS];

	if (!*slot || memcmp(&builder->rules.items[*slot - 1], rule, sizeof(*rule)) != 0) {
		vec_push(&builder->arena, &builder->rules, *rule);
		*slot = builder->rules.count;
	}
	return *slot - 1;
}

static void add_row(struct builder *builder, uint32_t offset, uint32_t rule)
{
	if (builder->rows && offset <= builder->last.offset) {
		offset = builder->last.offset;
		builder->out->length -= sizeof(builder->last);
		builder->rows--;
	} else if (builder->rows && rule == builder->last.rule) {
		return;
	}
	builder->last = (struct stp_unwind_row){ offset, rule };
	buffer_add(builder->out, &builder->last, sizeof(builder->last));
	builder->rows++;
}

static void advance(struct machine *m, uint64_t steps)
{
	if (m->offset < m->end)
		add_row(m->builder, m->offset, index_of(m->builder, &m->rule));
	m->offset += steps * m->common->cie.code_alignment_factor;
}

static uint8_t register_of(const struct machine *m, uint64_t number)
{
	if (m->builder->word == 4)
		return arch_register_of_32_bit(number);
	return number < ARCH_REGISTERS ? number : ARCH_REGISTERS;
}

/* NULL for a register that no frame is based on. */
static struct stp_location *place_of(const struct machine *m, struct stp_unwind_rule *rule,
				     uint64_t number)
{
	if (number == m->common->cie.return_address_register)
		return &rule->return_address;
	for (int i = 0; i < STP_KEPT_REGISTERS; i++)
		if (register_of(m, number) == ARCH_KEPT_REGISTER(i))
			return &rule->kept[i];
	return NULL;
}

static void set(struct machine *m, uint64_t number, struct stp_location location)
{
	struct stp_location *place = place_of(m, &m->rule, number);

	if (place == &m->rule.return_address && location.kind == STP_AT_SAME)
		location = (struct stp_location){ .kind = STP_AT_VALUE,
						  .reg = register_of(m, number) };
	if (place)
		*place = location;
}

static void restore(struct machine *m, uint64_t number)
{
	const struct stp_location *initial = place_of(m, &m->initial, number);

	if (initial)
		set(m, number, *initial);
}

static struct stp_location in_frame(const struct machine *m, uint64_t slots)
{
	return (struct stp_location){
		.kind = STP_AT_FRAME,
		.offset = (int32_t)(slots * m->common->cie.data_alignment_factor),
	};
}

/* Knows the expressions that compilers, linkers and C libraries write: a register and an offset,
 * perhaps read from and added to, and that of a PLT entry. */
static struct stp_location expression(const struct machine *m, struct reader in, bool is_address)
{
	const struct stp_location too_hard = { .kind = STP_AT_TOO_HARD };
	uint8_t first = read_fixed(&in, 1);

	if (first < DW_OP_breg0 || first > DW_OP_breg31)
		return too_hard;
	struct stp_location at = { .kind = is_address ? STP_AT_POINTER : STP_AT_VALUE,
				   .reg = register_of(m, first - DW_OP_breg0),
				   .offset = (int32_t)read_varying(&in, true) };

	if (in.at == in.end || is_address)
		return in.at == in.end ? at : too_hard;
	if (in.end - in.at == 9 && in.at[2] == DW_OP_lit15 && in.at[3] == DW_OP_and &&
	    in.at[5] == DW_OP_ge) {
		at.kind = STP_AT_PLT;
		at.extra = (int16_t)(in.at[4] - DW_OP_lit0);
		return at;
	}
	if (read_fixed(&in, 1) != DW_OP_deref)
		return too_hard;
	at.kind = STP_AT_POINTER;
	if (in.at != in.end && read_fixed(&in, 1) == DW_OP_plus_uconst)
		at.extra = (int16_t)read_varying(&in, false);
	return in.at == in.end && !in.failed ? at : too_hard;
}

/* These start with the number of a register.  Returns false for any other. */
static bool run_register_step(struct machine *m, struct reader *in, uint8_t code)
{
	uint64_t number = read_varying(in, false);
	struct stp_location *frame = &m->rule.frame;

	switch (code) {
	case DW_CFA_offset_extended:
	case DW_CFA_offset_extended_sf:
		set(m, number, in_frame(m, read_varying(in, code == DW_CFA_offset_extended_sf)));
		return true;
	case DW_CFA_GNU_negative_offset_extended:
		set(m, number, in_frame(m, -read_varying(in, false)));
		return true;
	case DW_CFA_restore_extended:
		restore(m, number);
		return true;
	case DW_CFA_undefined:
	case DW_CFA_same_value:
		set(m, number,
		    (struct stp_location){ .kind = code == DW_CFA_undefined ? STP_AT_NOWHERE
									    : STP_AT_SAME });
		return true;
	case DW_CFA_register:
		set(m, number,
		    (struct stp_location){ .kind = STP_AT_VALUE,
					   .reg = register_of(m, read_varying(in, false)) });
		return true;
	case DW_CFA_expression:
	case DW_CFA_val_expression:
		set(m, number, expression(m, read_block(in), code == DW_CFA_expression));
		return true;
	case DW_CFA_val_offset:
	case DW_CFA_val_offset_sf:
		read_varying(in, false);
		set(m, number, (struct stp_location){ .kind = STP_AT_TOO_HARD });
		return true;
	case DW_CFA_def_cfa:
		frame->offset = (int32_t)read_varying(in, false);
		break;
	case DW_CFA_def_cfa_sf:
		frame->offset = in_frame(m, read_varying(in, true)).offset;
		break;
	case DW_CFA_def_cfa_register:
		break;
	default:
		return false;
	}
	*frame = (struct stp_location){ .kind = STP_AT_VALUE,
					.reg = register_of(m, number),
					.offset = frame->offset };
	return true;
}

static bool run_step(struct machine *m, struct reader *in)
{
	uint8_t code = read_fixed(in, 1), operand = code & 0x3f;

	switch ((int)(code & 0xc0 ?: code)) {
	case DW_CFA_advance_loc:
		advance(m, operand);
		return true;
	case DW_CFA_offset:
		set(m, operand, in_frame(m, read_varying(in, false)));
		return true;
	case DW_CFA_restore:
		restore(m, operand);
		return true;
	case DW_CFA_nop:
	case ARCH_CFA_TOGGLES_SIGNING: /* a signature is removed wherever there is one */
		return true;
	case DW_CFA_GNU_args_size:
		read_varying(in, false);
		return true;
	case DW_CFA_advance_loc1:
	case DW_CFA_advance_loc2:
	case DW_CFA_advance_loc4:
		advance(m, read_fixed(in, 1U << (code - DW_CFA_advance_loc1)));
		return true;
	case DW_CFA_remember_state:
		if (m->depth == MOST_REMEMBERED)
			return false;
		m->remembered[m->depth++] = m->rule;
		return true;
	case DW_CFA_restore_state:
		if (!m->depth)
			return false;
		m->rule = m->remembered[--m->depth];
		return true;
	case DW_CFA_def_cfa_offset:
		m->rule.frame.offset = (int32_t)read_varying(in, false);
		return true;
	case DW_CFA_def_cfa_offset_sf:
		m->rule.frame.offset = in_frame(m, read_varying(in, true)).offset;
		return true;
	case DW_CFA_def_cfa_expression:
		m->rule.frame = expression(m, read_block(in), false);
		return true;
	default:
		return run_register_step(m, in, code);
	}
}

static bool run(struct machine *m, struct reader in)
{
	while (in.at < in.end)
		if (!run_step(m, &in) || in.failed)
			return false;
	return true;
}

static void add_rows(struct builder *builder, const struct function *function)
{
	const struct common_entry *common = &builder->commons.items[function->common];
	struct machine m; /* too large to clear for every function */

	m.builder = builder;
	m.common = common;
	m.rule = m.initial = (struct stp_unwind_rule){ .is_signal = common->is_signal };
	set(&m, common->cie.return_address_register, (struct stp_location){ .kind = STP_AT_SAME });
	m.depth = 0;
	m.offset = function->offset;
	m.end = function->offset + function->size;
	bool understood = run(&m, (struct reader){ .at = common->cie.initial_instructions,
						   .end = common->cie.initial_instructions_end });

	m.initial = m.rule;
	if (!understood || !run(&m, function->program))
		m.rule = (struct stp_unwind_rule){ .frame.kind = STP_AT_TOO_HARD };
	advance(&m, 0);
	add_row(builder, m.end, STP_NO_RULE);
}

static void add_go_rows(struct builder *builder)
{
	const struct go_table *go = &builder->object->go;
	struct go_function function;
	uint32_t offset;

	for (uint64_t i = 0; go_function(go, i, &function); i++) {
		struct go_run run = go_run_of(&function, function.sizes);

		while (go_run_next(go, &run) &&
		       object_offset(builder->object, run.start, &offset)) {
			struct stp_unwind_rule rule = go_rule(go, &function, run.value);

			add_row(builder, offset, index_of(builder, &rule));
		}
		if (object_offset(builder->object, run.end, &offset))
			add_row(builder, offset, STP_NO_RULE);
	}
}

/* Any C comes before and after Go's code. */
static void add_all_rows(struct builder *builder)
{
	const struct object *object = builder->object;
	uint32_t start = 0, end = 0;

	if (object->go.count && object_offset(object, object->go.start, &start))
		end = start + (object->go.end - object->go.start);
	vec_each(function, &builder->functions)
		if (function.offset < start)
			add_rows(builder, &function);
	add_go_rows(builder);
	vec_each(function, &builder->functions)
		if (function.offset >= start && function.offset >= end)
			add_rows(builder, &function);
}

static int by_offset(const void *left, const void *right)
{
	const struct function *a = left, *b = right;

	return (a->offset > b->offset) - (a->offset < b->offset);
}

static void read_functions(struct builder *builder)
{
	struct object *object = builder->object;

	add_section(builder, object->elf, ".eh_frame");
	if (!builder->functions.count && !object->go.count) {
		Elf *elf = elf_section(object->elf, ".debug_frame", NULL)
				   ? object->elf
				   : elf_program_debug_file(&object->program);

		builder->commons.count = 0;
		elf_unpack_zstd(&object->arena, elf);
		add_section(builder, elf, ".debug_frame");
	}
	if (builder->functions.count)
		qsort(builder->functions.items, builder->functions.count, sizeof(struct function),
		      by_offset);
}

extent_list object_functions(struct object *object, struct arena *arena)
{
	struct builder builder = { .object = object };
	extent_list extents = { 0 };

	read_functions(&builder);
	vec_each(function, &builder.functions)
		vec_push(arena, &extents, ((struct extent){ function.offset, function.size }));
	arena_free(&builder.arena);
	return extents;
}

uint32_t object_unwind_table(struct object *object, struct buffer *out)
{
	struct builder builder = { .object = object, .out = out };

	if (!object_read(object))
		return 0;
	read_functions(&builder);
	if (builder.functions.count || object->go.count) {
		builder.slots = arena_array(&builder.arena, uint32_t, RULE_SLOTS);
		add_all_rows(&builder);
		buffer_add(out, builder.rules.items,
			   builder.rules.count * sizeof(struct stp_unwind_rule));
	}
	arena_free(&builder.arena);
	return builder.rows;
}
