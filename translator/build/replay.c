/* The quick way to a module.  kbuild keeps each command that it ran in a .cmd file; those that made
 * a module of runtime/compat/stand_in.c are run again here, with the script in its place. */
#include "common/files/files.h"
#include "translator/build/builder.h"
#include "translator/build/cache.h"
#include "translator/build/scratch.h"

#include <stdio.h>
#include <string.h>

/* What is kept of the runtime's build: kbuild's name for it, and ours. */
static const struct {
	const char *made, *kept;
} records[] = {
	{ "compat/.stand_in.o.cmd", "compile.cmd" }, { ".spile.o.cmd", "link.cmd" },
	{ ".spile.ko.cmd", "finish.cmd" },	     { "spile.mod.o", "spile.mod.o" },
	{ ".module-common.o", "module-common.o" },   { "objtool.cmd", "objtool.cmd" },
};

struct replay {
	struct builder *b;
	VEC(struct command) commands;
	unsigned substitutions;
	bool is_linking;
};

void replay_record(struct builder *b, const struct kbuild *k, const char *folder)
{
	for (size_t i = 0; i < ARRAY_SIZE(records); i++) {
		AUTO_BUFFER struct buffer contents = { 0 };

		if (!read_file(kbuild_path(b, k, records[i].made), &contents))
			continue;
		if (ends_with(records[i].kept, ".cmd"))
			contents.length = strcspn(contents.data, "\n");
		cache_put_unsealed(arena_printf(b->arena, "%s/%s", folder, records[i].kept),
				   &contents);
	}
}

/* Reads one word as a shell would.  Returns NULL for anything but plain text and quotes. */
static const char *read_word(struct arena *arena, const char **cursor)
{
	AUTO_BUFFER struct buffer word = { 0 };
	char quote = 0;

	for (char c; (c = **cursor) && (quote || !strchr(" \t;", c)); ++*cursor) {
		if (c == quote)
			quote = 0;
		else if (!quote && (c == '\'' || c == '"'))
			quote = c;
		else if (strchr(quote == '\'' ? "$" : quote ? "$`\\" : "$`\\|&<>(){}*?#", c))
			return NULL;
		else
			buffer_add_char(&word, c);
	}
	return quote ? NULL : arena_strdup(arena, buffer_text(&word));
}

static bool names_file(const char *word, const char *name)
{
	return same_text(basename(word + (*word == '@')), name);
}

static const char *in_runtime(const struct replay *r, const char *name)
{
	return arena_printf(r->b->arena, "%s/%s", r->b->runtime, name);
}

/* Adds what takes the place of a word of kbuild's. */
static void add_word(struct replay *r, struct command *command, const char *word)
{
	struct arena *arena = r->b->arena;

	r->substitutions++;
	if (names_file(word, "stand_in.c"))
		command_add(arena, command, scratch_path(arena, "script.c"), NULL);
	else if (names_file(word, "stand_in.o") && !r->is_linking)
		command_add(arena, command, scratch_path(arena, "script.o"), NULL);
	else if (names_file(word, "stand_in.o") || names_file(word, "spile.mod"))
		command_add(arena, command, "-u", "init_module", scratch_path(arena, "script.o"),
			    in_runtime(r, RUNTIME_ARCHIVE), NULL);
	else if (names_file(word, "spile.o") || names_file(word, "spile.ko"))
		command_add(arena, command, scratch_path(arena, basename(word)), NULL);
	else if (names_file(word, "spile.mod.o"))
		command_add(arena, command, in_runtime(r, "spile.mod.o"), NULL);
	else if (names_file(word, ".module-common.o"))
		command_add(arena, command, in_runtime(r, "module-common.o"), NULL);
	else if (!r->is_linking || !ends_with(word, ".o")) { /* older kernels list each member */
		r->substitutions--;
		command_add(arena, command, word, NULL);
	}
}

/* Emitted C needs no kernel header, and nobody reads its warnings. */
static text_list script_flags(const struct replay *r, const text_list *words)
{
	struct arena *arena = r->b->arena;
	const char *folder = r->b->sources.folder;
	struct command out = { 0 };

	for (uint32_t i = 0; i < words->count; i++) {
		const char *word = words->items[i];

		if (same_text(word, "-include") || same_text(word, "-I"))
			i++;
		else if (!starts_with(word, "-I") &&
			 (!starts_with(word, "-W") || starts_with(word, "-Wa,")))
			command_add(arena, &out, word, NULL);
	}
	command_add(arena, &out, "-w", "-pipe", "-I", arena_printf(arena, "%s/include", folder),
		    "-I", folder, "-I", arena_printf(arena, "%s/arch/%s", folder, r->b->cpu->name),
		    NULL);
	for (char *rest = arena_strdup(arena, SCRIPT_FLAGS); rest;)
		command_add(arena, &out, strsep(&rest, " "), NULL);
	return out.words;
}

/* Adds the commands of one .cmd file: a compiler or linker that names at least `files` files that
 * we know, then perhaps objtool.  Returns false if they are anything else. */
static bool add_step(struct replay *r, const char *name, unsigned files)
{
	struct arena *arena = r->b->arena;
	AUTO_BUFFER struct buffer line = { 0 };
	uint32_t first = r->commands.count;
	const char *cursor =
		read_file(in_runtime(r, name), &line) ? strstr(line.data, " := ") : NULL;

	if (!cursor)
		return false;
	r->is_linking = same_text(name, "link.cmd");
	for (cursor += strlen(" := "); *cursor; cursor += *cursor == ';') {
		struct command command = { .folder = r->b->kernel->build_folder };

		r->substitutions = 0;
		while (*(cursor += strspn(cursor, " \t")) && *cursor != ';') {
			const char *word = read_word(arena, &cursor);

			if (!word)
				return false;
			add_word(r, &command, word);
		}
		if (!command.words.count || same_text(command.words.items[0], "true"))
			continue;
		if (r->commands.count == first ? r->substitutions < files
					       : !names_file(command.words.items[0], "objtool"))
			return false;
		vec_push(arena, &command.environment, "LC_ALL=C");
		vec_push(arena, &command.environment,
			 arena_printf(arena, "SRCARCH=%s", r->b->cpu->source_folder));
		vec_push(arena, &r->commands, command);
	}
	return r->commands.count > first;
}

static bool run(const struct replay *r, const struct command *command)
{
	AUTO_BUFFER struct buffer output = { 0 };
	double start = seconds_now();
	bool done = scratch_run(command, &output, NULL, NULL) == 0;
	bool speak = r->b->options->verbosity >= 2;

	if (speak)
		fprintf(stderr, "Ran in %.0f ms: %s\n", 1000 * (seconds_now() - start),
			text_list_join(r->b->arena, &command->words, " "));
	if (speak || !done)
		fputs(buffer_text(&output), stderr);
	return done;
}

static enum replay_result unsuited(const struct builder *b, const char *reason, const char *detail)
{
	if (b->options->verbosity)
		fprintf(stderr, "Using plain kbuild, as %s%s.\n", reason, detail);
	return REPLAY_UNSUITED;
}

enum replay_result replay_build(struct builder *b, const char *text, struct buffer *image)
{
	struct replay r = { .b = b };
	const char *source = scratch_path(b->arena, "script.c");

	if (!add_step(&r, "compile.cmd", 2) ||
	    (file_exists(in_runtime(&r, "objtool.cmd")) && !add_step(&r, "objtool.cmd", 1)) ||
	    !add_step(&r, "link.cmd", 2) || !add_step(&r, "finish.cmd", 3))
		return unsuited(b, "this kernel's build commands are of an unknown form", "");
	r.commands.items[0].words = script_flags(&r, &r.commands.items[0].words);
	if (!replace_file(source, text, strlen(text), 0644))
		die("cannot write %s: %m; make room, or set TMPDIR to another folder", source);
	vec_each(command, &r.commands)
		if (!run(&r, &command)) {
			complain_of_own_fault();
			return REPLAY_FAILED;
		}
	if (!read_file(scratch_path(b->arena, "spile.ko"), image))
		return unsuited(b, "this kernel's build commands left no module", "");
	b->fell_short = b->is_partial && imports_from_runtime(image);
	if (b->fell_short)
		return REPLAY_FAILED;
	const char *import = unversioned_import(image);

	return import ? unsuited(b, "the runtime has no version for the symbol ", import)
		      : REPLAY_BUILT;
}
