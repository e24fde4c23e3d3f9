/* Gathers an object's symbols and BTF into a pack.  Those of the kernel and its modules are cached:
 * the kernel's by build id, so a guest that runs it finds what was read from its image. */
#include "common/files/files.h"
#include "common/system/bpf_rights.h"
#include "translator/debuginfo/btf.h"
#include "translator/debuginfo/dwarf.h"
#include "translator/debuginfo/symbols.h"

#include <stdlib.h>
#include <string.h>

static void finish(struct object *o, struct pack_writer *writer, struct object_facts facts,
		   const char *build_id, const char *name)
{
	facts.build_id = pack_add_string(writer, build_id);
	buffer_add(&writer->parts[OBJECT_FACTS], &facts, sizeof(facts));
	pack_finish(o->dbg, writer, name, &o->pack);
}

static void drop_btf(struct pack_writer *writer, const char *path)
{
	caution("the BTF of %s is damaged or of a newer kind, and is not used", path);
	for (int part = OBJECT_BTF_TYPES; part <= OBJECT_BTF_NAMES; part++)
		buffer_clear(&writer->parts[part]);
}

static struct btf_blob btf_section(const struct elf_file *file, const char *name)
{
	struct btf_blob blob;

	blob.data = elf_file_contents(file, name, &blob.size);
	return blob;
}

static const char *running_build_id(struct dbg *dbg)
{
	AUTO_BUFFER struct buffer notes = { 0 };

	if (dbg->kernel->ask_host)
		return dbg->kernel->host_build_id;
	if (!dbg->kernel->is_running || !read_file("/sys/kernel/notes", &notes))
		return "";
	return build_id_in_notes(dbg->arena, notes.data, notes.length);
}

const char *dbg_kernel_build_id(struct dbg *dbg)
{
	const char *running = running_build_id(dbg);

	return *running ? running : dbg_build_id(&dbg->kernel_object->handle);
}

static const char *kernel_pack_name(struct arena *arena, const char *build_id)
{
	return *build_id ? arena_printf(arena, "kernel-%s", build_id) : NULL;
}

/* What another machine tells is kept apart, and is never used for this one or for a module. */
static const char *told_pack_name(const struct object *o, const char *build_id)
{
	const char *name = kernel_pack_name(o->arena, build_id);

	return name && o->dbg->kernel->ask_host ? arena_printf(o->arena, "remote-%s", name) : name;
}

/* False if they are not a kernel's symbols.  One with no kprobes still has types and tracepoints.
 */
static bool kernel_facts(const struct pack *view, struct object_facts *facts)
{
	const struct symbol *anchor = symbol_named(view, DBG_KERNEL_ANCHOR);
	const struct symbol *text = symbol_named(view, "_text") ?: symbol_named(view, "_stext");

	if (!text)
		return false;
	*facts = (struct object_facts){ .anchor_address = anchor ? anchor->address : 0,
					.text_address = text->address };
	return true;
}

static const char *read_kernel_file(struct object *o, struct elf_file *file, const char *wanted_id,
				    const char *alias)
{
	const char *id = elf_file_build_id(o->arena, file);
	const char *name = kernel_pack_name(o->arena, id);
	struct pack_writer writer = { 0 };
	struct object_facts facts;
	struct pack view;

	if (*wanted_id && !same_text(id, wanted_id))
		return "is from another build than the running kernel";
	if (!symbols_add_table(&writer, file, DBG_KERNEL) && !symbols_add_kallsyms(&writer, file))
		return "has no symbol table that can be read";
	symbols_finish(&writer, DBG_KERNEL, &view);
	if (!kernel_facts(&view, &facts)) {
		pack_discard(&writer);
		return "is not a kernel";
	}
	add_tracepoint_systems(&writer, &view, file);
	struct btf_blob btf = btf_section(file, ".BTF");

	if (btf.data && !btf_write(&writer, btf, NULL))
		drop_btf(&writer, file->path);
	finish(o, &writer, facts, id, name ?: alias);
	if (name)
		pack_link(o->dbg, name, alias);
	return NULL;
}

static void add_running_symbols(struct object *o, struct pack_writer *writer, char *text)
{
	const char *start = strstr(text, " _text\n") ?: strstr(text, " _stext\n");

	while (start && start > text && start[-1] != '\n')
		start--;
	uint64_t loaded_at = start ? strtoull(start, NULL, 16) : 0;
	uint64_t slide = loaded_at - o->dbg->cpu->kernel_link_address(o->dbg->kernel);

	for (char *line; loaded_at && (line = strsep(&text, "\n"));) {
		char *rest;
		uint64_t address = strtoull(line, &rest, 16);

		/* A tab sets off the module that a symbol is in. */
		if (strlen(rest) > 3 && !strchr(rest, '\t'))
			symbols_add_lettered(writer, rest + 3, rest[1],
					     address >= loaded_at ? address - slide : address);
	}
}

static void add_running_systems(struct pack_writer *writer, fact_reader *ask)
{
	AUTO_BUFFER struct buffer text = { 0 };

	ask(FACT_EVENTS, &text);
	for (char *rest = text.data, *name; (name = strsep(&rest, "\n"));) {
		const char *system = strsep(&name, ":");

		if (name)
			add_tracepoint_system(writer, name, system);
	}
}

static const char *read_running_kernel(struct object *o, const char *id, fact_reader *ask)
{
	AUTO_BUFFER struct buffer text = { 0 }, btf = { 0 };
	struct pack_writer writer = { 0 };
	struct object_facts facts;
	struct pack view;

	if (!ask(FACT_SYMBOLS, &text) || !text.length)
		return "/proc/kallsyms cannot be read";
	add_running_symbols(o, &writer, text.data);
	symbols_finish(&writer, DBG_KERNEL, &view);
	if (!kernel_facts(&view, &facts)) {
		pack_discard(&writer);
		return "/proc/kallsyms shows no addresses; run as root or with CAP_SYSLOG, with "
		       "kernel.kptr_restrict "
		       "below 2";
	}
	add_running_systems(&writer, ask);
	if (ask(FACT_TYPES, &btf) &&
	    !btf_write(&writer, (struct btf_blob){ btf.data, btf.length }, NULL))
		drop_btf(&writer, KERNEL_BTF);
	finish(o, &writer, facts, id, told_pack_name(o, id));
	return NULL;
}

/* Files come before the running kernel's own tables: they need no privilege, and they say which
 * system each tracepoint is in. */
const char *load_kernel(struct object *o)
{
	struct dbg *dbg = o->dbg;
	const char *running_id = running_build_id(dbg), *image = kernel_image(dbg->kernel);
	text_list paths = vmlinux_paths(dbg, false), faults = { 0 };

	if (pack_open(dbg, kernel_pack_name(o->arena, running_id), &o->pack) ||
	    (dbg->kernel->ask_host && pack_open(dbg, told_pack_name(o, running_id), &o->pack)))
		return NULL;
	if (image)
		vec_push(o->arena, &paths, image);
	text_list debug_paths = vmlinux_paths(dbg, true);

	vec_each(path, &debug_paths)
		if (!text_list_has(&paths, path))
			vec_push(o->arena, &paths, path);
	vec_each(path, &paths) {
		const char *alias = pack_name_for_file(o->arena, "image", path), *why = NULL;

		if (!alias)
			continue;
		if (!*running_id && pack_open(dbg, alias, &o->pack))
			return NULL;
		struct elf_file *file = elf_file_open(dbg, path, &why);

		if (file) {
			why = read_kernel_file(o, file, running_id, alias);
			elf_file_close(file);
		}
		if (!why)
			return NULL;
		vec_push(o->arena, &faults, arena_printf(o->arena, "%s %s", path, why));
	}
	if (kernel_facts_reader(dbg->kernel)) {
		const char *why =
			read_running_kernel(o, running_id, kernel_facts_reader(dbg->kernel));

		if (!why)
			return NULL;
		vec_push(o->arena, &faults, why);
	}
	if (!faults.count)
		return arena_printf(
			o->arena,
			"kernel %s has no image in /boot or %s to read its symbols from; "
			"install linux-image-%s",
			dbg->kernel->release, dbg->kernel->modules_folder, dbg->kernel->release);
	return arena_printf(o->arena, "cannot read the symbols of kernel %s: %s",
			    dbg->kernel->release, text_list_join(o->arena, &faults, "; "));
}

/* The value of a KEY= in a module's .modinfo, or NULL. */
static const char *module_fact(struct object *o, const char *key)
{
	size_t size;
	const char *info = elf_file_contents(o->file, ".modinfo", &size);

	for (size_t at = 0; at < size;) {
		const char *entry =
			arena_strndup(o->arena, info + at, strnlen(info + at, size - at));

		if (starts_with(entry, key))
			return entry + strlen(key);
		at += strlen(entry) + 1;
	}
	return NULL;
}

/* Returns whether it continues the kernel's BTF. */
static bool add_module_btf(struct object *o, struct pack_writer *writer)
{
	struct btf_index *kernel = o->dbg->kernel_object->btf;
	struct btf_blob btf = btf_section(o->file, ".BTF");
	struct btf_blob summary = btf_section(o->file, ".BTF.base");

	if (!btf.data || (!summary.data && !kernel))
		return false;
	if (!(summary.data ? btf_write_with_summary(writer, btf, summary)
			   : btf_write(writer, btf, kernel)))
		drop_btf(writer, o->handle.path);
	return !summary.data;
}

const char *load_module(struct object *o)
{
	struct object *kernel = o->dbg->kernel_object;
	const char *release = o->dbg->kernel->release;
	struct pack_writer writer = { 0 };
	struct pack view;

	if (!object_load(kernel, NULL))
		return kernel->failure;
	const char *name = pack_name_for_file(
		o->arena, arena_printf(o->arena, "module-%.16s", dbg_build_id(&kernel->handle)),
		o->handle.path);

	if (pack_open(o->dbg, name, &o->pack))
		return NULL;
	if (!object_file(o))
		return o->failure;
	const char *magic = module_fact(o, "vermagic=");

	if (!magic)
		return arena_printf(o->arena, "%s is not a kernel module", o->handle.path);
	if (!starts_with(magic, arena_printf(o->arena, "%s ", release)))
		return arena_printf(o->arena, "%s was built for kernel %.*s; rebuild it for %s",
				    o->handle.path, (int)strcspn(magic, " "), magic, release);
	symbols_add_table(&writer, o->file, DBG_MODULE);
	symbols_finish(&writer, DBG_MODULE, &view);
	add_tracepoint_systems(&writer, &view, o->file);
	struct object_facts facts = { .btf_is_split = add_module_btf(o, &writer) };

	finish(o, &writer, facts, elf_file_build_id(o->arena, o->file), name);
	if (o->is_one_of_many) {
		elf_file_close(o->file);
		o->file = NULL;
	}
	return NULL;
}

const char *load_user_object(struct object *o)
{
	struct pack_writer writer = { 0 };
	struct pack view;

	if (!object_file(o))
		return o->failure;
	bool needs_debug_file = !elf_file_section(o->file, ".symtab", NULL);

	if (o->file->header.e_type == ET_REL)
		symbols_add_table(&writer, o->file, DBG_USER);
	else
		symbols_add_program(&writer, o,
				    needs_debug_file && dwarf_attach(o, true) ? dwarf_file(o)->path
									      : NULL);
	symbols_finish(&writer, DBG_USER, &view);
	finish(o, &writer, (struct object_facts){ 0 }, "", NULL);
	return NULL;
}
