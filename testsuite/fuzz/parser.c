/* Any text gives either an error or a tree, and the tree survives being printed. */
#include "testsuite/fuzz/fuzz.h"
#include "testsuite/unit/parsing.h"

enum {
	MOST_TREE_BYTES = 1 << 20 /* the text of a larger tree might pass a limit */
};

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct parsing t;

	parsing_open(&t);
	struct script *script = parsing_parse(&t, data, size, SOURCE_STANDARD);

	assert(!script == (t.diag.errors > 0));
	if (script && t.arena.total < MOST_TREE_BYTES) {
		bool survives = survives_printing(&t, script);

		assert(survives);
	}
	parsing_close(&t);
	return 0;
}
