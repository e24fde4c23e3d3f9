/* Builds the runtime for a kernel: an archive of its objects, and what replay.c needs.
 *
 * Objects are also cached one by one, and only those that a module needs are compiled for it.  The
 * archive has those and all that were compiled before.  One that is still partial is named after
 * its members, so it never changes under a run that is linking with it. */
#include "common/files/files.h"
#include "translator/build/builder.h"
#include "translator/build/cache.h"
#include "translator/build/scratch.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct member {
	const char *object; /* as kbuild knows it */
	const char *flat;   /* with a base name that no other member has */
	const char *cached;
};

typedef VEC(struct member) member_list;

static bool read_cached(const struct builder *b, const char *path, struct buffer *out)
{
	return !b->options->poison_cache && cache_get(path, out);
}

/* Adds the file if it is compiled already or is needed, and returns whether it did.  modpost reads
 * the .cmd file of every object, so a reused one gets an empty one. */
static bool plan_member(struct builder *b, struct kbuild *k, const struct source_file *file,
			bool is_needed, member_list *members)
{
	struct arena *arena = b->arena;
	AUTO_BUFFER struct buffer object = { 0 };
	uint64_t key = key_add_number(b->tools_key, sources_object_hash(&b->sources, file));
	const char *name = arena_printf(arena, "%.*so", (int)strlen(file->name) - 1, file->name);
	char *base = arena_strdup(arena, name);

	for (char *slash; (slash = strchr(base, '/'));)
		*slash = '+';
	struct member member = { name, arena_printf(arena, "members/%s", base),
				 cache_entry(arena, CACHE_OBJECTS, key, ".o") };

	if (read_cached(b, member.cached, &object)) {
		member.object = member.flat;
		kbuild_put(b, k, member.flat, object.data, object.length);
		kbuild_put(b, k, arena_printf(arena, "members/.%s.cmd", base), "\n", 1);
	} else if (is_needed) {
		k->progress_steps++;
	} else {
		return false;
	}
	vec_push(arena, members, member);
	return true;
}

/* Also after a failed build, so that the next attempt starts from there. */
static void keep_new_objects(struct builder *b, const struct kbuild *k, const member_list *members)
{
	vec_each(member, members) {
		AUTO_BUFFER struct buffer object = { 0 };
		const char *path = kbuild_path(b, k, member.object);
		const char *base = strrchr(path, '/') + 1;
		const char *proof =
			arena_printf(b->arena, "%.*s.%s.cmd", (int)(base - path), path, base);

		if (member.object == member.flat || !file_exists(proof) ||
		    !read_file(path, &object))
			continue;
		cache_put(member.cached, &object);
		kbuild_put(b, k, member.flat, object.data, object.length);
	}
}

static bool make_archive(struct builder *b, const struct kbuild *k, const member_list *members,
			 struct buffer *archive)
{
	AUTO_BUFFER struct buffer output = { 0 };
	struct command ar = { .folder = k->folder };

	command_add(b->arena, &ar, b->tools.archiver, "rcsD", RUNTIME_ARCHIVE, NULL);
	vec_each(member, members)
		vec_push(b->arena, &ar.words, member.flat);
	if (scratch_run(&ar, &output, NULL, NULL) == 0 &&
	    read_file(kbuild_path(b, k, RUNTIME_ARCHIVE), archive))
		return true;
	fputs(buffer_text(&output), stderr);
	return complain("cannot make the runtime's archive with %s", b->tools.archiver);
}

static bool publish(struct builder *b, const struct kbuild *k, const struct buffer *archive,
		    const struct buffer *features)
{
	char *draft = arena_printf(b->arena, "%s.XXXXXX", b->runtime);

	if (!mkdtemp(draft))
		return complain("cannot make a folder beside %s: %m", b->runtime);
	cache_put_unsealed(arena_printf(b->arena, "%s/" RUNTIME_ARCHIVE, draft), archive);
	cache_put_unsealed(arena_printf(b->arena, "%s/" RUNTIME_FEATURES, draft), features);
	replay_record(b, k, draft);
	remove_tree(b->runtime);
	return (sum_write(draft) && rename(draft, b->runtime) == 0) ||
	       complain("cannot make %s: %m", b->runtime);
}

static bool compile(struct builder *b, struct kbuild *k, const member_list *members,
		    unsigned all_files, struct buffer *features)
{
	uint64_t key = key_add_number(b->tools_key, sources_features_hash(&b->sources));
	const char *cached = cache_entry(b->arena, CACHE_OBJECTS, key, ".h");
	bool features_known = read_cached(b, cached, features);

	if (features_known)
		kbuild_put(b, k, RUNTIME_FEATURES, features->data, features->length);
	buffer_add_text(&k->settings, "SPILE_OBJECTS :=");
	vec_each(member, members)
		buffer_printf(&k->settings, " %s", member.object);
	buffer_add_char(&k->settings, '\n');
	/* A symbol that is missing matters only to the modules that link its user. */
	vec_push(b->arena, &k->arguments, "KBUILD_MODPOST_WARN=1");
	/* It exports nothing, so kbuild need not look through each object for exports. */
	vec_push(b->arena, &k->arguments, "cmd_gen_symversions_c=");
	if (b->options->verbosity)
		fprintf(stderr, "Building the runtime for %s: compiling %u of %u files.\n",
			b->kernel->release, k->progress_steps, all_files);
	k->progress_steps += 2; /* the stand-in and the module's own description */

	bool built = kbuild_run(b, k);

	if (!features_known && read_file(kbuild_path(b, k, RUNTIME_FEATURES), features))
		cache_put(cached, features);
	keep_new_objects(b, k, members);
	if (!built && !b->options->runtime_folder)
		return kbuild_complain_of_kernel(b, k);
	if (!built || b->options->verbosity == 1)
		kbuild_show(k, true);
	return built || complain("the runtime does not build for kernel %s from %s",
				 b->kernel->release, b->options->runtime_folder);
}

/* `names` has a line for each member, and a newline before the first; NULL means all. */
static void choose(struct builder *b, const char *names)
{
	b->runtime_key = key_add_number(b->tools_key, b->sources.hash);
	b->is_partial = names;
	b->runtime = cache_entry(b->arena, CACHE_RUNTIMES,
				 names ? key_add_text(b->runtime_key, names) : b->runtime_key, "");
}

/* The entry that has the names of the latest partial runtime. */
static const char *latest_names(const struct builder *b)
{
	return cache_entry(b->arena, CACHE_OBJECTS, b->runtime_key, ".list");
}

/* Here and below, `needed` is NULL if all members are. */
static bool build(struct builder *b, const struct table *needed)
{
	AUTO_BUFFER struct buffer archive = { 0 }, features = { 0 }, names = { 0 };
	__attribute__((cleanup(kbuild_close))) struct kbuild k = { 0 };
	member_list members = { 0 };
	unsigned all_files = 0;

	kbuild_open(b, &k, needed ? "runtime-part" : "runtime");
	if (b->tools.is_substitute)
		fprintf(stderr,
			"%s: note: kernel %s was built with %s, which is not installed; using %s\n",
			program_invocation_short_name, b->kernel->release, b->tools.own_compiler,
			b->tools.compiler);
	buffer_add_char(&names, '\n');
	vec_each(file, &b->sources.files) {
		if (!sources_is_member(file))
			continue;
		all_files++;
		if (plan_member(b, &k, file, !needed || table_get(needed, file->name), &members))
			buffer_printf(&names, "%s\n", file->name);
	}
	choose(b, members.count < all_files ? names.data : NULL);
	if (!compile(b, &k, &members, all_files, &features) ||
	    !make_archive(b, &k, &members, &archive) || !publish(b, &k, &archive, &features))
		return false;
	if (b->is_partial)
		cache_put(latest_names(b), &names);
	return true;
}

static bool is_cached(struct builder *b, const char *names)
{
	choose(b, names);
	return !b->options->poison_cache && cache_use(b->runtime) && sum_holds(b->runtime);
}

static bool part_is_cached(struct builder *b, const struct table *needed)
{
	AUTO_BUFFER struct buffer names = { 0 };

	if (!needed || !cache_get(latest_names(b), &names))
		return false;
	vec_each(entry, &needed->entries)
		if (!strstr(buffer_text(&names), arena_printf(b->arena, "\n%s\n", entry.key)))
			return false;
	return is_cached(b, buffer_text(&names));
}

bool runtime_find(struct builder *b, const struct build_input *input)
{
	struct table found = { 0 }, *needed = NULL;

	if (is_cached(b, NULL))
		return true;
	sources_read(&b->sources);
	choose(b, NULL); /* they may have changed since they were hashed */
	if (input && !b->options->poison_cache) {
		needs_find(b, input, &found);
		needed = &found;
	}
	if (part_is_cached(b, needed))
		return true;
	bool speak = b->options->verbosity || isatty(STDERR_FILENO);
	AUTO_CLOSE int lock =
		cache_lock(b->arena, b->tools_key,
			   speak ? "Waiting for another run to build the runtime." : NULL);

	return is_cached(b, NULL) || part_is_cached(b, needed) || build(b, needed);
}
