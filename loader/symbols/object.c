#include "loader/symbols/object.h"

#include "common/elf/elf_symbols.h"
#include "common/system/procfs.h"
#include "stp_protocol.h"

#include <fcntl.h>
#include <linux/openat2.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/utsname.h>
#include <unistd.h>

struct object *object_open(int file, const char *path)
{
	struct object *object = xcalloc(1, sizeof(*object));

	object->path = arena_strdup(&object->arena, path);
	object->build_id = "";
	object->file = file;
	object->own_debug_file = -1;
	object->was_read = fstat(file, &object->status) != 0;
	return object;
}

void object_close(struct object *object)
{
	if (!object)
		return;
	dwarf_end(object->dwarf);
	descriptors_close(&object->split_files);
	elf_program_close(&object->program);
	close_indirect(&object->file);
	close_indirect(&object->own_debug_file);
	free(object->symbols);
	arena_free(&object->arena);
	free(object);
}

static void read_headers(struct object *object)
{
	GElf_Phdr segment;

	object->program.path = object->path;
	object->elf = elf_program_open(&object->program, object->file);
	object->build_id = elf_build_id(&object->arena, object->elf);
	object->go = go_table_of(object->elf);
	elf_unpack_zstd(&object->arena, object->elf);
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

void object_seek_debug_file(struct object *object, pid_t pid)
{
	const struct open_how how = { .flags = O_PATH | O_CLOEXEC, .resolve = RESOLVE_IN_ROOT };

	if (object->sought_own_debug_file)
		return;
	object->sought_own_debug_file = true;
	if (!object_read(object) || strlen(object->build_id) <= 2 || pid <= 0)
		return;
	AUTO_CLOSE int root =
		open(procfs_path(&object->arena, procfs_id(pid), "root"), (int)how.flags);
	const char *path = arena_printf(&object->arena, "/usr/lib/debug/.build-id/%.2s/%s.debug",
					object->build_id, object->build_id + 2);
	AUTO_CLOSE int found = (int)syscall(SYS_openat2, root, path, &how, sizeof(how));
	struct stat theirs, ours;

	/* This machine's own are found as SPILE_DEBUG_PATH says. */
	if (fstat(found, &theirs) != 0 || !S_ISREG(theirs.st_mode) ||
	    (stat(path, &ours) == 0 && ours.st_dev == theirs.st_dev &&
	     ours.st_ino == theirs.st_ino))
		return;
	object->own_debug_file = debug_file_open(
		arena_printf(&object->arena, "/proc/self/fd/%d", found), object->build_id, 0);
	if (object->own_debug_file >= 0)
		object->program.debug_path =
			arena_printf(&object->arena, "/proc/self/fd/%d", object->own_debug_file);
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

uint32_t object_layout_table(struct object *object, struct buffer *out)
{
	if (!object_read(object))
		return 0;
	vec_each(segment, &object->segments) {
		const GElf_Phdr *first = object->segments.items;
		struct stp_text_row row = { segment.p_offset,
					    segment.p_vaddr - (first->p_vaddr - first->p_offset),
					    0 };

		buffer_add(out, &row, sizeof(row));
	}
	buffer_add_text(out, object->build_id);
	return object->segments.count;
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
	vec_each(path, &paths) {
		int file = debug_file_open(path, build_id, 0);

		if (file >= 0)
			return object_open(file, path);
	}
	return NULL;
}

static void note_anchor(const struct elf_symbol *symbol, void *address)
{
	if (same_text(symbol->name, STP_ANCHOR))
		*(uint64_t *)address = symbol->entry.st_value;
}

struct object *object_of_kernel(const char *build_id, uint64_t anchor, uint64_t *base)
{
	struct arena arena = { 0 };
	struct object *kernel = open_kernel(&arena, build_id);
	uint64_t address = 0;

	arena_free(&arena);
	if (kernel && object_read(kernel) && kernel->segments.count)
		elf_program_symbols(&kernel->program, note_anchor, &address);
	if (!address) {
		object_close(kernel);
		return NULL;
	}
	GElf_Phdr *code = &kernel->segments.items[0];

	kernel->segments.count = 1;
	code->p_offset = 0;
	code->p_filesz = code->p_memsz = INT32_MAX;
	*base = anchor - (address - code->p_vaddr);
	return kernel;
}
