/* Any pattern is refused, or is matched within the memory that it claims.  The input is the
 * pattern, a newline, and the text. */
#include "translator/regex/regex.h"
#include "stp_regex.h"
#include "testsuite/fuzz/fuzz.h"

#include <string.h>

static void search(const u32 *program, const char *text)
{
	u32 groups = program[STP_REGEX_GROUPS];
	AUTO_FREE u32 *work = xcalloc(stp_regex_work_words(program), sizeof(u32));
	AUTO_FREE u32 *bounds = xcalloc(2 * (size_t)groups, sizeof(u32));
	int found = stp_regex_search(program, text, work, bounds);
	int found_without_groups = stp_regex_search(program, text, work, NULL);

	assert(groups <= STP_REGEX_MOST_GROUPS);
	assert(stp_regex_work_words(program) <= STP_REGEX_WORK_WORDS);
	assert(found == found_without_groups);
	for (size_t i = 0; found && i < groups; i++)
		assert(bounds[2 * i] == STP_REGEX_UNSET ||
		       (bounds[2 * i] <= bounds[2 * i + 1] && bounds[2 * i + 1] <= strlen(text)));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	AUTO_FREE char *input = text_of(data, size);
	AUTO_FREE char *pattern = xasprintf("%.*s", (int)strcspn(input, "\n"), input);
	const char *text = input + strlen(pattern);
	struct regex_program program = { 0 };
	struct arena arena = { 0 };

	if (!regex_compile(&arena, pattern, &program))
		search(program.words.items, text + (*text == '\n'));
	arena_free(&arena);
	return 0;
}
