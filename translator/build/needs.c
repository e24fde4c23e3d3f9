/* Foresees which of the runtime's files a module will link, from the text alone.
 *
 * This reads the layout of C and not its grammar: a definition starts in the first column, and what
 * one file gives to another has a name that starts with RUNTIME_PREFIX.  A wrong guess costs only
 * time, since the linker has the last word. */
#include "translator/build/builder.h"

#include <ctype.h>
#include <string.h>
#include <sys/param.h>

#define ENTRY_MACRO "module_init"

struct span {
	const char *start, *end;
};

/* What using a name brings in: all of a member, or one macro or function of a header. */
struct definition {
	struct span text;
	const struct source_file *member;
	struct definition *next; /* of the same name */
};

struct search {
	struct arena *arena;
	struct table definitions; /* by name, until it is first used */
	struct table *needed;
};

static bool in_word(char c)
{
	return isalnum((unsigned char)c) || c == '_';
}

static const char *past_quoted(const char *at, const char *end)
{
	for (char quote = *at++; at < end && *at != quote && *at != '\n';)
		at += 1 + (*at == '\\');
	return at + 1;
}

/* Takes the next word off `rest`, leaving out comments and literals.  It is empty at the end. */
static struct span next_word(struct span *rest)
{
	const char *at = rest->start, *end = rest->end;

	while (at < end && !in_word(*at)) {
		if (at[0] == '/' && at[1] == '*')
			at = strstr(at + 2, "*/") ?: end;
		else if (*at == '"' || *at == '\'')
			at = past_quoted(at, end);
		else
			at++;
	}
	for (rest->start = at; rest->start < end && in_word(*rest->start);)
		rest->start++;
	return (struct span){ at, rest->start };
}

#define each_word(word, span_of_text)                                                              \
	for (struct span rest = (span_of_text), word;                                              \
	     word = next_word(&rest), word.start < word.end;)

static const char *text_of(const struct search *s, struct span span)
{
	return arena_strndup(s->arena, span.start, span.end - span.start);
}

static void define(struct search *s, const char *name, struct definition what)
{
	what.next = table_get(&s->definitions, name);
	table_put(s->arena, &s->definitions, name, arena_copy(s->arena, &what, sizeof(what)));
}

/* STP_PART(x) defines stp_x_part.  And where a file pastes stp_a_##name##_b together, each use of a
 * macro there may define that, with its first argument for the name. */
static void define_pasted(struct search *s, const struct source_file *file, const char *argument,
			  struct definition what)
{
	define(s, arena_printf(s->arena, RUNTIME_PREFIX "%s_part", argument), what);
	for (const char *at = file->text; (at = strstr(at, "##")); at += 2) {
		struct span before = { at, at }, rest = { at, file->text + file->length };

		while (before.start > file->text && in_word(before.start[-1]))
			before.start--;
		if (!starts_with(before.start, RUNTIME_PREFIX))
			continue;
		const char *after =
			starts_with(next_word(&rest).end, "##") ? text_of(s, next_word(&rest)) : "";

		define(s, arena_printf(s->arena, "%s%s%s", text_of(s, before), argument, after),
		       what);
	}
}

static bool is_tag_keyword(const char *word)
{
	return starts_with(word, "struct ") || starts_with(word, "enum ") ||
	       starts_with(word, "union ");
}

/* The runtime's own names in a declaration, but for those of types. */
static void define_own_names(struct search *s, struct span head, struct definition what)
{
	bool is_tag = false;

	each_word(word, head) {
		if (!is_tag && starts_with(word.start, RUNTIME_PREFIX))
			define(s, text_of(s, word), what);
		is_tag = is_tag_keyword(word.start);
	}
}

static void read_definition(struct search *s, const struct source_file *file, struct span text)
{
	bool is_member = sources_is_member(file);
	struct definition what = { text, is_member ? file : NULL, NULL };
	struct span head = { text.start, MIN(text.end, text.start + strcspn(text.start, "{=;")) };
	struct span after = text;
	struct span first = next_word(&after);
	const char *bracket = memchr(head.start, '(', head.end - head.start);

	if (bracket && bracket[1] == '*') /* a pointer to a function */
		bracket = memchr(bracket + 1, '(', head.end - bracket - 1);
	if (*text.start == '#') {
		if (!is_member)
			define(s, text_of(s, next_word(&after)), what);
	} else if (starts_with(text.start, ENTRY_MACRO "(")) {
		define(s, ENTRY_MACRO, what);
	} else if (bracket == first.end && isupper((unsigned char)*text.start)) {
		if (is_member || *head.end != ';')
			define_own_names(s, head, what);
		define_pasted(s, file, text_of(s, next_word(&after)), what);
	} else if (!is_member) {
		each_word(word, head)
			if (*head.end == '{' && *word.end == '(' &&
			    islower((unsigned char)*word.start))
				define(s, text_of(s, word), what);
	} else if (!starts_with(text.start, "static ") && !starts_with(text.start, "extern ")) {
		define_own_names(s, (struct span){ head.start, bracket ?: head.end }, what);
	}
}

/* Not a label, nor a directive within a function. */
static bool starts_definition(const char *line)
{
	const char *past = line;

	while (in_word(*past))
		past++;
	return past > line ? *past != ':' : starts_with(line, "#define");
}

static void read_definitions(struct search *s, const struct source_file *file)
{
	const char *start = NULL, *end = file->text + file->length;

	for (const char *line = file->text; line < end; line = strchrnul(line, '\n') + 1) {
		if (!starts_definition(line))
			continue;
		if (start)
			read_definition(s, file, (struct span){ start, line });
		start = line;
	}
	if (start)
		read_definition(s, file, (struct span){ start, end });
}

static struct span all_of(const char *text)
{
	return (struct span){ text, text + strlen(text) };
}

static void follow(struct search *s, struct span text);

static void use(struct search *s, const char *name)
{
	const struct definition *what = table_get(&s->definitions, name);

	if (what)
		table_put(s->arena, &s->definitions, name, NULL);
	for (; what; what = what->next) {
		if (!what->member) {
			follow(s, what->text);
		} else if (!table_get(s->needed, what->member->name)) {
			table_put(s->arena, s->needed, what->member->name, s->needed);
			follow(s, all_of(what->member->text));
		}
	}
}

static void follow(struct search *s, struct span text)
{
	each_word(word, text) {
		char name[96];
		size_t length = word.end - word.start;

		if (length >= sizeof(name))
			continue;
		*(char *)mempcpy(name, word.start, length) = '\0';
		use(s, name);
	}
}

void needs_find(struct builder *b, const struct build_input *input, struct table *needed)
{
	struct search s = { .arena = b->arena, .needed = needed };

	vec_each(file, &b->sources.files)
		if ((ends_with(file->name, ".h") && !starts_with(file->name, "public/")) ||
		    sources_is_member(file))
			read_definitions(&s, file);
	use(&s, ENTRY_MACRO);
	follow(&s, all_of(input->text));
	/* The user's C includes files that define things whether or not it names them. */
	vec_each(file, &b->sources.files)
		if (input->kind != BUILD_SCRIPT && starts_with(file->name, "public/"))
			follow(&s, all_of(file->text));
}
