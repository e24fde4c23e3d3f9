/* Any text, as a library of macros and as a script, comes to an end with its places in bounds. */
#include "translator/syntax/preprocess.h"
#include "testsuite/fuzz/fuzz.h"
#include "testsuite/unit/parsing.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct parsing t;
	struct token token;

	parsing_open(&t);
	struct source *source =
		syntax_source(&t.env, "t", (const char *)data, size, SOURCE_STANDARD);
	bool is_library = syntax_read_macros(&t.env, source);

	assert(is_library == !t.diag.errors);
	struct preprocessor *pp = preprocessor_open(&t.env, source, false);

	do {
		preprocessor_next(pp, &token);
		for (const struct span *span = &token.span; span; span = span->used_at)
			assert(span->offset + span->length <= source->length);
	} while (token.kind);
	preprocessor_close(pp);
	parsing_close(&t);
	return 0;
}
