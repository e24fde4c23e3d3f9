/* Tracepoints, known by the function __traceiter_NAME that calls the probes of each. */
#include "translator/debuginfo/sites.h"
#include "translator/support/diag.h"

#include <string.h>

#define ITERATOR "__traceiter_"

/* struct trace_event_call has a list_head and then its class, which starts with the system. */
#define EVENT_CLASS_OFFSET 16

/* With this after it, a name stands for the tracepoint's class. */
#define CLASS " class"

/* The part is pairs of strings. */
void add_tracepoint_system(struct pack_writer *writer, const char *name, const char *system)
{
	buffer_add(&writer->parts[OBJECT_SYSTEMS], name, strlen(name) + 1);
	buffer_add(&writer->parts[OBJECT_SYSTEMS], system, strlen(system) + 1);
}

static uint64_t pointer_at(const struct elf_file *file, uint64_t address)
{
	uint64_t pointer = 0;
	size_t left;
	const void *bytes = elf_file_bytes(file, address, &left);

	if (bytes && left >= sizeof(pointer))
		memcpy(&pointer, bytes, sizeof(pointer));
	return pointer;
}

static void add_class(struct pack_writer *writer, const struct pack *symbols, const char *name,
		      uint64_t address)
{
	static const char prefix[] = "event_class_";
	AUTO_FREE char *key = xasprintf("%s" CLASS, name);
	size_t rank, end;

	for (symbol_ranks(symbols, prefix, &rank, &end); rank < end; rank++) {
		const struct symbol *symbol = symbol_by_rank(symbols, rank);

		if (symbol->address == address)
			add_tracepoint_system(writer, key,
					      symbol_name(symbols, symbol) + strlen(prefix));
	}
}

void add_tracepoint_systems(struct pack_writer *writer, const struct pack *symbols,
			    struct elf_file *file)
{
	size_t rank, end, left;

	symbol_ranks(symbols, ITERATOR, &rank, &end);
	if (rank < end)
		elf_file_relocate(file, "*.data");
	for (; rank < end; rank++) {
		const char *name =
			symbol_name(symbols, symbol_by_rank(symbols, rank)) + strlen(ITERATOR);
		AUTO_FREE char *event_name = xasprintf("event_%s", name);
		const struct symbol *event = symbol_named(symbols, event_name);
		uint64_t class = event ? pointer_at(file, event->address + EVENT_CLASS_OFFSET) : 0;
		const char *system =
			class ? elf_file_bytes(file, pointer_at(file, class), &left) : NULL;

		if (system && strnlen(system, left) < left)
			add_tracepoint_system(writer, name, system);
		add_class(writer, symbols, name, class);
	}
}

static const char *system_of(struct object *o, const char *name)
{
	const char *text = o->pack.parts[OBJECT_SYSTEMS].data;
	const char *end = text + o->pack.parts[OBJECT_SYSTEMS].size;

	if (!o->systems.entries.count) {
		for (const char *system; text < end; text = system + strlen(system) + 1) {
			system = text + strlen(text) + 1;
			table_put(o->arena, &o->systems, text, (void *)system);
		}
	}
	return table_get(&o->systems, name);
}

/* Only the kernel's image says which tracepoints share a class. */
const struct dbg_type *dbg_record_type(const struct dbg_site *site)
{
	struct object *o = object_of(site->object);
	const char *class = system_of(o, arena_printf(o->arena, "%s" CLASS, site->name)), *why;

	return dbg_find_type(
		site->object,
		arena_printf(o->arena, "struct trace_event_raw_%s", class ?: site->name), &why);
}

static dbg_site_list match_tracepoints(struct object *o, const char *system_glob, const char *glob)
{
	dbg_site_list sites = { 0 };
	size_t rank, end;

	symbol_ranks(&o->pack, arena_printf(o->arena, ITERATOR "%s", glob), &rank, &end);
	for (; rank < end; rank++) {
		const struct symbol *symbol = symbol_by_rank(&o->pack, rank);
		const char *name = symbol_name(&o->pack, symbol) + strlen(ITERATOR);

		if (!(symbol->flags & SYMBOL_FUNCTION) || strchr(name, '.') ||
		    !glob_matches(glob, name))
			continue;
		const char *system = system_of(o, name);

		/* With no systems known at all, a tracepoint that is named in full is trusted. */
		if (system_glob && !glob_matches(system_glob, system ?: "") &&
		    (o->systems.entries.count || is_glob(glob)))
			continue;
		struct dbg_site *site = arena_new(o->arena, struct dbg_site);

		*site = (struct dbg_site){ .object = &o->handle,
					   .kind = DBG_SITE_TRACEPOINT,
					   .name = name,
					   .system = system,
					   .symbol = symbol_name(&o->pack, symbol),
					   .address = symbol->address };
		vec_push(o->arena, &sites, site);
	}
	return sites;
}

dbg_site_list dbg_find_tracepoints(struct dbg_object *object, const char *glob, const char **why)
{
	struct object *o = object_of(object);
	const char *colon = strchr(glob, ':'), *name = colon ? colon + 1 : glob;
	text_list names = { 0 };

	if (!object_load(o, why))
		return (dbg_site_list){ 0 };
	dbg_site_list sites = match_tracepoints(
		o, colon ? arena_strndup(o->arena, glob, colon - glob) : NULL, name);

	if (sites.count)
		return sites;
	dbg_site_list all = o->is_one_of_many ? sites : match_tracepoints(o, NULL, "*");

	vec_each(site, &all)
		vec_push(o->arena, &names,
			 colon && site->system
				 ? arena_printf(o->arena, "%s:%s", site->system, site->name)
				 : site->name);
	*why = arena_printf(o->arena, "%s has no tracepoint '%s'%s", object_title(o), glob,
			    did_you_mean(o->arena, glob, &names));
	return sites;
}
