/* Reads a POSIX extended regular expression, with SystemTap's departures: a backslash makes any
 * byte plain, inside brackets too, and (?:...) is a group that is not numbered. */
#include "translator/regex/pattern.h"

#include <ctype.h>
#include <string.h>

#define MOST_LENGTH 65536
#define MOST_DEPTH 250
#define MOST_REPEATS 1024

struct reader {
	struct arena *arena;
	const char *text, *at;
	uint32_t groups, depth;
	const char *error;
};

static const struct {
	const char *name;
	int (*has)(int);
} classes[] = {
	{ "[:alnum:]", isalnum }, { "[:alpha:]", isalpha }, { "[:blank:]", isblank },
	{ "[:cntrl:]", iscntrl }, { "[:digit:]", isdigit }, { "[:graph:]", isgraph },
	{ "[:lower:]", islower }, { "[:print:]", isprint }, { "[:punct:]", ispunct },
	{ "[:space:]", isspace }, { "[:upper:]", isupper }, { "[:xdigit:]", isxdigit },
};

static PRINTF_LIKE(3, 4) void fail(struct reader *r, const char *where, const char *format, ...)
{
	va_list args;

	if (r->error)
		return;
	va_start(args, format);
	r->error = arena_printf(r->arena, "at character %td, %s", where - r->text + 1,
				arena_vprintf(r->arena, format, args));
	va_end(args);
}

static bool take(struct reader *r, const char *expected)
{
	if (!starts_with(r->at, expected))
		return false;
	r->at += strlen(expected);
	return true;
}

static struct pattern *make(struct reader *r, enum pattern_kind kind)
{
	struct pattern *p = arena_new(r->arena, struct pattern);

	p->kind = kind;
	return p;
}

static struct pattern *adopt(struct reader *r, struct pattern *parent, struct pattern *kid)
{
	vec_push(r->arena, &parent->kids, kid);
	if (parent->height <= kid->height)
		parent->height = kid->height + 1;
	if (parent->height > 4 * MOST_DEPTH)
		fail(r, r->at, "repetitions are nested too deeply");
	return parent;
}

/* The caller has checked that the text goes on. */
static unsigned read_byte(struct reader *r)
{
	if (r->at[0] == '\\' && !r->at[1])
		fail(r, r->at, "a backslash ends the expression; write \"\\\\\\\\\" to match one");
	else if (r->at[0] == '\\')
		r->at++;
	return (unsigned char)*r->at++;
}

static void read_class(struct reader *r, struct byte_set *set)
{
	for (size_t i = 0; i < ARRAY_SIZE(classes); i++) {
		if (!take(r, classes[i].name))
			continue;
		for (int byte = 1; byte < 128; byte++)
			if (classes[i].has(byte))
				byte_set_add(set, byte);
		return;
	}
	fail(r, r->at,
	     "the class is unknown; use alnum, alpha, blank, cntrl, digit, graph, lower, print, "
	     "punct, space, upper or xdigit, as in [[:digit:]]");
}

static void read_range(struct reader *r, struct byte_set *set)
{
	const char *start = r->at;
	unsigned low = read_byte(r), high = low;

	if (r->at[0] == '-' && r->at[1] && r->at[1] != ']') {
		r->at++;
		high = read_byte(r);
	}
	if (high < low)
		fail(r, start, "the range '%c-%c' runs backwards; put the lower end first", low,
		     high);
	for (; low <= high; low++)
		byte_set_add(set, low);
}

static struct pattern *make_set(struct reader *r, struct byte_set set, bool negated)
{
	struct pattern *p = make(r, PATTERN_SET);

	for (int i = 0; negated && i < STP_REGEX_SET_WORDS; i++)
		set.words[i] = ~set.words[i];
	set.words[0] &= ~1U;
	p->set = arena_copy(r->arena, &set, sizeof(set));
	return p;
}

static struct pattern *read_brackets(struct reader *r, const char *open)
{
	bool negated = take(r, "^");
	struct byte_set set = { 0 };

	do {
		if (!*r->at)
			fail(r, open, "'[' has no ']'; write \"\\\\[\" to match a bracket");
		else if (starts_with(r->at, "[:") && isalpha((unsigned char)r->at[2]))
			read_class(r, &set);
		else
			read_range(r, &set);
	} while (!r->error && !take(r, "]"));
	return make_set(r, set, negated);
}

static struct pattern *read_choice(struct reader *r);

static struct pattern *read_group(struct reader *r, const char *open)
{
	struct pattern *group = make(r, take(r, "?:") ? PATTERN_SEQUENCE : PATTERN_GROUP);

	if (group->kind == PATTERN_GROUP)
		group->number = r->groups++;
	if (r->groups > STP_REGEX_MOST_GROUPS)
		fail(r, open,
		     "there are more than %d groups; start with '(?:' those that matched() "
		     "need not give",
		     STP_REGEX_MOST_GROUPS - 1);
	if (++r->depth > MOST_DEPTH)
		fail(r, open, "groups are nested more than %d deep", MOST_DEPTH);
	adopt(r, group, read_choice(r));
	r->depth--;
	if (!take(r, ")"))
		fail(r, open, "'(' has no ')'; write \"\\\\(\" to match a parenthesis");
	return group;
}

static struct pattern *read_atom(struct reader *r)
{
	const char *start = r->at;
	struct pattern *p;

	if (take(r, "("))
		return read_group(r, start);
	if (take(r, "["))
		return read_brackets(r, start);
	if (take(r, "."))
		return make_set(r, (struct byte_set){ 0 }, true);
	if (take(r, "^"))
		return make(r, PATTERN_START);
	if (take(r, "$"))
		return make(r, PATTERN_END);
	if (strchr("*+?{", *start))
		fail(r, start, "'%c' has nothing to repeat; write \"\\\\%c\" to match it", *start,
		     *start);
	p = make(r, PATTERN_BYTE);
	p->number = read_byte(r);
	return p;
}

static uint32_t read_count(struct reader *r)
{
	const char *start = r->at;
	uint32_t count = 0;

	while (isdigit((unsigned char)*r->at) && count <= MOST_REPEATS)
		count = count * 10 + (*r->at++ - '0');
	if (r->at == start)
		fail(r, start,
		     "a number is missing; write {N}, {N,} or {N,M}, or \"\\\\{\" to match a "
		     "brace");
	if (count > MOST_REPEATS)
		fail(r, start, "the count is above %d; use '*' or '+'", MOST_REPEATS);
	return count;
}

static struct pattern *read_repeat(struct reader *r, struct pattern *operand)
{
	struct pattern *p = make(r, PATTERN_REPEAT);
	const char *start = r->at++;

	if (operand->kind == PATTERN_START || operand->kind == PATTERN_END)
		fail(r, start, "'%c' follows an anchor, which cannot be repeated", *start);
	p->least = *start == '+';
	p->most = *start == '?' ? 1 : PATTERN_UNBOUNDED;
	if (*start == '{') {
		p->least = read_count(r);
		if (!take(r, ","))
			p->most = p->least;
		else if (*r->at != '}')
			p->most = read_count(r);
		if (!take(r, "}"))
			fail(r, start, "'{' has no '}'; write {N}, {N,} or {N,M}");
		if (p->most < p->least)
			fail(r, start, "the counts run backwards; put the smaller first");
	}
	return adopt(r, p, operand);
}

/* A ')' that closes nothing is plain. */
static struct pattern *read_sequence(struct reader *r)
{
	struct pattern *sequence = make(r, PATTERN_SEQUENCE);

	while (!r->error && *r->at && *r->at != '|' && !(*r->at == ')' && r->depth)) {
		struct pattern *p = read_atom(r);

		while (!r->error && *r->at && strchr("*+?{", *r->at))
			p = read_repeat(r, p);
		adopt(r, sequence, p);
	}
	return sequence;
}

static struct pattern *read_choice(struct reader *r)
{
	struct pattern *choice = make(r, PATTERN_CHOICE);

	do
		adopt(r, choice, read_sequence(r));
	while (!r->error && take(r, "|"));
	return choice;
}

struct pattern *pattern_parse(struct arena *arena, const char *text, uint32_t *group_count,
			      const char **error)
{
	struct reader r = { .arena = arena, .text = text, .at = text, .groups = 1 };
	struct pattern *whole = make(&r, PATTERN_GROUP);

	if (strlen(text) > MOST_LENGTH)
		fail(&r, text + MOST_LENGTH, "the expression is too long; split it into several");
	adopt(&r, whole, read_choice(&r));
	*group_count = r.groups;
	*error = r.error;
	return r.error ? NULL : whole;
}
