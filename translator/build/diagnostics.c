/* What to tell the user of all that kbuild has printed. */
#include "translator/build/builder.h"
#include "translator/build/scratch.h"

#include <regex.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define MOST_NAMES 3

static bool is_from_make(const char *line)
{
	if (starts_with(line, "make"))
		return strstr(line, "] Error ") || strstr(line, "not remade because") ||
		       strstr(line, "Deleting file");
	return (starts_with(line, "  ") && line[2] >= 'A' && line[2] <= 'Z' && line[3] >= 'A' &&
		line[3] <= 'Z') ||
	       strstr(line, "warnings being treated as errors") ||
	       same_text(line, "compilation terminated.");
}

/* The lines that lead up to a diagnostic, and tell only of emitted C. */
static bool is_preamble(const char *line)
{
	return starts_with(line, "In file included from") || starts_with(line, "In function") ||
	       starts_with(line + strspn(line, " "), "from ") || strstr(line, ": In function ") ||
	       starts_with(line, "    inlined from") || ends_with(line, ": At top level:");
}

void kbuild_show(const struct kbuild *k, bool with_warnings)
{
	AUTO_FREE char *copy = xstrdup(buffer_text(&k->output));
	AUTO_FREE char *prefix = xasprintf("%s/", k->folder);
	bool in_warning = false;

	for (char *rest = copy; rest && *rest;) {
		const char *line = strsep(&rest, "\n");

		if (is_from_make(line) || (!with_warnings && is_preamble(line)))
			continue;
		if (line[0] != ' ' && !strstr(line, ": note: "))
			in_warning = strcasestr(line, "warning: ") != NULL;
		if (in_warning && !with_warnings)
			continue;
		for (const char *at; !scratch_is_kept() && (at = strstr(line, prefix));) {
			fwrite(line, 1, at - line, stderr);
			line = at + strlen(prefix);
		}
		fprintf(stderr, "%s\n", line);
	}
}

/* The first group of each match, once each, as a phrase; NULL if there is no match. */
static const char *names_matching(struct arena *arena, const char *text, const char *pattern)
{
	text_list names = { 0 };
	regmatch_t found[2];
	regex_t compiled;

	if (regcomp(&compiled, pattern, REG_EXTENDED | REG_NEWLINE))
		return NULL;
	for (; !regexec(&compiled, text, 2, found, 0); text += found[0].rm_eo) {
		const char *name = arena_strndup(arena, text + found[1].rm_so,
						 found[1].rm_eo - found[1].rm_so);

		if (!text_list_has(&names, name))
			vec_push(arena, &names, name);
	}
	regfree(&compiled);
	uint32_t count = names.count;

	if (count <= MOST_NAMES)
		return count ? text_list_join(arena, &names, ", ") : NULL;
	names.count = MOST_NAMES;
	return arena_printf(arena, "%s and %u more", text_list_join(arena, &names, ", "),
			    count - MOST_NAMES);
}

const char *kbuild_unexported(struct builder *b, const struct kbuild *k)
{
	return names_matching(b->arena, buffer_text(&k->output), "\"([^\"]+)\" .* undefined!");
}

bool kbuild_complain_of_kernel(struct builder *b, const struct kbuild *k)
{
	static const struct {
		const char *pattern, *lead;
	} causes[] = {
		{ "fatal error: '?([^ :']+\\.h)", "it lacks" },
		{ "error: [^']*implicit declaration of function '([^']+)'", "it lacks" },
		{ "error: [^']*undeclared [a-z ]*'([^']+)'", "it lacks" },
		{ "error: '([^']+)' undeclared", "it lacks" },
		{ "error: .*no member named '([^']+)'", "it lacks the member" },
		{ "error: [^']*'([A-Za-z_][^']*)'", "it has another form of" },
	};
	const char *text = buffer_text(&k->output), *names = NULL;
	size_t i = 0;

	while (i < ARRAY_SIZE(causes) &&
	       !(names = names_matching(b->arena, text, causes[i].pattern)))
		i++;
	if (names)
		return complain(
			"spile's modules do not support kernel %s: %s %s; try --bpf, or -vv "
			"to see the build",
			b->kernel->release, causes[i].lead, names);
	while (*text && is_from_make(arena_strndup(b->arena, text, strcspn(text, "\n"))))
		text += strcspn(text, "\n") + !!strchr(text, '\n');
	return complain("cannot build for kernel %s: %.*s; 'stap --doctor' checks its headers and "
			"tools, and -vv shows the build",
			b->kernel->release, (int)strcspn(text, "\n"), text);
}
