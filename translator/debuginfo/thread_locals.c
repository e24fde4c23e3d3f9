/* Where threads keep their variables. */
#include "translator/debuginfo/arch.h"
#include "translator/debuginfo/terms.h"

/* A library that uses the static model has the dynamic linker fill a word with the distance from
 * the thread pointer to one of its own variables. */
static const struct dbg_term *library_block(struct object *o)
{
	Elf_Data *entries = elf_getdata(elf_file_section(o->file, ".rela.dyn", NULL), NULL);
	GElf_Rela entry;

	for (int i = 0; entries && gelf_getrela(entries, i, &entry); i++) {
		if (entry.r_info != GELF_R_INFO(0, o->dbg->arch->thread_local_relocation))
			continue;
		const struct dbg_term *word =
			term_new(o->arena, DBG_TERM_ADDRESS, (int64_t)entry.r_offset);

		return term_with(o->arena, term_load(o->arena, word, 8), OP_ADD, -entry.r_addend);
	}
	return NULL;
}

static const struct dbg_term *program_block(struct object *o)
{
	Elf_Data *entries = elf_getdata(elf_file_section(o->file, ".dynamic", NULL), NULL);
	bool is_program = o->file->header.e_type == ET_EXEC;
	GElf_Phdr segment;
	GElf_Dyn entry;

	for (int i = 0; entries && gelf_getdyn(entries, i, &entry); i++)
		is_program |= entry.d_tag == DT_FLAGS_1 && (entry.d_un.d_val & DF_1_PIE);
	for (int i = 0; is_program && gelf_getphdr(o->file->elf, i, &segment); i++)
		if (segment.p_type == PT_TLS)
			return term_new(o->arena, DBG_TERM_NUMBER,
					o->dbg->arch->program_block(&segment));
	return NULL;
}

const struct dbg_term *locate_thread_local(struct object *o, const struct dbg_term *offset)
{
	if (o->handle.kind != DBG_USER || o->is_32_bit)
		return NULL;
	const struct dbg_term *block = program_block(o) ?: library_block(o);

	if (!block)
		return NULL;
	return term_binary(o->arena, OP_ADD, term_new(o->arena, DBG_TERM_THREAD_LOCAL, 0),
			   term_binary(o->arena, OP_ADD, block, offset));
}
