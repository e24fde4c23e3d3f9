/* libdw reads packages only from version 0.191.  So each unit is cut out as a .dwo file in memory,
 * and its skeleton is made to name that file. */
#include "common/elf/dwarf_package.h"

#include "common/base/buffer.h"
#include "common/elf/elf_program.h"
#include "common/system/process.h"

#include <dwarf.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>

/* The parts of a unit, by their numbers in the index. */
enum {
	INFO = 1,
	STRING_OFFSETS = 6,
	STRINGS = 9, /* which all units share */
	PARTS
};

static const char *const part_names[2][PARTS] = {
	{ [INFO] = ".debug_info.dwo",
	  NULL,
	  ".debug_abbrev.dwo",
	  ".debug_line.dwo",
	  ".debug_loc.dwo",
	  ".debug_str_offsets.dwo",
	  [STRINGS] = ".debug_str.dwo" },
	{ [INFO] = ".debug_info.dwo",
	  NULL,
	  ".debug_abbrev.dwo",
	  ".debug_line.dwo",
	  ".debug_loclists.dwo",
	  ".debug_str_offsets.dwo",
	  NULL,
	  ".debug_rnglists.dwo",
	  ".debug_str.dwo" },
};

struct bytes {
	char *start;
	uint64_t size;
};

struct package {
	Elf *elf;
	struct bytes index, parts[PARTS];
	bool is_version_5;
	uint64_t columns, rows, slots;
};

static Elf_Data *data_of(Elf *elf, const char *name)
{
	GElf_Shdr header;
	Elf_Scn *section = name ? elf_section(elf, name, &header) : NULL;

	if (section && header.sh_flags & SHF_COMPRESSED)
		elf_compress(section, 0, 0);
	return elf_getdata(section, NULL);
}

static struct bytes bytes_of(const Elf_Data *data)
{
	return data && data->d_buf ? (struct bytes){ data->d_buf, data->d_size }
				   : (struct bytes){ 0 };
}

static uint64_t word_at(struct bytes bytes, uint64_t index)
{
	uint32_t word = 0;

	if (index < bytes.size / sizeof(word))
		memcpy(&word, bytes.start + index * sizeof(word), sizeof(word));
	return word;
}

static bool open_package(struct arena *arena, struct package *package, const char *path)
{
	AUTO_CLOSE int file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	Elf *elf = file < 0 ? NULL : elf_begin(file, ELF_C_READ_MMAP_PRIVATE, NULL);

	elf_unpack_zstd(arena, elf);
	struct bytes index = bytes_of(data_of(elf, ".debug_cu_index"));

	*package = (struct package){ elf,
				     index,
				     .is_version_5 = word_at(index, 0) == 5,
				     word_at(index, 1),
				     word_at(index, 2),
				     word_at(index, 3) };
	if (!package->slots || package->slots > index.size || package->columns > PARTS) {
		elf_end(elf);
		return false;
	}
	for (int i = INFO; i < PARTS; i++)
		package->parts[i] = bytes_of(data_of(elf, part_names[package->is_version_5][i]));
	return true;
}

/* The index is a header of 4 words, a hash table of ids, the row of each, a row that says which
 * part each column is, the rows of offsets, and those of sizes. */
static bool find_parts(const struct package *p, uint64_t id, struct bytes parts[PARTS])
{
	uint64_t slot = id, row = 0, table = 4 + 3 * p->slots;

	for (uint64_t i = 0; i < p->slots; i++, slot += id >> 32 | 1) {
		slot &= p->slots - 1;
		row = word_at(p->index, 4 + 2 * p->slots + slot);
		if (!row ||
		    (word_at(p->index, 4 + 2 * slot) | word_at(p->index, 5 + 2 * slot) << 32) == id)
			break;
		row = 0;
	}
	for (uint64_t i = 0; row && i < p->columns; i++) {
		uint64_t part = word_at(p->index, table + i);
		uint64_t offset = word_at(p->index, table + row * p->columns + i);
		uint64_t size = word_at(p->index, table + (p->rows + row) * p->columns + i);

		if (part < STRINGS && size && offset + size <= p->parts[part].size)
			parts[part] = (struct bytes){ p->parts[part].start + offset, size };
	}
	return parts[INFO].size;
}

/* Gives the unit a copy of only the strings that it uses. */
static void copy_strings(const struct package *package, struct bytes offsets,
			 struct buffer *new_offsets, struct buffer *strings)
{
	const struct bytes all = package->parts[STRINGS];
	uint64_t header = package->is_version_5 ? 2 : 0;

	for (uint64_t i = 0; i < offsets.size / sizeof(uint32_t); i++) {
		uint32_t old = word_at(offsets, i), new = i < header ? old : strings->length;

		buffer_add(new_offsets, &new, sizeof(new));
		if (i >= header && old < all.size)
			buffer_add(strings, all.start + old,
				   strnlen(all.start + old, all.size - old));
		buffer_add_char(strings, '\0');
	}
}

static size_t add_section(Elf *elf, size_t name, Elf64_Word type, struct bytes bytes)
{
	Elf_Scn *section = elf_newscn(elf);
	Elf_Data *data = elf_newdata(section);

	if (!data)
		return 0;
	data->d_buf = bytes.start;
	data->d_size = bytes.size;
	data->d_align = 1;
	gelf_update_shdr(section, &(GElf_Shdr){ .sh_name = name, .sh_type = type });
	return elf_ndxscn(section);
}

static bool write_unit(const struct package *package, const struct bytes parts[PARTS], int file)
{
	Elf *elf = elf_begin(file, ELF_C_WRITE, NULL);
	struct buffer names = { 0 };
	GElf_Ehdr model, header = { .e_type = ET_REL, .e_version = EV_CURRENT };
	bool is_written = gelf_getehdr(package->elf, &model) &&
			  gelf_newehdr(elf, gelf_getclass(package->elf));

	buffer_add_char(&names, '\0');
	for (int i = INFO; is_written && i < PARTS; i++) {
		const char *name = part_names[package->is_version_5][i];

		if (parts[i].size) {
			add_section(elf, names.length, SHT_PROGBITS, parts[i]);
			buffer_add(&names, name, strlen(name) + 1);
		}
	}
	if (is_written) {
		memcpy(header.e_ident, model.e_ident, EI_NIDENT);
		header.e_machine = model.e_machine;
		header.e_shstrndx =
			add_section(elf, 0, SHT_STRTAB, (struct bytes){ names.data, names.length });
		is_written = gelf_update_ehdr(elf, &header) && elf_update(elf, ELF_C_WRITE) > 0;
	}
	elf_end(elf);
	buffer_free(&names);
	return is_written;
}

/* Returns a descriptor, or -1. */
static int cut_out(const struct package *package, uint64_t id)
{
	struct bytes parts[PARTS] = { 0 };
	struct buffer offsets = { 0 }, strings = { 0 };

	if (!find_parts(package, id, parts))
		return -1;
	int file = memfd_create("dwo", MFD_CLOEXEC);

	copy_strings(package, parts[STRING_OFFSETS], &offsets, &strings);
	parts[STRING_OFFSETS] = (struct bytes){ offsets.data, offsets.length };
	parts[STRINGS] = (struct bytes){ strings.data, strings.length };
	if (file >= 0 && !write_unit(package, parts, file))
		close_indirect(&file);
	buffer_free(&offsets);
	buffer_free(&strings);
	return file;
}

/* The sections of the skeletons, once they can be written to. */
struct skeletons {
	struct bytes offsets, strings;
	struct buffer new_strings;
};

/* The word that has the offset of the name of the skeleton's file among the strings, or NULL. */
static char *find_name(const struct skeletons *s, Dwarf_Die *unit)
{
	Dwarf_Attribute name, attribute;
	Dwarf_Word base;

	if (!dwarf_attr(unit, DW_AT_dwo_name, &name) &&
	    !dwarf_attr(unit, DW_AT_GNU_dwo_name, &name))
		return NULL;
	const char *text = dwarf_formstring(&name);

	if (text && name.form == DW_FORM_strp)
		return (char *)name.valp;
	if (!text ||
	    dwarf_formudata(dwarf_attr(unit, DW_AT_str_offsets_base, &attribute), &base) != 0)
		return NULL;
	for (uint64_t i = base / sizeof(uint32_t); i < s->offsets.size / sizeof(uint32_t); i++)
		if (word_at(s->offsets, i) == (uintptr_t)text - (uintptr_t)s->strings.start)
			return s->offsets.start + i * sizeof(uint32_t);
	return NULL;
}

static struct bytes make_writable(struct arena *arena, Elf_Data *data)
{
	if (bytes_of(data).size)
		data->d_buf = arena_copy(arena, data->d_buf, data->d_size);
	return bytes_of(data);
}

static void rename_units(struct arena *arena, Elf *elf, const struct package *package,
			 descriptor_list *files)
{
	Elf_Data *strings = data_of(elf, ".debug_str");
	struct skeletons s = { .offsets = make_writable(arena, data_of(elf, ".debug_str_offsets")),
			       .strings = bytes_of(strings) };

	make_writable(arena, data_of(elf, ".debug_info"));
	Dwarf *dwarf = s.strings.size ? dwarf_begin_elf(elf, DWARF_C_READ, NULL) : NULL;
	Dwarf_Die unit;
	uint8_t type;

	if (!dwarf)
		return;
	allow_many_files();
	buffer_add(&s.new_strings, s.strings.start, s.strings.size);
	for (Dwarf_CU *at = NULL; dwarf_get_units(dwarf, at, &at, NULL, &type, &unit, NULL) == 0;) {
		char *name = type == DW_UT_skeleton ? find_name(&s, &unit) : NULL;
		uint32_t offset = s.new_strings.length;
		uint64_t id;
		int file = name && !dwarf_cu_info(at, NULL, NULL, NULL, NULL, &id, NULL, NULL)
				   ? cut_out(package, id)
				   : -1;

		if (file < 0)
			continue;
		vec_push(arena, files, file);
		memcpy(name, &offset, sizeof(offset));
		buffer_printf(&s.new_strings, "/proc/self/fd/%d", file);
		buffer_add_char(&s.new_strings, '\0');
	}
	dwarf_end(dwarf);
	strings->d_buf = arena_copy(arena, s.new_strings.data, s.new_strings.length);
	strings->d_size = s.new_strings.length;
	buffer_free(&s.new_strings);
}

Dwarf *dwarf_begin_any(struct arena *arena, Elf *elf, const char *path, descriptor_list *files)
{
	text_list paths = debug_file_paths(
		arena, path, "", path ? arena_printf(arena, "%s.dwp", basename(path)) : NULL);
	struct package package;

	elf_unpack_zstd(arena, elf);
	vec_each(candidate, &paths) {
		if (open_package(arena, &package, candidate)) {
			rename_units(arena, elf, &package, files);
			elf_end(package.elf);
			break;
		}
	}
	return dwarf_begin_elf(elf, DWARF_C_READ, NULL);
}

void descriptors_close(descriptor_list *files)
{
	while (files->count)
		close_indirect(&files->items[--files->count]);
}
