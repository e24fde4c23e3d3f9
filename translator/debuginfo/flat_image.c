/* Makes an ELF file of a kernel that boots from a plain copy of its memory, so that it can be read
 * like any other.  Nothing in it says where its parts are, so they are found by shape. */
#include "translator/debuginfo/elf_file.h"

#include <linux/btf.h>
#include <string.h>

#define PAGE 4096

struct part {
	size_t at, size;
};

/* The largest, since programs that are built into the kernel have their own. */
static struct part find_btf(const char *data, size_t size)
{
	struct part found = { 0 };
	struct btf_header h;

	for (size_t at = 0; at + sizeof(h) <= size; at += sizeof(uint32_t)) {
		memcpy(&h, data + at, sizeof(h));
		size_t length = sizeof(h) + (size_t)h.str_off + h.str_len;

		if (h.magic == BTF_MAGIC && h.version == BTF_VERSION && h.hdr_len == sizeof(h) &&
		    !h.type_off && h.str_off == h.type_len && length <= size - at &&
		    length > found.size)
			found = (struct part){ at, length };
	}
	return found;
}

/* A vDSO inside the kernel has one too. */
static struct part find_build_id(const char *data, size_t size)
{
	static const struct {
		Elf64_Nhdr header;
		char name[4];
	} note = { { sizeof("GNU"), 20, NT_GNU_BUILD_ID }, "GNU" };
	Elf64_Ehdr inner;

	for (size_t at = 0; at + sizeof(inner) <= size; at += sizeof(uint32_t)) {
		if (at % PAGE == 0 && !memcmp(data + at, ELFMAG, SELFMAG))
			at += PAGE - sizeof(uint32_t); /* its notes are in its first page */
		else if (!memcmp(data + at, &note, sizeof(note)))
			return (struct part){ at, sizeof(note) + note.header.n_descsz };
	}
	return (struct part){ 0 };
}

void flat_image_to_elf(const char *data, size_t size, uint64_t address, unsigned machine,
		       struct buffer *out)
{
	static const char names[] = "\0.text\0.rodata\0.BTF\0.notes\0.shstrtab";
	struct part btf = find_btf(data, size), id = find_build_id(data, size);
	const struct {
		uint32_t type;
		uint64_t flags;
		struct part part;
	} parts[] = {
		{ SHT_PROGBITS, SHF_ALLOC | SHF_EXECINSTR, { 0, size } },
		{ SHT_PROGBITS, SHF_ALLOC, { 0, size } },
		{ btf.size ? SHT_PROGBITS : SHT_NOBITS, 0, btf },
		{ SHT_NOTE, 0, id },
		{ SHT_STRTAB, 0, { size, sizeof(names) } },
	};
	Elf64_Ehdr header = {
		.e_ident = { ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB,
			     EV_CURRENT },
		.e_type = ET_EXEC,
		.e_machine = machine,
		.e_version = EV_CURRENT,
		.e_shoff = sizeof(header),
		.e_ehsize = sizeof(header),
		.e_shentsize = sizeof(Elf64_Shdr),
		.e_shnum = 1 + ARRAY_SIZE(parts),
		.e_shstrndx = ARRAY_SIZE(parts),
	};
	size_t start = sizeof(header) + header.e_shnum * sizeof(Elf64_Shdr), name = 1;

	buffer_add(out, &header, sizeof(header));
	buffer_add(out, &(Elf64_Shdr){ 0 }, sizeof(Elf64_Shdr));
	for (size_t i = 0; i < ARRAY_SIZE(parts); i++, name += strlen(names + name) + 1)
		buffer_add(out,
			   &(Elf64_Shdr){ .sh_name = name,
					  .sh_type = parts[i].type,
					  .sh_flags = parts[i].flags,
					  .sh_addr = parts[i].flags ? address : 0,
					  .sh_offset = start + parts[i].part.at,
					  .sh_size = parts[i].part.size,
					  .sh_addralign = 1 },
			   sizeof(Elf64_Shdr));
	buffer_add(out, data, size);
	buffer_add(out, names, sizeof(names));
}
