#include "translator/library/library.h"

#include "common/files/files.h"
#include "common/files/inputs.h"
#include "translator/library/folders.h"
#include "translator/library/outline_cache.h"
#include "translator/library/points.h"

#include <fnmatch.h>
#include <string.h>

struct file {
	const char *path;
	enum source_origin origin;
	bool opened, used;
	struct script *script;
	struct table globals; /* its own */
};

typedef VEC(struct file *) file_list;

struct alias_home {
	const char *name;
	struct file *file;
};

struct library {
	file_list files, parsed;
	struct table defined_in[NAME_ANY + 1]; /* name to file_list */
	VEC(struct alias_home) aliases; /* thousands, and only ever matched as globs, so no table */
	bool has_applications;

	struct table functions; /* name to function_list */
	struct table overloads; /* what library_functions() has answered */
	struct table user_globals, tapset_globals;
};

struct indexing {
	struct unit *u;
	struct file *file;
};

static void index_name(struct unit *u, struct file *file, enum name_kind kind, const char *name)
{
	struct arena *arena = u->arena;
	struct table *table = &u->library->defined_in[kind];

	/* A macro in a .stp file belongs to that file alone. */
	if ((kind == NAME_MACRO) != ends_with(file->path, ".stpm"))
		return;
	if (kind == NAME_ALIAS) {
		vec_push(arena, &u->library->aliases, ((struct alias_home){ name, file }));
		return;
	}
	file_list *files = table_get(table, name);

	if (!files) {
		files = arena_new(arena, file_list);
		table_put(arena, table, name, files);
	}
	if (!files->count || files->items[files->count - 1] != file)
		vec_push(arena, files, file);
}

static void index_found(void *data, enum name_kind kind, const char *text, size_t length)
{
	const struct indexing *indexing = data;

	index_name(indexing->u, indexing->file, kind,
		   arena_strndup(indexing->u->arena, text, length));
}

static struct file *add_file(struct unit *u, const char *path, enum source_origin origin)
{
	struct file *file = arena_new(u->arena, struct file);

	file->path = path;
	file->origin = origin;
	vec_push(u->arena, &u->library->files, file);
	return file;
}

static bool read_tapset(struct unit *u, const char *path, struct buffer *text)
{
	if (read_input(path, SYNTAX_MOST_FILE, text))
		return true;
	diag(u->diag, DIAG_WARNING, (struct span){ 0 }, "cannot read the tapset %s: %s", path,
	     input_fault());
	return false;
}

static void index_files(struct unit *u, const text_list *paths)
{
	AUTO_BUFFER struct buffer text = { 0 };

	vec_each(path, paths) {
		buffer_clear(&text);
		if (!read_tapset(u, path, &text))
			continue;
		/* Others' files may be in any encoding that a script may. */
		const struct source *decoded =
			syntax_source(&u->syntax, path, text.data, text.length, SOURCE_TAPSET);

		outline_scan(
			decoded ? decoded->text : buffer_text(&text), index_found,
			&(struct indexing){ .u = u, .file = add_file(u, path, SOURCE_TAPSET) });
	}
}

static void index_standard(struct unit *u)
{
	text_list paths = tapsets_standard(u);
	outline_list entries = outlines_of(u->arena, &paths);
	uint32_t first = u->library->files.count;

	vec_each(path, &paths)
		add_file(u, path, SOURCE_STANDARD);
	vec_each(entry, &entries)
		index_name(u, u->library->files.items[first + entry.file], entry.kind, entry.name);
}

void library_open(struct unit *u)
{
	text_list given = tapsets_given(u);

	u->library = arena_new(u->arena, struct library);
	points_open(u);
	index_files(u, &given);
	index_standard(u);
}

/* Returns false if they were indexed before. */
static bool index_applications(struct unit *u)
{
	if (u->library->has_applications)
		return false;
	text_list paths = tapsets_of_applications(u);

	u->library->has_applications = true;
	index_files(u, &paths);
	return true;
}

static void add_global(struct unit *u, struct file *file, const struct global_decl *decl)
{
	struct library *library = u->library;
	struct table *shared =
		file->origin == SOURCE_USER ? &library->user_globals : &library->tapset_globals;
	const struct global *twin = table_get(&file->globals, decl->name);
	struct global *global = arena_new(u->arena, struct global);

	if (!twin && !decl->is_private && file->origin == SOURCE_USER)
		twin = table_get(shared, decl->name);
	if (twin) {
		diag(u->diag, DIAG_ERROR, decl->span,
		     "duplicate global: '%s' is declared twice; remove one", decl->name);
		diag(u->diag, DIAG_NOTE, twin->decl->span, "it was first declared here");
		return;
	}
	global->decl = decl;
	global->source = file->script->source;
	global->variable = (struct variable){
		.name = decl->name,
		.storage = STORAGE_GLOBAL,
		.span = decl->span,
		.id = u->next_id++,
		.global = global,
	};
	table_put(u->arena, &file->globals, decl->name, global);
	if (!decl->is_private && !table_get(shared, decl->name))
		table_put(u->arena, shared, decl->name, global);
}

static bool has_next(const struct stmt *s)
{
	vec_each(inner, &s->body)
		if (has_next(inner))
			return true;
	return s->kind == STMT_NEXT;
}

static bool may_pass(const struct function_decl *decl)
{
	return decl->body ? has_next(decl->body)
			  : decl->embedded && strstr(decl->embedded->text, "STAP_NEXT");
}

static void add_function(struct unit *u, const struct function_decl *decl)
{
	function_list *namesakes = table_get(&u->library->functions, decl->name);
	struct function *f = arena_new(u->arena, struct function);

	if (!namesakes) {
		namesakes = arena_new(u->arena, function_list);
		table_put(u->arena, &u->library->functions, decl->name, namesakes);
	}
	f->decl = decl;
	f->may_pass = may_pass(decl);
	vec_push(u->arena, namesakes, f);
}

static void add_definitions(struct unit *u, struct file *file)
{
	vec_push(u->arena, &u->library->parsed, file);
	vec_each(decl, &file->script->globals)
		add_global(u, file, decl);
	vec_each(decl, &file->script->functions)
		add_function(u, decl);
	vec_each(alias, &file->script->aliases)
		points_add_alias(u, alias);
}

void library_add_script(struct unit *u, struct script *script)
{
	struct file *file = arena_new(u->arena, struct file);

	*file = (struct file){ .origin = SOURCE_USER, .opened = true, .script = script };
	add_definitions(u, file);
	library_use(u, script->source);
}

static void open_file(struct unit *u, struct file *file)
{
	AUTO_BUFFER struct buffer text = { 0 };

	if (file->opened)
		return;
	file->opened = true;
	if (!read_tapset(u, file->path, &text))
		return;
	const struct source *source = syntax_source(&u->syntax, file->path, buffer_text(&text),
						    text.length, file->origin);

	if (source && ends_with(file->path, ".stpm"))
		syntax_read_macros(&u->syntax, source);
	else if (source)
		file->script = syntax_parse(&u->syntax, source);
	if (file->script)
		add_definitions(u, file);
}

static void open_files(struct unit *u, const file_list *files)
{
	if (!files)
		return;
	vec_each(file, files)
		open_file(u, file);
}

/* Opens the files that define the name.  Returns false if the index has none. */
static bool open_definers(struct unit *u, enum name_kind kind, const char *name)
{
	const file_list *files = table_get(&u->library->defined_in[kind], name);

	if (kind != NAME_MACRO)
		open_files(u, table_get(&u->library->defined_in[NAME_ANY], ""));
	open_files(u, files);
	return files != NULL;
}

void library_find_macro(void *unit, const char *name)
{
	struct unit *u = unit;

	if (open_definers(u, NAME_MACRO, name) ||
	    (index_applications(u) && open_definers(u, NAME_MACRO, name)))
		return;
	/* The parser suggests from the macros that it knows. */
	vec_each(entry, &u->library->defined_in[NAME_MACRO].entries)
		open_files(u, entry.value);
}

static struct file *file_of(struct unit *u, const struct source *source)
{
	vec_each(file, &u->library->parsed)
		if (file->script->source == source)
			return file;
	return NULL;
}

void library_use(struct unit *u, const struct source *source)
{
	struct file *file = file_of(u, source);

	if (!file || file->used)
		return;
	file->used = true;
	vec_push(u->arena, &u->scripts, file->script);
	u->has_embedded_c |= file->script->embedded.count > 0;
}

static bool is_standard(const struct source *source)
{
	return source && source->origin == SOURCE_STANDARD;
}

struct global *library_global(struct unit *u, const struct source *from, const char *name)
{
	const struct file *file = file_of(u, from);
	struct global *global = file ? table_get(&file->globals, name) : NULL;

	if (!global && !is_standard(from))
		global = table_get(&u->library->user_globals, name);
	if (global || !open_definers(u, NAME_GLOBAL, name))
		return global;
	global = table_get(&u->library->tapset_globals, name);
	return global && (is_standard(global->source) || !is_standard(from)) ? global : NULL;
}

function_list library_namesakes(struct unit *u, const char *name)
{
	if (!open_definers(u, NAME_FUNCTION, name) && !table_get(&u->library->functions, name) &&
	    index_applications(u))
		open_definers(u, NAME_FUNCTION, name);
	const function_list *namesakes = table_get(&u->library->functions, name);

	return namesakes ? *namesakes : (function_list){ 0 };
}

/* By priority, and then with the user's before others' and others' before ours. */
static bool is_tried_before(const struct function_decl *a, const struct function_decl *b)
{
	enum source_origin a_origin = span_home(a->span)->origin;
	enum source_origin b_origin = span_home(b->span)->origin;
	int64_t a_priority = a->has_priority ? a->priority : a_origin != SOURCE_USER;
	int64_t b_priority = b->has_priority ? b->priority : b_origin != SOURCE_USER;

	return a_priority != b_priority ? a_priority < b_priority : a_origin < b_origin;
}

static void insert_overload(struct unit *u, struct overloads *overloads, struct function *f)
{
	uint32_t at = overloads->functions.count;

	vec_push(u->arena, &overloads->functions, f);
	for (struct function **all = overloads->functions.items;
	     at && is_tried_before(f->decl, all[at - 1]->decl); at--) {
		all[at] = all[at - 1];
		all[at - 1] = f;
	}
}

/* The standard tapsets call only their own functions, but for those that they give a priority:
 * these are defaults, which a script may replace. */
static bool is_replaceable(const function_list *namesakes)
{
	vec_each(f, namesakes)
		if (f->decl->has_priority && is_standard(span_home(f->decl->span)))
			return true;
	return false;
}

static struct overloads *gather_overloads(struct unit *u, const struct source *from,
					  const char *name, uint32_t arity)
{
	struct overloads *shared = arena_new(u->arena, struct overloads);
	struct overloads *own = arena_new(u->arena, struct overloads);
	function_list namesakes = library_namesakes(u, name);
	bool sees_all = !is_standard(from) || is_replaceable(&namesakes);

	vec_each(f, &namesakes) {
		const struct source *home = span_home(f->decl->span);

		if (f->decl->parameters.count != arity)
			continue;
		if (f->decl->is_private && home == from)
			insert_overload(u, own, f);
		else if (!f->decl->is_private && (sees_all || is_standard(home)))
			insert_overload(u, shared, f);
	}
	struct overloads *overloads = own->functions.count ? own : shared;

	/* Those after one that never runs `next` can never run. */
	vec_each(f, &overloads->functions)
		if (!f->may_pass)
			overloads->functions.count = f_index + 1;
	return overloads;
}

struct overloads *library_functions(struct unit *u, const struct source *from, const char *name,
				    uint32_t arity)
{
	AUTO_FREE char *key = xasprintf("%s %u %p", name, arity, (const void *)from);
	struct overloads *overloads = table_get(&u->library->overloads, key);

	if (!overloads) {
		overloads = gather_overloads(u, from, name, arity);
		table_put(u->arena, &u->library->overloads, arena_strdup(u->arena, key), overloads);
	}
	return overloads->functions.count ? overloads : NULL;
}

/* Whether they agree as far as both go: what is left of the point may be a suffix. */
static bool may_name(const struct probe_point *point, const char *alias)
{
	vec_each(component, &point->components) {
		size_t length = strcspn(alias, ".");
		char part[length + 1];

		*(char *)mempcpy(part, alias, length) = '\0';
		if (same_text(part, "*") || strstr(component.name, "**"))
			return true;
		if (fnmatch(component.name, part, 0) != 0)
			return false;
		if (!alias[length])
			return true;
		alias += length + 1;
	}
	/* The point stops short of the alias, which the error will then offer. */
	return true;
}

static bool open_alias_files(struct unit *u, const struct probe_point *point)
{
	const char *first = point->components.items[0].name;
	bool is_plain = !strchr(first, '*');
	bool found = false;

	open_files(u, table_get(&u->library->defined_in[NAME_ANY], ""));
	vec_each(alias, &u->library->aliases) {
		if (is_plain && alias.name[0] != first[0] && alias.name[0] != '*')
			continue;
		if (may_name(point, alias.name)) {
			open_file(u, alias.file);
			found = true;
		}
	}
	return found;
}

void library_load_aliases(struct unit *u, const struct probe_point *point)
{
	const char *first = point->components.items[0].name;

	if ((!open_alias_files(u, point) || strchr(first, '*')) && !points_know(u, first) &&
	    index_applications(u))
		open_alias_files(u, point);
}

text_list library_names(struct unit *u, enum name_kind kind)
{
	text_list names = { 0 };

	vec_each(entry, &u->library->defined_in[kind].entries)
		if (entry.key[0] != '_')
			vec_push(u->arena, &names, entry.key);
	vec_each(alias, &u->library->aliases)
		if (kind == NAME_ALIAS && alias.name[0] != '_')
			vec_push(u->arena, &names, alias.name);
	vec_each(script, &u->scripts) {
		if (script->source->origin != SOURCE_USER || kind != NAME_FUNCTION)
			continue;
		vec_each(decl, &script->functions)
			vec_push(u->arena, &names, decl->name);
	}
	return names;
}

script_list library_load_all(struct unit *u)
{
	script_list scripts = { 0 };

	index_applications(u);
	open_files(u, &u->library->files);
	vec_each(file, &u->library->parsed)
		vec_push(u->arena, &scripts, file->script);
	return scripts;
}
