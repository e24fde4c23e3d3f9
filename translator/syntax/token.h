/* Tokens, on their way from the lexer through the preprocessor to the parser.  Their kinds are
 * declared in grammar.y; that of a one-character operator is the character. */
#ifndef SYNTAX_TOKEN_H
#define SYNTAX_TOKEN_H

#include "translator/syntax/syntax.h"

/* What the lexer finds.  It is small, since a whole file's are kept. */
struct lexeme {
	uint32_t offset, length;
	uint16_t kind;
	uint8_t detail;	      /* an enum op, or the enum flaw of a T_BAD */
	bool touches : 1;     /* no space or comment is before it */
	bool starts_line : 1; /* nothing but space and comments is before it on its line */
};

enum flaw {
	FLAW_OPEN_STRING,
	FLAW_OPEN_COMMENT,
	FLAW_OPEN_C,
	FLAW_CURLY_QUOTE,
	FLAW_SINGLE_QUOTE,
	FLAW_CHARACTER,
};

/* What the preprocessor gives. */
struct token {
	int kind;
	enum op op;
	bool touches, starts_line;
	bool from_user;	      /* its text is the script's or an argument's, not a tapset's */
	const char *spelling; /* not NUL-terminated */
	uint32_t spelling_length;
	uint32_t text_length;
	const char *text; /* a name, a decoded string, embedded C, or what is wrong with a T_BAD */
	int64_t number;
	struct span span;
};

/* Appends a struct lexeme to `out` for each token of text, which holds no NUL.  Returns false if
 * there are more than SYNTAX_MOST_TOKENS. */
bool lex(const char *text, uint32_t length, struct buffer *out);

/* Works out the text or number of a token from its spelling.  It may become a T_BAD. */
void token_decode(struct arena *arena, struct token *token, enum flaw flaw);

/* Makes it a T_BAD, which is reported only if the parser comes to it. */
void token_spoil(struct arena *arena, struct token *token, const char *format, ...)
	PRINTF_LIKE(3, 4);

bool token_is_keyword(const struct token *token);
const char *token_describe(struct arena *arena, const struct token *token); /* "the name 'x'" */

#endif
