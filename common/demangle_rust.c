#include "common/buffer.h"
#include "common/demangle.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

/* References to earlier parts can nest, so a short symbol could otherwise take very long. */
#define MOST_STEPS 4096
#define MOST_DEPTH 100

#define HASH_LENGTH 16

struct parser {
	const char *start, *at;
	struct buffer out;
	int steps, depth, muted;
	bool failed;
};

static void put(struct parser *p, const char *text)
{
	if (!p->muted)
		buffer_add_text(&p->out, text);
}

static bool eat(struct parser *p, char letter)
{
	bool found = *p->at == letter;

	p->at += found;
	return found;
}

static char next(struct parser *p)
{
	p->failed |= !*p->at || ++p->steps > MOST_STEPS;
	return p->failed ? '\0' : *p->at++;
}

/* A length and that many bytes, whose end it returns. */
static const char *counted(struct parser *p, bool may_have_gap)
{
	size_t length = 0;

	p->failed |= !isdigit((unsigned char)*p->at);
	if (!eat(p, '0'))
		while (isdigit((unsigned char)*p->at) && length < 1 << 20)
			length = length * 10 + (*p->at++ - '0');
	if (may_have_gap)
		eat(p, '_');
	p->failed |= strnlen(p->at, length) < length;
	return p->at + (p->failed ? 0 : length);
}

/* The older scheme: C++'s, with escapes, and a hash as the last part. */

static void put_escape(struct parser *p, const char *end)
{
	static const char *const escapes[] = { "@SP$", "*BP$", "&RF$", "<LT$",
					       ">GT$", "(LP$", ")RP$", ",C$" };
	const char *close = memchr(p->at, '$', end - p->at);
	char letter = *p->at == 'u' ? (char)strtol(p->at + 1, NULL, 16) : '\0';

	for (size_t i = 0; i < ARRAY_SIZE(escapes); i++)
		if (starts_with(p->at, escapes[i] + 1))
			letter = escapes[i][0];
	buffer_add_char(&p->out, close && letter ? letter : '$');
	if (close && letter)
		p->at = close + 1;
}

static void older_path(struct parser *p)
{
	while (!p->failed) {
		const char *end = counted(p, false);

		if (end - p->at == HASH_LENGTH + 1 && *p->at == 'h' && *end == 'E' &&
		    strspn(p->at + 1, "0123456789abcdef") == HASH_LENGTH)
			return;
		put(p, p->out.length ? "::" : "");
		p->at += starts_with(p->at, "_$");
		while (p->at < end) {
			if (eat(p, '$'))
				put_escape(p, end);
			else if (starts_with(p->at, "..") && (p->at += 2))
				put(p, "::");
			else
				buffer_add_char(&p->out, *p->at++);
		}
	}
}

/* The newer scheme, "v0". */

static void item(struct parser *p, bool in_type);

static uint64_t base_62(struct parser *p)
{
	static const char digits[] =
		"0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";
	uint64_t value = 0;

	if (eat(p, '_'))
		return 0;
	while (!p->failed && !eat(p, '_'))
		value = value * 62 + (strchrnul(digits, next(p)) - digits);
	return value + 1;
}

static void skip_number(struct parser *p, char tag)
{
	if (eat(p, tag))
		base_62(p);
}

static void identifier(struct parser *p)
{
	skip_number(p, 's');
	eat(p, 'u');
	const char *end = counted(p, true);

	if (!p->muted)
		buffer_add(&p->out, p->at, end - p->at);
	p->at = end;
}

static void muted_item(struct parser *p)
{
	p->muted++;
	item(p, true);
	p->muted--;
}

static void list(struct parser *p, const char *open, const char *close)
{
	put(p, open);
	for (const char *gap = ""; !p->failed && !eat(p, 'E'); gap = ", ") {
		put(p, gap);
		item(p, true);
	}
	put(p, close);
}

static void constant(struct parser *p)
{
	char *end, type = next(p);

	if (type == 'B')
		base_62(p);
	if (type == 'B' || type == 'p') {
		put(p, "_");
		return;
	}
	put(p, eat(p, 'n') ? "-" : "");
	unsigned long long value = strtoull(p->at, &end, 16);

	p->at = end;
	p->failed |= !eat(p, '_');
	if (!p->muted)
		buffer_printf(&p->out, "%llu", value);
}

static void nested(struct parser *p, bool in_type)
{
	char space = next(p);

	item(p, in_type);
	put(p, space == 'C' ? "::{{closure}}" : space == 'S' ? "::{{shim}}" : "::");
	p->muted += space == 'C' || space == 'S';
	identifier(p);
	p->muted -= space == 'C' || space == 'S';
}

static void implementation(struct parser *p, char tag)
{
	if (tag != 'Y') {
		skip_number(p, 's');
		muted_item(p);
	}
	put(p, "<");
	item(p, true);
	if (tag != 'M') {
		put(p, " as ");
		item(p, true);
	}
	put(p, ">");
}

static void earlier(struct parser *p, bool in_type)
{
	uint64_t place = base_62(p);
	const char *after = p->at;

	p->failed |= place >= (uint64_t)(after - p->start);
	if (p->failed || p->muted)
		return;
	p->at = p->start + place;
	item(p, in_type);
	p->at = after;
}

static void function_type(struct parser *p)
{
	skip_number(p, 'G');
	eat(p, 'U');
	p->muted++;
	if (eat(p, 'K') && !eat(p, 'C'))
		identifier(p);
	p->muted--;
	list(p, "fn(", ") -> ");
	item(p, true);
}

static void trait_object(struct parser *p)
{
	skip_number(p, 'G');
	for (const char *gap = "dyn "; !p->failed && !eat(p, 'E'); gap = " + ") {
		put(p, gap);
		item(p, true);
		p->muted++;
		while (!p->failed && eat(p, 'p')) {
			identifier(p);
			item(p, true);
		}
		p->muted--;
	}
	skip_number(p, 'L');
}

static void tagged_item(struct parser *p, char tag, bool in_type)
{
	switch (tag) {
	case 'C':
		identifier(p);
		break;
	case 'N':
		nested(p, in_type);
		break;
	case 'M':
	case 'X':
	case 'Y':
		implementation(p, tag);
		break;
	case 'I':
		item(p, in_type);
		p->muted += !in_type;
		list(p, "<", ">");
		p->muted -= !in_type;
		break;
	case 'B':
		earlier(p, in_type);
		break;
	case 'A':
	case 'S':
		put(p, "[");
		item(p, true);
		if (tag == 'A') {
			put(p, "; ");
			constant(p);
		}
		put(p, "]");
		break;
	case 'T':
		list(p, "(", ")");
		break;
	case 'R':
	case 'Q':
	case 'P':
	case 'O':
		put(p, tag == 'R' ? "&" : tag == 'Q' ? "&mut " : tag == 'P' ? "*const " : "*mut ");
		skip_number(p, 'L');
		item(p, true);
		break;
	case 'F':
		function_type(p);
		break;
	case 'D':
		trait_object(p);
		break;
	case 'L':
		base_62(p);
		put(p, "'_");
		break;
	case 'K':
		constant(p);
		break;
	default:
		p->failed = true;
	}
}

/* A path, a type or an argument of a generic: their first letters do not overlap. */
static void item(struct parser *p, bool in_type)
{
	static const char *const basic[26] = {
		"i8",	 "bool", "char", "f64", "str",	"f32",	NULL,  "u8", "isize",
		"usize", NULL,	 "i32",	 "u32", "i128", "u128", "_",   NULL, NULL,
		"i16",	 "u16",	 "()",	 "...", NULL,	"i64",	"u64", "!",
	};
	char tag = next(p);

	p->failed |= ++p->depth > MOST_DEPTH;
	if (tag >= 'a' && tag <= 'z' && basic[tag - 'a'])
		put(p, basic[tag - 'a']);
	else if (!p->failed)
		tagged_item(p, tag, in_type);
	p->depth--;
}

const char *demangled_rust(struct arena *arena, const char *symbol)
{
	struct parser p = { 0 };

	if (starts_with(symbol, "_ZN") && strstr(symbol, "17h")) {
		p.at = symbol + 3;
		older_path(&p);
	} else if (starts_with(symbol, "_R") && isupper((unsigned char)symbol[2])) {
		p.start = p.at = symbol + 2;
		item(&p, false);
	}
	const char *name = p.out.length && !p.failed ? arena_strdup(arena, p.out.data) : NULL;

	buffer_free(&p.out);
	return name;
}
