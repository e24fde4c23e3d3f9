#include "loader/symbols/object.h"

#include "stp_protocol.h"

#include <elfutils/libdwelf.h>
#include <fcntl.h>
#include <libgen.h>
#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>
#include <unistd.h>

struct object *object_open(int file, const char *path)
{
	struct object *object = xcalloc(1, sizeof(*object));

	object->path = arena_strdup(&object->arena, path);
	object->build_id = "";
	object->file = file;
	object->was_read = fstat(file, &object->status) != 0;
	return object;
}

void object_close(struct object *object)
{
	if (!object)
		return;
	dwfl_end(object->dwfl);
	close_indirect(&object->file);
	free(object->symbols);
	arena_free(&object->arena);
	free(object);
}

static const char *build_id_of(struct arena *arena, Elf *elf)
{
	AUTO_BUFFER struct buffer hex = { 0 };
	const void *bytes;
	ssize_t count = elf ? dwelf_elf_gnu_build_id(elf, &bytes) : 0;

	for (ssize_t i = 0; i < count; i++)
		buffer_printf(&hex, "%02x", ((const unsigned char *)bytes)[i]);
	return arena_strdup(arena, buffer_text(&hex));
}

static text_list debug_folders(struct arena *arena)
{
	char *rest = arena_strdup(arena, getenv("SPILE_DEBUG_PATH") ?: "/usr/lib/debug");
	text_list folders = { 0 };

	for (const char *folder; (folder = strsep(&rest, ":"));)
		if (*folder)
			vec_push(arena, &folders, folder);
	return folders;
}

/* A debug file of another build would give wrong names. */
static int open_if_built_as(struct arena *arena, const char *path, const char *build_id)
{
	int file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	Elf *elf = file < 0 ? NULL : elf_begin(file, ELF_C_READ, NULL);
	bool matches = elf_kind(elf) == ELF_K_ELF && same_text(build_id_of(arena, elf), build_id);

	elf_end(elf);
	if (!matches)
		close_indirect(&file);
	return matches ? file : -1;
}

/* libdw's own search may ask a server, which would hold up the run. */
static int find_debug_file(Dwfl_Module *module, void **data, const char *name, Dwarf_Addr base,
			   const char *file_name, const char *link, GElf_Word checksum,
			   char **found)
{
	struct object *object = *data;
	struct arena *arena = &object->arena;
	const char *id = object->build_id, *home = dirname(arena_strdup(arena, object->path));
	text_list folders = debug_folders(arena), paths = { 0 };

	(void)module, (void)name, (void)base, (void)file_name;
	/* Any other call is for a file of shared DWARF, which libdw finds by itself. */
	if (object->sought_debug_file || (link && !checksum))
		return -1;
	object->sought_debug_file = true;
	vec_each(folder, &folders) {
		if (strlen(id) > 2)
			vec_push(arena, &paths,
				 arena_printf(arena, "%s/.build-id/%.2s/%s.debug", folder, id,
					      id + 2));
		if (link)
			vec_push(arena, &paths, arena_printf(arena, "%s%s/%s", folder, home, link));
	}
	if (link) {
		vec_push(arena, &paths, arena_printf(arena, "%s/.debug/%s", home, link));
		vec_push(arena, &paths, arena_printf(arena, "%s/%s", home, link));
	}
	vec_each(path, &paths) {
		int file = open_if_built_as(arena, path, id);

		if (file >= 0) {
			*found = xstrdup(path);
			return file;
		}
	}
	return -1;
}

static void read_headers(struct object *object)
{
	static const Dwfl_Callbacks callbacks = { .find_debuginfo = find_debug_file,
						  .section_address = dwfl_offline_section_address };
	int file = fcntl(object->file, F_DUPFD_CLOEXEC, 0);
	GElf_Phdr segment;
	Dwarf_Addr bias;
	void **data;

	object->dwfl = dwfl_begin(&callbacks);
	if (object->dwfl && file >= 0)
		object->module = dwfl_report_elf(object->dwfl, "", object->path, file, 0, true);
	if (!object->module) {
		close_indirect(&file);
		return;
	}
	dwfl_report_end(object->dwfl, NULL, NULL);
	dwfl_module_info(object->module, &data, NULL, NULL, NULL, NULL, NULL, NULL);
	*data = object;
	object->elf = dwfl_module_getelf(object->module, &bias);
	object->build_id = build_id_of(&object->arena, object->elf);
	for (int i = 0; gelf_getphdr(object->elf, i, &segment); i++)
		if (segment.p_type == PT_LOAD)
			vec_push(&object->arena, &object->segments, segment);
}

bool object_read(struct object *object)
{
	struct stat now;

	/* libelf maps the file, so one that was rewritten would give other bytes, or a SIGBUS. */
	if (fstat(object->file, &now) != 0 || now.st_size != object->status.st_size ||
	    memcmp(&now.st_mtim, &object->status.st_mtim, sizeof(now.st_mtim)) != 0)
		return false;
	if (!object->was_read)
		read_headers(object);
	object->was_read = true;
	return object->elf;
}

bool object_offset(const struct object *object, uint64_t address, uint32_t *offset)
{
	vec_each(segment, &object->segments) {
		uint64_t found = address - segment.p_vaddr + segment.p_offset;

		if (address - segment.p_vaddr < segment.p_memsz && found <= UINT32_MAX) {
			*offset = found;
			return true;
		}
	}
	return false;
}

bool object_address(const struct object *object, uint64_t offset, uint64_t *address)
{
	vec_each(segment, &object->segments) {
		if (offset - segment.p_offset < segment.p_filesz) {
			*address = offset - segment.p_offset + segment.p_vaddr;
			return true;
		}
	}
	return false;
}

Elf_Scn *object_section(const struct object *object, const char *name, GElf_Shdr *header)
{
	size_t names;

	if (elf_getshdrstrndx(object->elf, &names) != 0)
		return NULL;
	for (Elf_Scn *section = NULL; (section = elf_nextscn(object->elf, section));)
		if (gelf_getshdr(section, header) && header->sh_type != SHT_NOBITS &&
		    same_text(elf_strptr(object->elf, names, header->sh_name), name))
			return section;
	return NULL;
}

static struct object *open_kernel(struct arena *arena, const char *build_id)
{
	text_list folders = debug_folders(arena), paths = { 0 };
	struct utsname system;

	if (uname(&system) != 0)
		return NULL;
	vec_each(folder, &folders) {
		vec_push(arena, &paths,
			 arena_printf(arena, "%s/boot/vmlinux-%s", folder, system.release));
		vec_push(arena, &paths,
			 arena_printf(arena, "%s/lib/modules/%s/vmlinux", folder, system.release));
	}
	vec_push(arena, &paths,
		 arena_printf(arena, "/lib/modules/%s/build/vmlinux", system.release));
	elf_version(EV_CURRENT);
	vec_each(path, &paths) {
		int file = open_if_built_as(arena, path, build_id);

		if (file >= 0)
			return object_open(file, path);
	}
	return NULL;
}

struct object *object_of_kernel(const char *build_id, uint64_t anchor, uint64_t *base)
{
	struct arena arena = { 0 };
	struct object *kernel = open_kernel(&arena, build_id);
	bool is_read = kernel && object_read(kernel) && kernel->segments.count;

	arena_free(&arena);
	for (int i = is_read ? dwfl_module_getsymtab(kernel->module) : 0; i-- > 0;) {
		GElf_Phdr *code = &kernel->segments.items[0];
		GElf_Addr address;
		GElf_Sym symbol;

		if (!same_text(dwfl_module_getsym_info(kernel->module, i, &symbol, &address, NULL,
						       NULL, NULL),
			       STP_ANCHOR))
			continue;
		kernel->segments.count = 1;
		code->p_offset = 0;
		code->p_filesz = code->p_memsz = INT32_MAX;
		*base = anchor - (address - code->p_vaddr);
		return kernel;
	}
	object_close(kernel);
	return NULL;
}
