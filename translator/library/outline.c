#include "translator/library/outline.h"

#include <ctype.h>
#include <string.h>

enum {
	LONGEST_ALIAS = 256,
	MOST_NAMES = 32
};

struct scanner {
	const char *at;
	outline_found *found;
	void *data;
};

static const char *past(const char *at, const char *end)
{
	const char *found = strstr(at, end);

	return found ? found + strlen(end) : at + strlen(at);
}

/* Past the comment, string or embedded C that starts here; `at` itself if none does. */
static const char *past_opaque(const char *at)
{
	if (at[0] == '#' || (at[0] == '/' && at[1] == '/'))
		return past(at, "\n");
	if (at[0] == '/' && at[1] == '*')
		return past(at + 2, "*/");
	if (at[0] == '%' && at[1] == '{')
		return past(at + 2, "%}");
	if ((at[0] == '$' || at[0] == '@') && at[1] == '#')
		return at + 2;
	if (at[0] != '"')
		return at;
	for (at++; *at && *at != '"' && *at != '\n'; at++)
		at += at[0] == '\\' && at[1];
	return at + (*at != '\0');
}

/* Moves to the next character that means something, and returns it. */
static char peek(struct scanner *s)
{
	for (;;) {
		while (isspace((unsigned char)*s->at))
			s->at++;
		const char *next = past_opaque(s->at);

		if (next == s->at)
			return *s->at;
		s->at = next;
	}
}

static size_t word_length(const char *at)
{
	size_t length = 0;

	while (isalnum((unsigned char)at[length]) || at[length] == '_' || at[length] == '$')
		length++;
	return length;
}

static bool take_word(struct scanner *s, const char *word)
{
	size_t length = word_length(s->at);

	if (length != strlen(word) || memcmp(s->at, word, length) != 0)
		return false;
	s->at += length;
	return true;
}

/* At an opening bracket. */
static void skip_brackets(struct scanner *s, char open, char close)
{
	const char stops[] = { open, close, '#', '/', '%', '"', '$', '@', '\0' };

	for (int depth = 0; *(s->at += strcspn(s->at, stops));) {
		const char *next = past_opaque(s->at);

		depth += (*s->at == open) - (*s->at == close);
		s->at = next == s->at ? next + 1 : next;
		if (!depth)
			return;
	}
}

static void report_word(struct scanner *s, enum name_kind kind)
{
	size_t length = peek(s) ? word_length(s->at) : 0;

	if (length)
		s->found(s->data, kind, s->at, length);
	s->at += length;
}

static void scan_globals(struct scanner *s)
{
	for (;; s->at++) {
		report_word(s, NAME_GLOBAL);
		s->at += peek(s) == '%' && !strchr("(:)?", s->at[1]);
		if (peek(s) == '[')
			skip_brackets(s, '[', ']');
		if (peek(s) == '=') {
			/* A string is passed over as opaque, so only a number is left. */
			s->at++;
			s->at += peek(s) == '-';
			s->at += isdigit((unsigned char)peek(s)) ? word_length(s->at) : 0;
		}
		if (peek(s) != ',')
			return;
	}
}

/* Reads one dotted name.  Returns false if what follows cannot be part of an alias's head. */
static bool scan_alias_name(struct scanner *s, char *name)
{
	size_t length = 0;
	bool grouped = false;

	for (;; s->at++) {
		size_t word = peek(s) ? word_length(s->at) : 0;

		if ((!word && *s->at != '{') || length + word + 3 > LONGEST_ALIAS)
			return false;
		if (!grouped) {
			name[length] = '.';
			length += length > 0;
			memcpy(name + length, word ? s->at : "*", word ? word : 1);
			length += word ? word : 1;
			name[length] = '\0';
		}
		grouped |= !word;
		if (!word)
			skip_brackets(s, '{', '}');
		s->at += word;
		if (peek(s) != '.')
			return true;
	}
}

static void scan_aliases(struct scanner *s)
{
	char names[MOST_NAMES][LONGEST_ALIAS];
	size_t count = 0;

	while (scan_alias_name(s, names[count++])) {
		if (peek(s) == '=' || starts_with(s->at, "+=")) {
			for (size_t i = 0; i < count; i++)
				s->found(s->data, NAME_ALIAS, names[i], strlen(names[i]));
			return;
		}
		if (*s->at != ',')
			return;
		if (count == MOST_NAMES) {
			s->found(s->data, NAME_ANY, "", 0);
			return;
		}
		s->at++;
	}
}

static void scan_macro(struct scanner *s)
{
	s->at++;
	if (!take_word(s, "define")) {
		if (!isdigit((unsigned char)*s->at) && !take_word(s, "runtime") &&
		    !take_word(s, "relaxed"))
			s->found(s->data, NAME_ANY, "", 0);
		return;
	}
	report_word(s, NAME_MACRO);
	if (peek(s) == '(')
		skip_brackets(s, '(', ')');
	if (peek(s) == '%' && s->at[1] == '(') {
		s->at++;
		skip_brackets(s, '(', ')');
	}
}

void outline_scan(const char *text, outline_found *found, void *data)
{
	struct scanner s = { .at = text, .found = found, .data = data };

	for (char before = '\0', here; (here = peek(&s)); before = here) {
		if (here == '{') {
			skip_brackets(&s, '{', '}');
		} else if (here == '@' && before && strchr("=,(", before)) {
			/* A macro in a list of probe points defines nothing. */
			s.at += 1 + word_length(s.at + 1);
		} else if (here == '@') {
			scan_macro(&s);
		} else if (take_word(&s, "function")) {
			report_word(&s, NAME_FUNCTION);
		} else if (take_word(&s, "global")) {
			scan_globals(&s);
		} else if (take_word(&s, "probe")) {
			scan_aliases(&s);
		} else {
			s.at += word_length(s.at) ? word_length(s.at) : 1;
		}
	}
}
