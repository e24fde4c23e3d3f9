/* Any bytes, in any encoding, split into tokens that are in order and can be decoded. */
#include "testsuite/fuzz/fuzz.h"
#include "testsuite/unit/parsing.h"
#include "translator/syntax/token.h"

#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	AUTO_BUFFER struct buffer lexemes = { 0 };
	struct parsing t;
	uint32_t end = 0;

	parsing_open(&t);
	const char *text = syntax_source(&t.env, "t", (const char *)data, size, SOURCE_USER)->text;
	size_t length = strlen(text);

	lex(text, length, &lexemes);
	for (size_t i = 0; i < lexemes.length / sizeof(struct lexeme); i++) {
		const struct lexeme *lexeme = (const struct lexeme *)lexemes.data + i;
		struct token token = {
			.kind = lexeme->kind,
			.spelling = text + lexeme->offset,
			.spelling_length = lexeme->length,
		};

		assert(lexeme->length && lexeme->offset >= end);
		assert(lexeme->touches == (i && lexeme->offset == end));
		end = lexeme->offset + lexeme->length;
		assert(end <= length);
		token_decode(&t.arena, &token, lexeme->detail);
		assert(*token_describe(&t.arena, &token));
	}
	parsing_close(&t);
	return 0;
}
