/* Any section .note.stapsdt gives some markers, and each argument of those gives an expression or
 * an error. */
#include "translator/providers/user/notes.h"
#include "testsuite/fuzz/fuzz.h"
#include "translator/providers/user/user.h"

/* These stand for the rest of the translator, and for a file with one symbol. */

struct Elf *dbg_elf(struct dbg_object *object)
{
	(void)object;
	return NULL;
}

bool dbg_find_symbol(struct dbg_object *object, const char *name, struct dbg_symbol *out)
{
	(void)object;
	*out = (struct dbg_symbol){ .address = 0x4000 };
	return same_text(name, "known");
}

struct expr *read_argument(struct unit *u, struct span span, int64_t index)
{
	return expr_number(u->arena, span, index);
}

struct expr *unit_call_runtime(struct unit *u, struct span span, enum runtime_row row, ...)
{
	return expr_number(u->arena, span, row);
}

struct expr *unit_invalid(struct unit *u, struct span span, const char *format, ...)
{
	(void)format;
	return expr_number(u->arena, span, 0);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct arena arena = { 0 };
	struct kernel kernel = { .arena = &arena, .config_read = true };
	struct unit unit = { .arena = &arena, .kernel = &kernel };

	for (size_t word = 4; word <= 8; word += 4) {
		marker_list markers = markers_read(&arena, data, size, word, size % 2 * 0x2000);

		vec_each(marker, &markers) {
			struct dbg_site code = { .address = marker->address };

			assert(strlen(marker->provider) + strlen(marker->name) < size);
			vec_each(operand, &marker->arguments)
				assert(marker_operand(&unit, &code, operand, (struct span){ 0 }));
		}
	}
	arena_free(&arena);
	return 0;
}
