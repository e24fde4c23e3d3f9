/* The handle, and the objects that it knows. */
#include "common/files/files.h"
#include "common/locate/locate.h"
#include "translator/debuginfo/arch.h"
#include "translator/debuginfo/btf.h"
#include "translator/debuginfo/dwarf.h"
#include "translator/debuginfo/variables.h"
#include "translator/support/diag.h"

#include <stdlib.h>
#include <string.h>

struct dbg *dbg_open(struct arena *arena, struct kernel *kernel)
{
	struct dbg *dbg = arena_new(arena, struct dbg);

	dbg->arena = arena;
	dbg->kernel = kernel;
	dbg->cpu = kernel_cpu(kernel);
	dbg->arch = arch_of(dbg->cpu);
	dbg->kernel_object = object_new(dbg, DBG_KERNEL, "kernel", NULL);
	return dbg;
}

void dbg_on_close(struct dbg *dbg, void (*release)(void *thing), void *thing)
{
	vec_push(dbg->arena, &dbg->cleanups, ((struct cleanup){ release, thing }));
}

void dbg_close(struct dbg *dbg)
{
	while (dbg && dbg->cleanups.count) {
		struct cleanup cleanup = dbg->cleanups.items[--dbg->cleanups.count];

		cleanup.release(cleanup.thing);
	}
}

struct object *object_new(struct dbg *dbg, enum dbg_object_kind kind, const char *name,
			  const char *path)
{
	struct object *o = arena_new(dbg->arena, struct object);

	o->handle = (struct dbg_object){ .kind = kind, .name = name, .path = path };
	o->dbg = dbg;
	o->arena = dbg->arena;
	if (path)
		table_put(dbg->arena, &dbg->objects, path, o);
	return o;
}

const char *object_title(const struct object *o)
{
	if (o->handle.kind == DBG_KERNEL)
		return "the kernel";
	if (o->handle.kind == DBG_MODULE && !o->is_headers)
		return arena_printf(o->arena, "module %s", o->handle.name);
	return o->handle.name;
}

struct elf_file *object_file(struct object *o)
{
	const char *why;

	if (o->file || !o->handle.path || o->failure)
		return o->file;
	const char *path =
		o->handle.kind == DBG_USER ? locate_copy(o->arena, o->handle.path) : o->handle.path;

	if (path)
		o->file = elf_file_open(o->dbg, path, &why);
	else
		why = arena_printf(o->arena, "cannot be copied from the host: %m");
	if (o->file)
		o->is_32_bit = o->file->header.e_ident[EI_CLASS] == ELFCLASS32;
	else
		o->failure = arena_printf(o->arena, "%s %s", o->handle.path, why);
	return o->file;
}

static const char *load(struct object *o)
{
	const char *failure = o->handle.kind == DBG_KERNEL		    ? load_kernel(o)
			      : o->handle.kind == DBG_USER || o->is_headers ? load_user_object(o)
									    : load_module(o);

	if (failure)
		return failure;
	o->facts = o->pack.parts[OBJECT_FACTS].data;
	o->btf = btf_open(o, o->facts->btf_is_split ? o->dbg->kernel_object->btf : NULL);
	return NULL;
}

bool object_load(struct object *o, const char **why)
{
	if (!o->loaded) {
		o->loaded = true;
		o->failure = load(o);
	}
	if (o->failure && why)
		*why = o->failure;
	return !o->failure;
}

struct dbg_object *dbg_kernel(struct dbg *dbg, const char **why)
{
	return object_load(dbg->kernel_object, why) ? &dbg->kernel_object->handle : NULL;
}

const char *dbg_build_id(struct dbg_object *object)
{
	struct object *o = object_of(object);

	if (object->kind == DBG_USER || o->is_headers)
		return object_file(o) ? elf_file_build_id(o->arena, o->file) : "";
	return object_load(o, NULL) ? pack_string(&o->pack, o->facts->build_id) : "";
}

const char *dbg_why_no_dwarf(struct dbg_object *object)
{
	struct object *o = object_of(object);

	if (!object_load(o, NULL))
		return o->failure;
	return dwarf_attach(o, false) ? NULL : o->no_dwarf;
}

struct Elf *dbg_elf(struct dbg_object *object)
{
	struct elf_file *file = object_file(object_of(object));

	return file ? file->elf : NULL;
}

/* NULL if the file is not a module's. */
static const char *module_name(struct arena *arena, const char *path)
{
	static const char *const endings[] = { ".ko", ".ko.xz", ".ko.zst", ".ko.gz" };
	const char *file = basename(path);

	for (size_t i = 0; i < ARRAY_SIZE(endings); i++) {
		if (!ends_with(file, endings[i]))
			continue;
		char *name = arena_strndup(arena, file, strlen(file) - strlen(endings[i]));

		for (char *dash = name; (dash = strchr(dash, '-'));)
			*dash = '_';
		return name;
	}
	return NULL;
}

/* depmod's list is far quicker than a walk, and has settled which of two namesakes is used. */
static void list_modules(struct dbg *dbg, bool walk)
{
	const char *folder = dbg->kernel->modules_folder;
	AUTO_BUFFER struct buffer text = { 0 };
	text_list paths = { 0 };

	if (walk) {
		static const char *const subfolders[] = { "updates", "extra", "kernel" };

		for (size_t i = 0; i < ARRAY_SIZE(subfolders); i++)
			list_files(dbg->arena,
				   arena_printf(dbg->arena, "%s/%s", folder, subfolders[i]), "",
				   &paths);
	} else if (read_file(arena_printf(dbg->arena, "%s/modules.dep", folder), &text)) {
		for (char *rest = text.data, *line; (line = strsep(&rest, "\n"));)
			vec_push(dbg->arena, &paths,
				 arena_printf(dbg->arena, "%s/%.*s", line[0] == '/' ? "" : folder,
					      (int)strcspn(line, ":"), line));
	}
	vec_each(path, &paths) {
		const char *name = module_name(dbg->arena, path);

		if (name && !table_get(&dbg->module_paths, name))
			table_put(dbg->arena, &dbg->module_paths, name, (void *)path);
	}
}

static struct dbg_object *module_at(struct dbg *dbg, const char *name, const char *path, bool many)
{
	struct object *o = table_get(&dbg->objects, path);

	if (!o) {
		o = object_new(dbg, DBG_MODULE, name, path);
		o->is_one_of_many = true;
	}
	o->is_one_of_many &= many;
	return &o->handle;
}

bool dbg_module_is_built_in(struct dbg *dbg, const char *name)
{
	AUTO_BUFFER struct buffer text = { 0 };

	read_file(arena_printf(dbg->arena, "%s/modules.builtin", dbg->kernel->modules_folder),
		  &text);
	for (char *rest = text.data, *line; (line = strsep(&rest, "\n"));)
		if (same_text(module_name(dbg->arena, line), name))
			return true;
	return false;
}

static const char *why_no_module(struct dbg *dbg, const char *name)
{
	text_list names = { 0 };

	if (dbg_module_is_built_in(dbg, name))
		return arena_printf(
			dbg->arena,
			"'%s' is built into this kernel; use kernel in place of the module", name);
	vec_each(entry, &dbg->module_paths.entries)
		vec_push(dbg->arena, &names, entry.key);
	return arena_printf(dbg->arena,
			    "there is no module '%s' under %s (name any other by its path)%s", name,
			    dbg->kernel->modules_folder, did_you_mean(dbg->arena, name, &names));
}

static dbg_object_list module_by_path(struct dbg *dbg, const char *path, const char **why)
{
	AUTO_FREE char *real = realpath(path, NULL);
	const char *name = module_name(dbg->arena, path);
	dbg_object_list found = { 0 };

	if (!real)
		*why = arena_printf(dbg->arena, "cannot find the module %s: %m", path);
	else if (!name)
		*why = arena_printf(dbg->arena, "%s is not a kernel module: it does not end in .ko",
				    path);
	else
		vec_push(dbg->arena, &found,
			 module_at(dbg, name, arena_strdup(dbg->arena, real), false));
	return found;
}

dbg_object_list dbg_modules(struct dbg *dbg, const char *glob, const char **why)
{
	dbg_object_list found = { 0 };
	text_list names = { 0 };

	if (strchr(glob, '/'))
		return module_by_path(dbg, glob, why);
	if (!strchr(glob, '['))
		glob = module_name(dbg->arena, glob)
			       ?: module_name(dbg->arena, arena_printf(dbg->arena, "%s.ko", glob));
	if (!dbg->module_paths.entries.count)
		list_modules(dbg, false);
	if (!dbg->modules_walked &&
	    !(is_glob(glob) ? dbg->module_paths.entries.count > 0
			    : table_get(&dbg->module_paths, glob) != NULL)) {
		list_modules(dbg, true);
		dbg->modules_walked = true;
	}
	vec_each(entry, &dbg->module_paths.entries)
		if (glob_matches(glob, entry.key))
			vec_push(dbg->arena, &names, entry.key);
	text_list_sort_unique(&names);
	vec_each(name, &names)
		vec_push(dbg->arena, &found,
			 module_at(dbg, name, table_get(&dbg->module_paths, name),
				   names.count > 16));
	if (!found.count)
		*why = why_no_module(dbg, glob);
	return found;
}

/* The list has a line for each symbol that a module exports or, if it is loaded, has at all. */
static const char *module_in_list(struct dbg *dbg, const char *path, const char *before,
				  const char *name, const char *after)
{
	AUTO_BUFFER struct buffer text = { 0 };
	const char *key = arena_printf(dbg->arena, "%s%s%s", before, name, after);
	const char *at = read_file(path, &text) ? strstr(buffer_text(&text), key) : NULL;

	return at ? arena_strndup(dbg->arena, at + strlen(key), strcspn(at + strlen(key), "]\n"))
		  : NULL;
}

/* Opening every module would take too long.  But most name their functions after themselves. */
const char *module_with_function(struct dbg *dbg, const char *name)
{
	const char *found = module_in_list(
		dbg, arena_printf(dbg->arena, "%s/modules.symbols", dbg->kernel->modules_folder),
		"symbol:", name, " ");
	const char *why, *start = name + strspn(name, "_");
	struct dbg_symbol symbol;

	if (!found && dbg->kernel->is_running)
		found = module_in_list(dbg, "/proc/kallsyms", " ", name, "\t[");
	for (const char *end = start;
	     !found && !is_glob(name) && (end = strchr(end + !!*end, '_'));) {
		dbg_object_list modules =
			dbg_modules(dbg, arena_strndup(dbg->arena, start, end - start), &why);

		vec_each(module, &modules)
			if (dbg_find_symbol(module, name, &symbol) && symbol.is_function)
				found = module->name;
	}
	return found;
}

struct dbg_object *dbg_user_object(struct dbg *dbg, const char *path, const char **why)
{
	/* The links of /proc lead into other mount namespaces, and must stay as they are. */
	const char *real =
		starts_with(path, "/proc/") ? path : locate_one(dbg->arena, LOCATE_REAL, path, 0);

	if (!real) {
		*why = arena_printf(dbg->arena, "cannot find %s: %m", path);
		return NULL;
	}
	struct object *o = table_get(&dbg->objects, real);

	if (!o) {
		path = arena_strdup(dbg->arena, real);
		o = object_new(dbg, DBG_USER, path, path);
	}
	if (!object_file(o)) {
		*why = o->failure;
		return NULL;
	}
	if (o->file->header.e_type == ET_EXEC || o->file->header.e_type == ET_DYN)
		return &o->handle;
	*why = arena_printf(dbg->arena, "%s is not a program or a shared library", path);
	return NULL;
}

bool dbg_file_offset(struct dbg_object *object, uint64_t address, uint64_t *offset)
{
	const struct elf_file *file = object_file(object_of(object));
	GElf_Phdr segment;

	for (int i = 0; file && gelf_getphdr(file->elf, i, &segment); i++) {
		if (segment.p_type == PT_LOAD && address - segment.p_vaddr < segment.p_filesz) {
			*offset = address - segment.p_vaddr + segment.p_offset;
			return true;
		}
	}
	return false;
}

struct dbg_mapping dbg_user_mapping(struct dbg_object *object)
{
	const struct elf_file *file = object_file(object_of(object));
	struct dbg_mapping mapping = { .is_fixed = file->header.e_type == ET_EXEC,
				       .file_size = file->size };
	GElf_Phdr segment;

	for (int i = 0, loaded = 0; gelf_getphdr(file->elf, i, &segment); i++) {
		if (segment.p_type != PT_LOAD)
			continue;
		if (!loaded++)
			mapping.first_address = segment.p_vaddr - segment.p_offset;
		mapping.last_segment = segment.p_vaddr;
	}
	return mapping;
}
