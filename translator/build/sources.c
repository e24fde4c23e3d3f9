#include "translator/build/sources.h"

#include "common/files/files.h"
#include "translator/build/builder.h"
#include "translator/build/cache.h"

#include <string.h>
#include <sys/stat.h>

static bool is_source(const char *path)
{
	return ends_with(path, ".c") || ends_with(path, ".h") || ends_with(path, ".S") ||
	       ends_with(path, ".def") || ends_with(path, "/Kbuild") ||
	       ends_with(path, "/find-features");
}

/* Device and inode numbers are left out, since a guest sees others for the same files. */
static uint64_t hash_of_times(const struct sources *s)
{
	uint64_t hash = 0;

	vec_each(path, &s->paths) {
		struct stat status = { 0 };

		stat(path, &status);
		hash = key_add_number(key_add_text(hash, path), status.st_size);
		hash = key_add(hash, &status.st_mtim, sizeof(status.st_mtim));
		hash = key_add(hash, &status.st_ctim, sizeof(status.st_ctim));
	}
	return hash;
}

void sources_open(struct sources *s, struct arena *arena, const char *folder, bool distrust)
{
	AUTO_BUFFER struct buffer memo = { 0 };
	text_list all = { 0 };

	*s = (struct sources){ .arena = arena, .folder = folder };
	if (!file_exists(arena_printf(arena, "%s/Kbuild", folder)))
		die("%s does not hold spile's runtime; install spile again, or give its runtime "
		    "folder with -R",
		    folder);
	list_files(arena, folder, "", &all);
	vec_each(path, &all)
		if (is_source(path) && !starts_with(path + strlen(folder), "/bpf/"))
			vec_push(arena, &s->paths, path);

	const char *path = cache_entry(arena, CACHE_SOURCES, hash_of_times(s), "");

	if (!distrust && cache_get(path, &memo) && memo.length == sizeof(s->hash)) {
		memcpy(&s->hash, memo.data, sizeof(s->hash));
		return;
	}
	sources_read(s);
	write_sealed(path, &s->hash, sizeof(s->hash), 0644); /* only a short cut */
}

void sources_read(struct sources *s)
{
	AUTO_BUFFER struct buffer text = { 0 };

	if (s->files.count)
		return;
	s->hash = 0;
	vec_each(path, &s->paths) {
		struct source_file *file = arena_new(s->arena, struct source_file);

		buffer_clear(&text);
		if (!read_file(path, &text))
			die("cannot read the runtime's file %s: %m", path);
		file->name = path + strlen(s->folder) + 1;
		file->text = arena_copy(s->arena, buffer_text(&text), text.length + 1);
		file->length = text.length;
		file->hash = key_add(key_add_text(0, file->name), file->text, file->length);
		s->hash = key_add_number(s->hash, file->hash);
		vec_push(s->arena, &s->files, file);
		table_put(s->arena, &s->by_name, file->name, file);
	}
}

bool sources_is_member(const struct source_file *file)
{
	return ends_with(file->name, ".c") && strchr(file->name, '/') &&
	       !starts_with(file->name, "compat/") && !same_text(file->name, "public/counter.c") &&
	       !same_text(file->name, "public/probes.c");
}

uint64_t sources_features_hash(const struct sources *s)
{
	uint64_t hash = 0;

	vec_each(file, &s->files)
		if (starts_with(file->name, "compat/features/") ||
		    same_text(file->name, "compat/find-features"))
			hash = key_add_number(hash, file->hash);
	return hash;
}

/* The operand of the next #include, with its opening quote or bracket; NULL at the end.  Those in
 * comments and dead branches count too, which errs on the safe side. */
static const char *next_include(struct arena *arena, const char **cursor)
{
	while ((*cursor = strchr(*cursor, '#'))) {
		*cursor += 1 + strspn(*cursor + 1, " \t");
		if (!starts_with(*cursor, "include"))
			continue;
		const char *operand = *cursor + strlen("include");

		operand += strspn(operand, " \t");
		if (*operand)
			return arena_strndup(arena, operand, 1 + strcspn(operand + 1, "\">\n"));
	}
	return NULL;
}

/* Whether an operand may mean the file, from whichever folder it is looked up. */
static bool may_name(const char *operand, const struct source_file *file)
{
	const char *name = operand + 1;

	if (*operand != '"' && *operand != '<')
		return true; /* a macro */
	while (starts_with(name, "../") || starts_with(name, "./"))
		name = strchr(name, '/') + 1;
	if (!ends_with(file->name, name))
		return false;
	size_t before = strlen(file->name) - strlen(name);

	return before == 0 || file->name[before - 1] == '/';
}

static uint64_t hash_closure(const struct sources *s, const struct source_file *file,
			     struct table *seen, uint64_t hash)
{
	const char *cursor = file->text;

	table_put(s->arena, seen, file->name, seen);
	hash = key_add_number(hash, file->hash);
	for (const char *operand; (operand = next_include(s->arena, &cursor));) {
		if (same_text(operand + 1, RUNTIME_FEATURES))
			hash = key_add_number(hash, sources_features_hash(s));
		vec_each(other, &s->files)
			if (may_name(operand, other) && !table_get(seen, other->name))
				hash = hash_closure(s, other, seen, hash);
	}
	return hash;
}

uint64_t sources_object_hash(const struct sources *s, const struct source_file *file)
{
	const struct source_file *rules = table_get(&s->by_name, "Kbuild");
	struct table seen = { 0 };

	return hash_closure(s, file, &seen, rules->hash);
}

bool sources_has_foreign_include(const struct sources *s, const char *text)
{
	for (const char *operand; (operand = next_include(s->arena, &text));) {
		bool known = *operand == '<' && operand[1] != '/' && operand[1] != '.';

		if (*operand == '"')
			vec_each(file, &s->files)
				known = known || may_name(operand, file);
		if (!known)
			return true;
	}
	return false;
}
