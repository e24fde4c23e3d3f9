#include "translator/debuginfo/elf_file.h"

#include "common/files/unpack.h"
#include "translator/debuginfo/object.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>

/* Keeps small numbers, which DWARF uses for code that was discarded, out of every section. */
#define FIRST_MADE_UP_ADDRESS 0x10000

static void drop_data(struct elf_file *file)
{
	if (file->is_mapped)
		munmap(file->data, file->size);
	else
		free(file->data);
	file->data = NULL;
	file->is_mapped = false;
}

void elf_file_close(struct elf_file *file)
{
	elf_end(file->elf);
	file->elf = NULL;
	drop_data(file);
}

static void release_file(void *file)
{
	elf_file_close(file);
}

static const char *map_file(struct arena *arena, struct elf_file *file)
{
	AUTO_CLOSE int fd = open(file->path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	struct stat status;

	if (fd < 0 || fstat(fd, &status) != 0)
		return arena_printf(arena, "cannot be read: %m");
	if (!S_ISREG(status.st_mode))
		return "is not a regular file";
	if (status.st_size == 0)
		return "is empty";
	void *data = mmap(NULL, status.st_size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_NORESERVE,
			  fd, 0);

	if (data == MAP_FAILED)
		return arena_printf(arena, "cannot be read: %m");
	file->data = data;
	file->size = status.st_size;
	file->is_mapped = true;
	return NULL;
}

static const char *unpack_file(struct elf_file *file)
{
	const char *data = file->data;
	size_t size = file->size;
	bool is_image = file->cpu->kernel_payload(&data, &size);
	struct buffer plain = { 0 };

	if (!is_packed(data, size))
		return is_image ? "is truncated, or not compressed with gzip, xz, zstd or LZ4"
				: NULL;
	bool unpacked = unpack(data, size, &plain);

	drop_data(file);
	file->data = plain.data;
	file->size = plain.length;
	return unpacked ? NULL : "is truncated or damaged";
}

static const char *wrap_flat_kernel(struct elf_file *file)
{
	const struct cpu *cpu = file->cpu;
	uint64_t address =
		cpu->place_flat_kernel ? cpu->place_flat_kernel(file->data, file->size) : 0;
	struct buffer elf = { 0 };

	if (!address)
		return NULL;
	flat_image_to_elf(file->data, file->size, address, cpu->elf_machine, &elf);
	drop_data(file);
	file->data = elf.data;
	file->size = elf.length;
	return NULL;
}

static const char *read_sections(struct arena *arena, struct elf_file *file)
{
	uint64_t table = file->header.e_shoff, next = FIRST_MADE_UP_ADDRESS;

	if (table > file->size ||
	    (uint64_t)file->header.e_shnum * file->header.e_shentsize > file->size - table ||
	    elf_getshdrnum(file->elf, &file->section_count) != 0)
		return "is truncated";
	file->addresses = arena_array(arena, uint64_t, file->section_count + 1);
	for (size_t i = 1; i < file->section_count; i++) {
		GElf_Shdr header;

		if (!gelf_getshdr(elf_getscn(file->elf, i), &header))
			return "is damaged";
		if (header.sh_type != SHT_NOBITS &&
		    (header.sh_offset > file->size ||
		     header.sh_size > file->size - header.sh_offset))
			return "is truncated";
		file->addresses[i] = header.sh_addr;
		if (file->header.e_type != ET_REL || !(header.sh_flags & SHF_ALLOC))
			continue;
		/* The gap keeps the end of one section from being the start of the next. */
		file->addresses[i] = next;
		next = (next + header.sh_size + 4096) & ~UINT64_C(4095);
	}
	return NULL;
}

static const char *read_headers(struct arena *arena, struct elf_file *file)
{
	if (file->size < SELFMAG || memcmp(file->data, ELFMAG, SELFMAG) != 0)
		return file->size > 2 && memcmp(file->data, "#!", 2) == 0
			       ? "is a script, not an ELF file; probe its interpreter"
			       : "is not an ELF file";
	elf_version(EV_CURRENT);
	file->elf = elf_memory(file->data, file->size);
	if (!file->elf || !gelf_getehdr(file->elf, &file->header))
		return "is truncated";
	if (file->header.e_machine == file->cpu->elf_machine ||
	    file->header.e_machine == file->cpu->elf_machine_32)
		return read_sections(arena, file);
	for (const struct cpu *const *cpu = cpus; *cpu; cpu++)
		if (file->header.e_machine == (*cpu)->elf_machine)
			return arena_printf(
				arena,
				"is for %s, and the kernel for %s; name the traced system's "
				"files with --sysroot",
				(*cpu)->name, file->cpu->name);
	return "is for another kind of processor, or is 32-bit code that the kernel cannot probe";
}

struct elf_file *elf_file_open(struct dbg *dbg, const char *path, const char **why)
{
	struct elf_file *file = arena_new(dbg->arena, struct elf_file);

	file->path = path;
	file->cpu = dbg->cpu;
	const char *fault = map_file(dbg->arena, file)
				    ?: unpack_file(file)
				    ?: wrap_flat_kernel(file)
				    ?: read_headers(dbg->arena, file);

	if (fault) {
		elf_file_close(file);
		*why = fault;
		return NULL;
	}
	dbg_on_close(dbg, release_file, file);
	return file;
}

const char *elf_file_section_name(const struct elf_file *file, const GElf_Shdr *header)
{
	size_t names;

	if (elf_getshdrstrndx(file->elf, &names) != 0)
		return "";
	return elf_strptr(file->elf, names, header->sh_name) ?: "";
}

Elf_Scn *elf_file_section(const struct elf_file *file, const char *name, GElf_Shdr *header)
{
	return elf_section(file->elf, name, header);
}

const void *elf_file_contents(const struct elf_file *file, const char *name, size_t *size)
{
	Elf_Data *data = elf_rawdata(elf_file_section(file, name, NULL), NULL);

	*size = data ? data->d_size : 0;
	return data ? data->d_buf : NULL;
}

const void *elf_file_bytes(const struct elf_file *file, uint64_t address, size_t *left)
{
	for (size_t i = 1; i < file->section_count; i++) {
		uint64_t offset = address - file->addresses[i];
		GElf_Shdr header;

		if (gelf_getshdr(elf_getscn(file->elf, i), &header) && offset < header.sh_size &&
		    (header.sh_flags & SHF_ALLOC) && header.sh_type != SHT_NOBITS) {
			*left = header.sh_size - offset;
			return file->data + header.sh_offset + offset;
		}
	}
	*left = 0;
	return NULL;
}

uint64_t elf_file_symbol_address(const struct elf_file *file, const GElf_Sym *symbol)
{
	if (file->header.e_type != ET_REL || symbol->st_shndx >= file->section_count)
		return symbol->st_value;
	return file->addresses[symbol->st_shndx] + symbol->st_value;
}

static void relocate_section(struct elf_file *file, Elf_Scn *relocations, const GElf_Shdr *header)
{
	Elf_Scn *target = elf_getscn(file->elf, header->sh_info);
	Elf_Data *symbols = elf_getdata(elf_getscn(file->elf, header->sh_link), NULL);
	GElf_Rela entry;
	GElf_Sym symbol;

	/* These two fail, harmlessly, on a section that is not compressed. */
	elf_compress(target, 0, 0);
	elf_compress(relocations, 0, 0);
	Elf_Data *contents = elf_getdata(target, NULL), *entries = elf_getdata(relocations, NULL);

	for (int i = 0; contents && contents->d_buf && gelf_getrela(entries, i, &entry); i++) {
		size_t size = file->cpu->absolute_relocation_size(GELF_R_TYPE(entry.r_info));

		if (entry.r_offset > contents->d_size || size > contents->d_size - entry.r_offset ||
		    !gelf_getsym(symbols, (int)GELF_R_SYM(entry.r_info), &symbol))
			continue;
		uint64_t value = elf_file_symbol_address(file, &symbol) + entry.r_addend;

		memcpy((char *)contents->d_buf + entry.r_offset, &value, size);
	}
}

void elf_file_relocate(struct elf_file *file, const char *glob)
{
	if (file->header.e_type != ET_REL)
		return;
	for (Elf_Scn *section = NULL; (section = elf_nextscn(file->elf, section));) {
		GElf_Shdr header, target;

		if (gelf_getshdr(section, &header) && header.sh_type == SHT_RELA &&
		    gelf_getshdr(elf_getscn(file->elf, header.sh_info), &target) &&
		    glob_matches(glob, elf_file_section_name(file, &target)))
			relocate_section(file, section, &header);
	}
}

const char *build_id_in_notes(struct arena *arena, const void *notes, size_t size)
{
	const char *bytes = notes;
	Elf64_Nhdr note;

	for (size_t at = 0; at + sizeof(note) <= size;) {
		memcpy(&note, bytes + at, sizeof(note));
		size_t name = at + sizeof(note), body = name + (((size_t)note.n_namesz + 3) & ~3UL);

		if (body + note.n_descsz > size)
			break;
		if (note.n_type == NT_GNU_BUILD_ID && note.n_namesz == sizeof("GNU") &&
		    memcmp(bytes + name, "GNU", sizeof("GNU")) == 0)
			return hex_of(arena, bytes + body, note.n_descsz);
		at = body + (((size_t)note.n_descsz + 3) & ~3UL);
	}
	return "";
}

const char *elf_file_build_id(struct arena *arena, const struct elf_file *file)
{
	const char *id = "";
	GElf_Shdr section;
	GElf_Phdr segment;

	for (size_t i = 1; !*id && i < file->section_count; i++)
		if (gelf_getshdr(elf_getscn(file->elf, i), &section) && section.sh_type == SHT_NOTE)
			id = build_id_in_notes(arena, file->data + section.sh_offset,
					       section.sh_size);
	for (int i = 0; !*id && gelf_getphdr(file->elf, i, &segment); i++)
		if (segment.p_type == PT_NOTE && segment.p_offset <= file->size &&
		    segment.p_filesz <= file->size - segment.p_offset)
			id = build_id_in_notes(arena, file->data + segment.p_offset,
					       segment.p_filesz);
	return id;
}
