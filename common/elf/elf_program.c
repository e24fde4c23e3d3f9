#include "common/elf/elf_program.h"

#include "common/files/sysroot.h"

#include <elfutils/libdwelf.h>
#include <fcntl.h>
#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <zlib.h>
#include <zstd.h>

Elf_Scn *elf_section(Elf *elf, const char *name, GElf_Shdr *header)
{
	GElf_Shdr unwanted;
	size_t names;

	header = header ?: &unwanted;
	if (elf_getshdrstrndx(elf, &names) != 0)
		return NULL;
	for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));)
		if (gelf_getshdr(section, header) && header->sh_type != SHT_NOBITS &&
		    same_text(elf_strptr(elf, names, header->sh_name), name))
			return section;
	return NULL;
}

static void unpack_section(struct arena *arena, Elf *elf, Elf_Scn *section, GElf_Shdr *header)
{
	enum {
		ZSTD = 2,
		MOST_GROWTH = 1024
	};
	size_t skipped = gelf_fsize(elf, ELF_T_CHDR, 1, EV_CURRENT);
	GElf_Chdr packing;

	if (!gelf_getchdr(section, &packing) || packing.ch_type != ZSTD ||
	    packing.ch_size / MOST_GROWTH > header->sh_size)
		return;
	Elf_Data *data = elf_getdata(section, NULL);
	void *plain = arena_alloc(arena, packing.ch_size + 1);

	if (ZSTD_decompress(plain, packing.ch_size, (char *)data->d_buf + skipped,
			    data->d_size - skipped) != packing.ch_size)
		return;
	data->d_buf = plain;
	data->d_type = ELF_T_BYTE;
	data->d_size = header->sh_size = packing.ch_size;
	header->sh_flags &= ~SHF_COMPRESSED;
	gelf_update_shdr(section, header);
}

void elf_unpack_zstd(struct arena *arena, Elf *elf)
{
	GElf_Shdr header;

	for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));)
		if (gelf_getshdr(section, &header) && header.sh_flags & SHF_COMPRESSED)
			unpack_section(arena, elf, section, &header);
}

const char *hex_of(struct arena *arena, const void *bytes, size_t count)
{
	char *text = arena_alloc(arena, 2 * count + 1);

	for (size_t i = 0; i < count; i++)
		snprintf(text + 2 * i, 3, "%02x", ((const unsigned char *)bytes)[i]);
	return text;
}

const char *elf_build_id(struct arena *arena, Elf *elf)
{
	const void *bytes;
	ssize_t count = elf ? dwelf_elf_gnu_build_id(elf, &bytes) : 0;

	return count > 0 ? hex_of(arena, bytes, count) : "";
}

text_list debug_folders(struct arena *arena)
{
	char *rest = arena_strdup(arena, getenv("SPILE_DEBUG_PATH") ?: "/usr/lib/debug");
	text_list folders = { 0 };

	for (char *folder; (folder = strsep(&rest, ":"));)
		if (*folder)
			vec_push(arena, &folders, folder);
	if (sysroot())
		vec_push(arena, &folders, arena_printf(arena, "%s/usr/lib/debug", sysroot()));
	return folders;
}

text_list debug_file_paths(struct arena *arena, const char *path, const char *build_id,
			   const char *link)
{
	text_list folders = debug_folders(arena), paths = { 0 };
	int process = 0, root = 0;

	sscanf(path ?: "", "/proc/%*[0-9]%n/root%n", &process, &root);
	if (process)
		vec_push(arena, &folders,
			 arena_printf(arena, "%.*s/root/usr/lib/debug", process, path));
	vec_each(folder, &folders)
		if (strlen(build_id) > 2)
			vec_push(arena, &paths,
				 arena_printf(arena, "%s/.build-id/%.2s/%s.debug", folder, build_id,
					      build_id + 2));
	if (!link)
		return paths;
	const char *home = dirname(arena_strdup(arena, path));

	vec_push(arena, &paths, arena_printf(arena, "%s/%s", home, link));
	vec_push(arena, &paths, arena_printf(arena, "%s/.debug/%s", home, link));
	vec_each(folder, &folders)
		vec_push(arena, &paths, arena_printf(arena, "%s%s/%s", folder, home + root, link));
	return paths;
}

static bool is_built_as(Elf *elf, const char *build_id, uint32_t checksum)
{
	struct arena arena = { 0 };
	size_t size = 0;
	const char *bytes = *build_id ? NULL : elf_rawfile(elf, &size);
	bool matches = *build_id ? same_text(elf_build_id(&arena, elf), build_id)
				 : bytes && crc32_z(0, (const Bytef *)bytes, size) == checksum;

	arena_free(&arena);
	return matches;
}

int debug_file_open(const char *path, const char *build_id, uint32_t checksum)
{
	int file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);

	elf_version(EV_CURRENT);
	Elf *elf = file < 0 ? NULL : elf_begin(file, ELF_C_READ_MMAP, NULL);
	bool matches = elf_kind(elf) == ELF_K_ELF && is_built_as(elf, build_id, checksum);

	elf_end(elf);
	if (!matches)
		close_indirect(&file);
	return matches ? file : -1;
}

/* libdw's own search may ask a server, which would hold up the run. */
static int open_debug_file(const struct elf_program *program, char **found)
{
	struct arena arena = { 0 };
	Dwarf_Addr bias;
	Elf *elf = dwfl_module_getelf(program->module, &bias);
	const char *id = elf_build_id(&arena, elf);
	GElf_Word checksum = 0;
	const char *link = dwelf_elf_gnu_debuglink(elf, &checksum);
	text_list paths = { 0 };
	int file = -1;

	if (program->debug_path)
		vec_push(&arena, &paths, program->debug_path);
	else
		paths = debug_file_paths(&arena, program->path, id, link);
	for (uint32_t i = 0; i < paths.count && file < 0; i++)
		if ((file = debug_file_open(paths.items[i], id, checksum)) >= 0)
			*found = xstrdup(paths.items[i]);
	arena_free(&arena);
	return file;
}

static int find_debug_file(Dwfl_Module *module, void **data, const char *name, Dwarf_Addr base,
			   const char *file_name, const char *link, GElf_Word checksum,
			   char **found)
{
	struct elf_program *program = *data;
	int file = open_debug_file(program, found);

	(void)module, (void)name, (void)base, (void)file_name, (void)link, (void)checksum;
	program->has_debug_file = file >= 0;
	return file;
}

bool elf_has_dwarf(Elf *elf)
{
	return elf_section(elf, ".debug_info", NULL) || elf_section(elf, ".zdebug_info", NULL);
}

Elf *elf_program_debug_file(struct elf_program *program)
{
	AUTO_FREE char *path = NULL;
	Dwarf_Addr bias;
	Elf *own = dwfl_module_getelf(program->module, &bias);

	if (elf_has_dwarf(own))
		return own;
	if (program->debug_file < 0 && (program->debug_file = open_debug_file(program, &path)) >= 0)
		program->debug_elf = elf_begin(program->debug_file, ELF_C_READ_MMAP_PRIVATE, NULL);
	return program->debug_elf;
}

Elf *elf_program_open(struct elf_program *program, int file)
{
	static const Dwfl_Callbacks callbacks = { .find_debuginfo = find_debug_file,
						  .section_address = dwfl_offline_section_address };
	int copy = fcntl(file, F_DUPFD_CLOEXEC, 0);
	Dwarf_Addr bias;
	void **data;

	program->debug_file = -1;
	program->dwfl = dwfl_begin(&callbacks);
	if (program->dwfl && copy >= 0)
		program->module = dwfl_report_elf(program->dwfl, "", program->path, copy, 0, true);
	if (!program->module) {
		close_indirect(&copy);
		return NULL;
	}
	dwfl_report_end(program->dwfl, NULL, NULL);
	dwfl_module_info(program->module, &data, NULL, NULL, NULL, NULL, NULL, NULL);
	*data = program;
	return dwfl_module_getelf(program->module, &bias);
}

void elf_program_close(struct elf_program *program)
{
	dwfl_end(program->dwfl);
	elf_end(program->debug_elf);
	if (program->module)
		close_indirect(&program->debug_file);
}
