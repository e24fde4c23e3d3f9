/* Finds the file that holds an object's DWARF, checks that it belongs, and starts libdw on it. */
#include "common/files/files.h"
#include "config.h"
#include "translator/debuginfo/dwarf_reader.h"

#include <dlfcn.h>
#include <libgen.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>
#include <zlib.h>

#define IN_SHARED_FILE (UINT64_C(1) << 63)
#define IN_TYPES_SECTION (UINT64_C(1) << 62)

/* In a .dwo file.  The upper half then has the offset of the skeleton unit that names it. */
#define IN_SPLIT_FILE (UINT64_C(1) << 61)

text_list vmlinux_paths(struct dbg *dbg, bool with_debug)
{
	const struct kernel *kernel = dbg->kernel;
	struct arena *arena = dbg->arena;
	text_list paths = { 0 }, folders = with_debug ? debug_folders(arena) : paths;

	vec_push(arena, &paths, arena_printf(arena, "%s/vmlinux", kernel->build_folder));
	vec_push(arena, &paths, kernel_file(arena, "/boot/vmlinux-%s", kernel->release));
	vec_each(folder, &folders) {
		vec_push(arena, &paths,
			 arena_printf(arena, "%s/boot/vmlinux-%s", folder, kernel->release));
		vec_push(arena, &paths,
			 arena_printf(arena, "%s/lib/modules/%s/vmlinux", folder, kernel->release));
	}
	return paths;
}

struct hunt {
	struct object *o;
	const char *build_id;
	bool has_checksum, is_shared;
	uint32_t checksum;
	text_list paths, faults;
};

static void add_path(struct hunt *h, const char *path)
{
	/* The links of /proc lead into other mount namespaces, and must stay as they are. */
	AUTO_FREE char *real = !starts_with(path, "/proc/") ? realpath(path, NULL)
			       : access(path, F_OK) == 0    ? xstrdup(path)
							    : NULL;

	if (real && !same_text(real, h->o->handle.path) && !text_list_has(&h->paths, real))
		vec_push(h->o->arena, &h->paths, arena_strdup(h->o->arena, real));
}

static void add_debug_paths(struct hunt *h, const char *link)
{
	text_list paths = debug_file_paths(h->o->arena, h->o->handle.path, h->build_id, link);

	vec_each(path, &paths)
		add_path(h, path);
}

/* The name that the object gives its debug file, or NULL. */
static const char *read_debuglink(struct hunt *h)
{
	size_t size;
	const char *name = elf_file_contents(h->o->file, ".gnu_debuglink", &size);

	if (!name || strnlen(name, size) + sizeof(h->checksum) >= size)
		return NULL;
	h->has_checksum = true;
	memcpy(&h->checksum, name + size - sizeof(h->checksum), sizeof(h->checksum));
	return name;
}

static void add_module_paths(struct hunt *h)
{
	const char *path = h->o->handle.path, *ending = strstr(strrchr(path, '/'), ".ko");
	text_list folders = debug_folders(h->o->arena);

	vec_each(folder, &folders) {
		const char *twin =
			arena_printf(h->o->arena, "%s%.*s.ko", folder, (int)(ending - path), path);

		add_path(h, twin);
		add_path(h, arena_printf(h->o->arena, "%s.debug", twin));
	}
}

static const char *why_not_its_own(const struct hunt *h, const struct elf_file *file)
{
	const char *id = elf_file_build_id(h->o->arena, file);
	GElf_Phdr first;

	if (*h->build_id && !same_text(id, h->build_id))
		return arena_printf(h->o->arena,
				    "is from another build (its build id is %s, not %s)",
				    *id ? id : "missing", h->build_id);
	if (!*h->build_id && h->has_checksum &&
	    crc32_z(0, (const Bytef *)file->data, file->size) != h->checksum)
		return "is from another build (its checksum differs)";
	if (h->o->handle.kind == DBG_KERNEL && gelf_getphdr(file->elf, 0, &first) &&
	    first.p_vaddr != h->o->facts->text_address)
		return "was linked at another address than the kernel's configuration gives";
	return NULL;
}

static struct elf_file *try_path(struct hunt *h, const char *path)
{
	const char *why = NULL;
	struct elf_file *file = elf_file_open(h->o->dbg, path, &why);

	if (file && !elf_has_dwarf(file->elf) && !h->is_shared) {
		elf_file_close(file);
		return NULL;
	}
	if (file && !(why = why_not_its_own(h, file)))
		return file;
	if (file)
		elf_file_close(file);
	why = arena_printf(h->o->arena, "%s %s", path, why);
	vec_push(h->o->arena, &h->faults, why);
	if (!table_get(&h->o->dbg->refused, path))
		caution("%s, and is not used", why);
	table_put(h->o->arena, &h->o->dbg->refused, path, h->o);
	return NULL;
}

/* The client is loaded only now, as it brings an HTTP library that would slow every start. */
static const char *ask_debuginfod(struct hunt *h)
{
	void *library = ONE_FILE ? NULL : dlopen("libdebuginfod.so.1", RTLD_LAZY);
	void *(*begin)(void) = library ? dlsym(library, "debuginfod_begin") : NULL;
	void *client = begin ? begin() : NULL;
	AUTO_FREE char *path = NULL;

	if (!client) {
		vec_push(
			h->o->arena, &h->faults,
			ONE_FILE
				? "the single file has no debuginfod client, so DEBUGINFOD_URLS is "
				  "of no use; install spile, or fetch the file with debuginfod-find"
				: "DEBUGINFOD_URLS is of no use without libdebuginfod1");
		return NULL;
	}
	int (*find)(void *, const char *, int, char **) =
		dlsym(library, "debuginfod_find_debuginfo");
	void (*end)(void *) = dlsym(library, "debuginfod_end");
	int fd = find(client, h->build_id, 0, &path);

	end(client);
	if (fd < 0) {
		vec_push(h->o->arena, &h->faults,
			 arena_printf(h->o->arena, "debuginfod did not supply it (%s)",
				      strerror(-fd)));
		return NULL;
	}
	close(fd);
	return arena_strdup(h->o->arena, path);
}

static struct elf_file *hunt_down(struct hunt *h, bool may_download)
{
	const char *servers = getenv("DEBUGINFOD_URLS"), *downloaded;

	vec_each(path, &h->paths) {
		struct elf_file *file = try_path(h, path);

		if (file)
			return file;
	}
	downloaded = may_download && *h->build_id && servers && *servers ? ask_debuginfod(h) : NULL;
	return downloaded ? try_path(h, downloaded) : NULL;
}

/* False if the DWARF refers to a file that dwz made, and that is missing. */
static bool find_shared_file(struct hunt *owner, struct dwarf *dwarf)
{
	struct arena *arena = owner->o->arena;
	size_t size;
	const char *name = elf_file_contents(dwarf->file, ".gnu_debugaltlink", &size);
	size_t length = name ? strnlen(name, size) + 1 : 0;

	if (!name || length >= size)
		return true;
	struct hunt h = { .o = owner->o,
			  .build_id = hex_of(arena, name + length, size - length),
			  .is_shared = true,
			  .faults = owner->faults };

	add_path(&h, name[0] == '/'
			     ? name
			     : arena_printf(arena, "%s/%s",
					    dirname(arena_strdup(arena, dwarf->file->path)), name));
	add_debug_paths(&h, NULL);
	dwarf->shared_file = hunt_down(&h, true);
	owner->faults = h.faults;
	if (!dwarf->shared_file)
		vec_push(arena, &owner->faults,
			 arena_printf(arena, "%s needs %s, which is missing", dwarf->file->path,
				      name));
	return dwarf->shared_file != NULL;
}

static const char *remedy(struct object *o)
{
	const char *release = o->dbg->kernel->release;

	if (o->handle.kind == DBG_USER)
		return "compile it with -g, or install its -dbgsym or -debuginfo package";
	if (o->handle.kind == DBG_MODULE &&
	    !starts_with(o->handle.path, o->dbg->kernel->modules_folder))
		return "build it with -g, and do not strip it";
	return arena_printf(
		o->arena,
		"install linux-image-%s-dbg (on Ubuntu -dbgsym, on Fedora kernel-debuginfo)",
		release);
}

static struct elf_file *find_dwarf_file(struct hunt *h, bool needed)
{
	struct object *o = h->o;
	struct elf_file *file;

	if (o->handle.kind == DBG_KERNEL) {
		text_list paths = vmlinux_paths(o->dbg, true);

		vec_each(path, &paths)
			add_path(h, path);
	} else if (o->handle.kind == DBG_MODULE && !o->is_headers) {
		/* Looking inside the module itself would mean unpacking it. */
		add_module_paths(h);
		file = hunt_down(h, false);
		if (file)
			return file;
		h->paths.count = 0;
	}
	if (object_file(o) && elf_has_dwarf(o->file->elf))
		return o->file;
	add_debug_paths(h, o->file ? read_debuglink(h) : NULL);
	return hunt_down(h, needed);
}

bool dwarf_attach(struct object *o, bool needed)
{
	if (o->dwarf || (o->no_dwarf && (!needed || o->asked_debuginfod)))
		return o->dwarf != NULL;
	struct hunt h = { .o = o, .build_id = dbg_build_id(&o->handle) };
	struct dwarf dwarf = { .file = o->failure ? NULL : find_dwarf_file(&h, needed) };

	o->asked_debuginfod = needed;
	if (dwarf.file && find_shared_file(&h, &dwarf)) {
		o->dwarf = arena_copy(o->arena, &dwarf, sizeof(dwarf));
		return true;
	}
	if (!h.faults.count)
		vec_push(o->arena, &h.faults,
			 arena_printf(o->arena, "there is no DWARF for %s", object_title(o)));
	o->no_dwarf = o->failure
			      ?: arena_printf(o->arena, "%s; %s",
					      text_list_join(o->arena, &h.faults, "; "), remedy(o));
	return false;
}

struct elf_file *dwarf_file(struct object *o)
{
	return o->dwarf->file;
}

/* Stripping may have dropped sections, and the symbols have their addresses from what is left. */
static void lay_out_like(struct elf_file *file, const struct elf_file *model)
{
	for (size_t i = 1; i < file->section_count; i++) {
		GElf_Shdr own, other;

		if (!gelf_getshdr(elf_getscn(file->elf, i), &own) || !(own.sh_flags & SHF_ALLOC))
			continue;
		file->addresses[i] = 0;
		for (size_t k = 1; k < model->section_count && !file->addresses[i]; k++)
			if (gelf_getshdr(elf_getscn(model->elf, k), &other) &&
			    other.sh_size == own.sh_size &&
			    same_text(elf_file_section_name(file, &own),
				      elf_file_section_name(model, &other)))
				file->addresses[i] = model->addresses[k];
	}
}

static void end_dwarf(void *data)
{
	struct dwarf *dwarf = data;

	dwarf_cfi_end(dwarf->unwind_tables);
	dwarf_end(dwarf->handle);
	dwarf_end(dwarf->shared);
	descriptors_close(&dwarf->split_files);
}

Dwarf *dwarf_reader(struct object *o)
{
	struct dwarf *dwarf = o->dwarf;

	if (!dwarf || dwarf->is_begun)
		return dwarf ? dwarf->handle : NULL;
	dwarf->is_begun = true;
	if (dwarf->file->header.e_type == ET_REL && object_file(o) && o->file != dwarf->file)
		lay_out_like(dwarf->file, o->file);
	elf_unpack_zstd(o->arena, dwarf->file->elf);
	elf_file_relocate(dwarf->file, ".debug_*");
	dwarf->handle =
		dwarf_begin_any(o->arena, dwarf->file->elf, o->handle.path, &dwarf->split_files);
	if (!dwarf->handle) {
		caution("the DWARF in %s cannot be read, and is not used: %s", dwarf->file->path,
			dwarf_errmsg(-1));
		return NULL;
	}
	if (dwarf->shared_file)
		dwarf->shared = dwarf_begin_any(o->arena, dwarf->shared_file->elf,
						dwarf->shared_file->path, &dwarf->split_files);
	if (dwarf->shared)
		dwarf_setalt(dwarf->handle, dwarf->shared);
	if (o->handle.kind == DBG_USER)
		dwarf->unwind_tables = dwarf_getcfi_elf(o->file->elf);
	dbg_on_close(o->dbg, end_dwarf, dwarf);
	return dwarf->handle;
}

static Dwarf_Off skeleton_of(struct dwarf *dwarf, uint64_t unit_id)
{
	Dwarf_Die die;

	for (Dwarf_CU *unit = NULL;
	     dwarf->split_id != unit_id &&
	     dwarf_get_units(dwarf->handle, unit, &unit, NULL, NULL, &die, NULL) == 0;) {
		dwarf_cu_info(unit, NULL, NULL, NULL, NULL, &dwarf->split_id, NULL, NULL);
		dwarf->skeleton = dwarf_dieoffset(&die);
	}
	return dwarf->skeleton;
}

uint64_t die_id(struct object *o, Dwarf_Die *die)
{
	Dwarf_Half version = 0;
	uint8_t unit_type = 0;
	uint64_t unit_id = 0;

	dwarf_cu_info(die->cu, &version, &unit_type, NULL, NULL, &unit_id, NULL, NULL);
	if (unit_type == DW_UT_split_compile)
		return IN_SPLIT_FILE | skeleton_of(o->dwarf, unit_id) << 32 | dwarf_dieoffset(die);
	return dwarf_dieoffset(die) |
	       (dwarf_cu_getdwarf(die->cu) == o->dwarf->shared ? IN_SHARED_FILE : 0) |
	       (version < 5 && unit_type == DW_UT_type ? IN_TYPES_SECTION : 0);
}

void release_pages(const struct dwarf *dwarf)
{
	static const char *const names[] = { ".debug_info", ".debug_line", ".debug_abbrev" };
	size_t page = sysconf(_SC_PAGESIZE);
	GElf_Shdr header;

	if (!dwarf->file->is_mapped || dwarf->file->header.e_type == ET_REL)
		return;
	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		Elf_Data *data =
			elf_getdata(elf_file_section(dwarf->file, names[i], &header), NULL);
		char *start = data ? data->d_buf : NULL;

		/* A section that was compressed is no longer in the file. */
		if (start && start == dwarf->file->data + header.sh_offset &&
		    data->d_size > 2 * page)
			madvise(start + (-(uintptr_t)start & (page - 1)), data->d_size - 2 * page,
				MADV_DONTNEED);
	}
}

/* To reach a DIE, libdw reads the header of every unit before it, and the kernel maps the pages
 * around each.  For vmlinux that is most of the file, so go in steps and let go of what is passed.
 */
static void approach(struct dwarf *dwarf, Dwarf_Off offset)
{
	const Dwarf_Off step = 4 << 20;
	Dwarf_Die die;

	while (dwarf->units_known + step <= offset && dwarf->units_known < dwarf->file->size) {
		dwarf->units_known += step;
		dwarf_offdie(dwarf->handle, dwarf->units_known, &die);
		release_pages(dwarf);
	}
}

static bool die_of_split_id(Dwarf *handle, uint64_t id, Dwarf_Die *out)
{
	Dwarf_Die skeleton, unit = { 0 };

	return dwarf_offdie(handle, (id & ~IN_SPLIT_FILE) >> 32, &skeleton) &&
	       dwarf_cu_info(skeleton.cu, NULL, NULL, NULL, &unit, NULL, NULL, NULL) == 0 &&
	       unit.cu && dwarf_offdie(dwarf_cu_getdwarf(unit.cu), (uint32_t)id, out);
}

bool die_of_id(struct object *o, uint64_t id, Dwarf_Die *out)
{
	Dwarf_Off offset = id & ~(IN_SHARED_FILE | IN_TYPES_SECTION);

	if (!id || !dwarf_reader(o))
		return false;
	if (id & IN_SPLIT_FILE)
		return die_of_split_id(o->dwarf->handle, id, out);
	Dwarf *handle = id & IN_SHARED_FILE ? o->dwarf->shared : o->dwarf->handle;

	if (id == offset)
		approach(o->dwarf, offset);
	return id & IN_TYPES_SECTION ? dwarf_offdie_types(handle, offset, out)
				     : dwarf_offdie(handle, offset, out);
}
