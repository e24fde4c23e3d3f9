/* .mark() and .provider(): the probe points that a program's authors put in it. */
#include "translator/providers/user/interpreters.h"

#include <fnmatch.h>
#include <gelf.h>
#include <string.h>

marker_list markers_of(struct arena *arena, struct dbg_object *object)
{
	uint64_t base = 0;
	size_t size = 0;

	section_bytes(object, ".stapsdt.base", &base, &size);
	const unsigned char *notes =
		section_bytes(object, ".note.stapsdt", &(uint64_t){ 0 }, &size);

	return markers_read(arena, notes, notes ? size : 0,
			    gelf_getclass(dbg_elf(object)) == ELFCLASS32 ? 4 : 8, base);
}

/* As in DTrace, a dash stands for two underscores. */
static const char *without_dashes(struct arena *arena, const char *name)
{
	text_list words = { 0 };

	if (strchr(name, '['))
		return name;
	for (char *rest = arena_strdup(arena, name); rest;)
		vec_push(arena, &words, strsep(&rest, "-"));
	return text_list_join(arena, &words, "__");
}

struct site *add_marker(struct resolution *r, const struct user_target *target,
			const struct marker *marker)
{
	struct arena *arena = r->unit->arena;
	struct dbg_site *code = bare_code(r->unit, target->object, marker->name, marker->address);
	const char *suffix = arena_printf(arena, "mark(%s)", quoted(arena, marker->name));
	uint64_t semaphore = 0;
	const char *why;

	if (!code)
		return NULL;
	if (point_find(r->point, "provider"))
		suffix = arena_printf(arena, "provider(%s).%s", quoted(arena, marker->provider),
				      suffix);
	struct site *site = add_uprobe(
		r, target, dbg_site_at(target->object, marker->address, false, &why) ?: code,
		suffix);

	if (!site)
		return NULL;
	if (marker->semaphore && !dbg_file_offset(target->object, marker->semaphore, &semaphore))
		diag(r->unit->diag, DIAG_WARNING, r->point->span,
		     "the semaphore of marker '%s' is not in the file, so it cannot be set, and "
		     "the "
		     "program may never reach the marker",
		     marker->name);
	site->at.uprobe.semaphore = (int64_t)semaphore;
	site->data = marker;
	return site;
}

static void add_matches(struct resolution *r, const struct user_target *target, text_list *names)
{
	struct arena *arena = r->unit->arena;
	const char *name = without_dashes(arena, point_string(r->point, "mark", ""));
	const char *provider = point_string(r->point, "provider", "*");
	marker_list markers = markers_of(arena, target->object);

	vec_each(marker, &markers) {
		if (fnmatch(provider, marker->provider, 0))
			continue;
		vec_push(arena, names, marker->name);
		if (!fnmatch(name, marker->name, 0))
			add_marker(r, target, marker);
	}
}

static void add_markers(struct resolution *r, target_list targets)
{
	text_list names = { 0 };

	vec_each(target, &targets) {
		uint32_t before = r->sites.count;

		add_matches(r, &target, &names);
		if (r->sites.count > before || target.program)
			continue;
		/* An interpreter's markers are often in its library. */
		target_list libraries = target_libraries(r, &target, "*");

		vec_each(library, &libraries)
			add_matches(r, &library, &names);
	}
	if (!targets.count)
		return;
	const char *name = point_string(r->point, "mark", "");
	const char *near = did_you_mean(r->unit->arena, name, &names);

	if (!names.count && !point_find(r->point, "provider"))
		near = "; it was built with none";
	resolution_fail(r, "%s has no marker '%s'%s%s", targets.items[0].object->path, name,
			point_find(r->point, "provider") ? " of that provider" : "",
			*near ? near : "; stap -L with .mark(\"*\") lists those that it has");
}

static void resolve_marker(struct resolution *r)
{
	add_markers(r, point_targets(r));
}

static void list_variables(struct unit *u, const struct site *site, text_list *names)
{
	const struct marker *marker = site->data;

	for (uint32_t i = 1; i <= marker->arguments.count; i++)
		vec_push(u->arena, names, arena_printf(u->arena, "arg%u", i));
}

static struct expr *print_arguments(struct unit *u, const struct site *site, struct span span)
{
	const struct marker *marker = site->data;
	struct expr *e = expr_new(u->arena, EXPR_PRINT, span, NULL);
	struct print *print = arena_new(u->arena, struct print);
	text_list formats = { 0 };

	vec_each(operand, &marker->arguments) {
		vec_push(u->arena, &formats,
			 arena_printf(u->arena, "$arg%u=%%#x", operand_index + 1));
		vec_push(u->arena, &e->kids, marker_operand(u, site->code, operand, span));
	}
	print->to_string = true;
	print->format = text_list_join(u->arena, &formats, " ");
	e->print = print;
	return e;
}

static struct expr *read_variable(struct unit *u, const struct site *site, const char *name,
				  struct span span)
{
	const struct marker *marker = site->data;
	int64_t number;

	if (same_text(name, "$name") || same_text(name, "$provider"))
		return unit_traced_string(u, span,
					  name[1] == 'n' ? marker->name : marker->provider);
	if (same_text(name, "$parms") || same_text(name, "$vars"))
		return print_arguments(u, site, span);
	if (!starts_with(name, "arg") || !parse_integer(name + 3, &number) || number < 1 ||
	    number > marker->arguments.count)
		return NULL;
	return marker_operand(u, site->code, marker->arguments.items[number - 1], span);
}

const struct provider marker_provider = {
	.patterns =
		(const char *const[]){ OBJECT_PATTERNS("[.provider(string)].mark(string)"), NULL },
	.kind = STP_AT_UPROBE,
	.phase = PHASE_HOT,
	.resolve = resolve_marker,
	.list_variables = list_variables,
	.read_variable = read_variable,
};

static void resolve_java_marker(struct resolution *r)
{
	add_markers(r, jvm_targets(r));
}

/* For the hotspot aliases. */
const struct provider java_marker_provider = {
	.patterns = (const char *const[]){ "java[.provider(string)].mark(string)", NULL },
	.kind = STP_AT_UPROBE,
	.phase = PHASE_HOT,
	.resolve = resolve_java_marker,
	.list_variables = list_variables,
	.read_variable = read_variable,
};
