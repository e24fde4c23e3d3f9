/* What a token's spelling means: its number, its string, or what is wrong with it. */
#include "translator/syntax/grammar.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

enum {
	LONGEST_QUOTE = 40 /* bytes of a token that a message repeats */
};

void token_spoil(struct arena *arena, struct token *token, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	token->text = arena_vprintf(arena, format, args);
	va_end(args);
	token->kind = T_BAD;
}

bool token_is_keyword(const struct token *token)
{
	return token->kind >= T_PROBE && token->kind <= T_CATCH;
}

static const char *excerpt(struct arena *arena, const struct token *token)
{
	uint32_t length = 0;

	while (length < token->spelling_length && (unsigned char)token->spelling[length] >= ' ' &&
	       (length < LONGEST_QUOTE || (token->spelling[length] & 0xc0) == 0x80) &&
	       length < 2 * LONGEST_QUOTE)
		length++;
	return arena_printf(arena, "%.*s%s", (int)length, token->spelling,
			    length < token->spelling_length ? "..." : "");
}

const char *token_describe(struct arena *arena, const struct token *token)
{
	switch (token->kind) {
	case T_END:
		return "the end of the script";
	case T_EMBEDDED:
		return "embedded C";
	case T_STRING:
		return token->spelling[0] == '"'
			       ? arena_printf(arena, "the string %s", excerpt(arena, token))
			       : arena_printf(arena, "the string %s gives", excerpt(arena, token));
	case T_NUMBER:
		return arena_printf(arena, "the number %s", excerpt(arena, token));
	default:
		return arena_printf(arena, "%s'%s'",
				    token_is_keyword(token) ? "the reserved word " : "",
				    excerpt(arena, token));
	}
}

static void decode_number(struct arena *arena, struct token *token)
{
	const char *digits = arena_strndup(arena, token->spelling, token->spelling_length);
	bool is_binary = digits[0] == '0' && tolower(digits[1]) == 'b'; /* newer C libraries' */
	char *end;

	errno = 0;
	token->number = (int64_t)strtoull(digits, &end, is_binary ? 10 : 0);
	if (isdigit(*end))
		token_spoil(arena, token,
			    "'%s' starts with 0, so it is octal and cannot hold the digit %c",
			    excerpt(arena, token), *end);
	else if (*end)
		token_spoil(arena, token,
			    "'%s' is not a number: write it in decimal, octal (017) or hexadecimal "
			    "(0x1f), with no suffix",
			    excerpt(arena, token));
	else if (errno)
		token_spoil(arena, token, "the number %s does not fit in 64 bits",
			    excerpt(arena, token));
}

/* Decodes the escape that follows a backslash into *out, and returns what comes after it. */
static const char *decode_escape(const char *in, char *out)
{
	static const char letters[] = "abtnvfr"; /* for '\a' and the six codes after it */
	const char *letter = strchr(letters, *in);
	unsigned value = 0;

	if (letter) {
		value = '\a' + (letter - letters);
		in++;
	} else if (*in >= '0' && *in <= '7') {
		for (int i = 0; i < 3 && *in >= '0' && *in <= '7'; i++)
			value = value * 8 + (*in++ - '0');
	} else if (*in == 'x' && isxdigit((unsigned char)in[1])) {
		in++;
		for (int i = 0; i < 2 && isxdigit((unsigned char)*in); i++, in++)
			value = value * 16 + (isdigit(*in) ? *in - '0' : tolower(*in) - 'a' + 10);
	} else {
		value = (unsigned char)*in++;
	}
	*out = (char)value;
	return in;
}

static void decode_string(struct arena *arena, struct token *token)
{
	const char *in = token->spelling + 1;
	const char *end = token->spelling + token->spelling_length - 1;
	char *text = arena_alloc(arena, token->spelling_length);
	uint32_t length = 0;

	while (in < end) {
		if (*in != '\\')
			text[length++] = *in++;
		else if (in[1] == '\n')
			in += 2;
		else if (in[1] == '\r' && in[2] == '\n')
			in += 3;
		else
			in = decode_escape(in + 1, &text[length++]);
	}
	token->text = text;
	token->text_length = length;
}

static void decode_embedded(struct arena *arena, struct token *token)
{
	char *text = arena_alloc(arena, token->spelling_length);
	uint32_t length = 0;

	for (uint32_t i = 2; i + 2 < token->spelling_length; i++) {
		uint32_t next = i + 1;

		/* Only a lone CR before a newline goes, so that decoding twice changes nothing. */
		if (token->spelling[i] != '\r' || token->spelling[next] != '\n' ||
		    token->spelling[i - 1] == '\r')
			text[length++] = token->spelling[i];
	}
	token->text = text;
}

static const char *explain_character(struct arena *arena, const struct token *token)
{
	const unsigned char *bytes = (const unsigned char *)token->spelling;
	uint32_t length = token->spelling_length;
	uint32_t code = length == 1 ? bytes[0] : bytes[0] & (0x7fU >> length);

	for (uint32_t i = 1; i < length; i++)
		code = code << 6 | (bytes[i] & 0x3f);
	if (code == 0xa0 || code == 0x202f || code == 0x2007)
		return "this is a no-break space; replace it with an ordinary space";
	if ((code >= 0x2000 && code <= 0x200f) || code == 0x2060 || code == 0x3000)
		return arena_printf(
			arena,
			"U+%04X is an invisible character; replace it with an ordinary space",
			code);
	if ((code >= 0x2010 && code <= 0x2015) || code == 0x2212)
		return "this is a typographic dash; replace it with '-'";
	if (code == '\\')
		return "stray '\\' outside a string; a statement goes on to the next line without "
		       "one";
	if (code == '@')
		return "stray '@': the name of an operator or a macro must follow it directly";
	if (length > 1)
		return arena_printf(
			arena,
			"stray character U+%04X; only strings and comments may hold non-ASCII text",
			code);
	if (code > ' ' && code < 0x7f)
		return arena_printf(arena, "stray '%c' outside a string or a comment", (int)code);
	return arena_printf(arena, "stray byte 0x%02x outside a string or a comment", code);
}

static const char *explain_flaw(struct arena *arena, const struct token *token, enum flaw flaw)
{
	switch (flaw) {
	case FLAW_OPEN_STRING:
		return "this string has no closing '\"' on its line; write \\n for a newline";
	case FLAW_OPEN_COMMENT:
		return "this comment is never closed with '*/'";
	case FLAW_OPEN_C:
		return "this '%{' starts embedded C that is never closed with '%}'";
	case FLAW_CURLY_QUOTE:
		return "this is a curly quote; a string needs straight double quotes (\")";
	case FLAW_SINGLE_QUOTE:
		return "single quotes mean nothing in a script; a string needs double quotes (\")";
	case FLAW_CHARACTER:
		break;
	}
	return explain_character(arena, token);
}

void token_decode(struct arena *arena, struct token *token, enum flaw flaw)
{
	switch (token->kind) {
	case T_NAME:
	case T_CONTEXT:
	case T_OPERATOR:
		token->text = arena_strndup(arena, token->spelling, token->spelling_length);
		break;
	case T_PRETTY:
		token->number = token->spelling_length;
		break;
	case T_NUMBER:
		decode_number(arena, token);
		break;
	case T_STRING:
		decode_string(arena, token);
		break;
	case T_EMBEDDED:
		decode_embedded(arena, token);
		break;
	case T_BAD:
		token->text = explain_flaw(arena, token, flaw);
		break;
	default:
		break;
	}
}
