#include "common/system/command_text.h"

#include "common/files/files.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <wordexp.h>

const char *program_of_command(struct arena *arena, const char *command)
{
	const char *name = NULL;
	wordexp_t words;

	if (wordexp(command, &words, WRDE_NOCMD))
		return NULL;
	for (size_t i = 0; !name && i < words.we_wordc; i++) {
		const char *word = words.we_wordv[i],
			   *next = i + 1 < words.we_wordc ? words.we_wordv[i + 1] : "";
		bool only_sets =
			same_text(basename(word), "env") && *next != '-' && strchr(next, '=');

		if (!strchr(word, '=') && !only_sets)
			name = arena_strdup(arena, word);
	}
	wordfree(&words);
	return name;
}

static void add_once(struct arena *arena, text_list *out, const char *path)
{
	if (path && !text_list_has(out, path))
		vec_push(arena, out, path);
}

static void add_interpreter(struct arena *arena, const char *program, text_list *out)
{
	FILE *file = fopen(program, "re");
	char line[256];

	if (!file)
		return;
	char *rest = fgets(line, sizeof(line), file) && starts_with(line, "#!") ? line + 2 : NULL;

	fclose(file);
	for (const char *word; (word = strsep(&rest, " \t\n"));)
		if (*word)
			add_once(arena, out, find_program(arena, arena_strdup(arena, word)));
}

void programs_of_command(struct arena *arena, const char *command, text_list *out)
{
	static const char separators[] = " \t\n;|&<>()'\"`";
	char *rest = arena_strdup(arena, command);

	for (const char *word; (word = strsep(&rest, separators));) {
		const char *program = *word ? find_program(arena, word) : NULL;
		struct stat status;

		if (!program || stat(program, &status) != 0 || !S_ISREG(status.st_mode) ||
		    !(status.st_mode & (S_IXUSR | S_IXGRP | S_IXOTH)))
			continue;
		add_once(arena, out, program);
		add_interpreter(arena, program, out);
	}
	if (strpbrk(command, ";|&<>()`$*?"))
		add_once(arena, out, "/bin/sh");
}

/* The length of the shell's word that starts here. */
static size_t word_length(const char *start)
{
	const char *at = start;

	for (char quote = 0; *at && (quote || !strchr(" \t\n;|&<>()", *at)); at++) {
		if (*at == '\\' && quote != '\'' && at[1])
			at++;
		else if (*at == quote)
			quote = 0;
		else if (!quote && (*at == '\'' || *at == '"'))
			quote = *at;
	}
	return at - start;
}

text_list settings_of_command(struct arena *arena, const char *command, const char *variable)
{
	const char *prefix = arena_printf(arena, "%s=", variable);
	text_list values = { 0 };

	for (const char *at = command; (at = strstr(at, prefix));) {
		wordexp_t words;

		at += strlen(prefix);
		if (wordexp(arena_strndup(arena, at, word_length(at)), &words, WRDE_NOCMD))
			continue;
		add_once(arena, &values,
			 words.we_wordc ? arena_strdup(arena, words.we_wordv[0]) : "");
		wordfree(&words);
	}
	/* A setting may be for only one of several commands. */
	if (!values.count || strpbrk(command, ";|&\n"))
		add_once(arena, &values, getenv(variable) ?: "");
	return values;
}
