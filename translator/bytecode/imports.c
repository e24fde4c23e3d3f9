/* The functions that the library calls and nothing defines: helpers, and facts about the kernel.
 * runtime/bpf/library.h declares them. */
#include "translator/bytecode/wasm.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#define LONGEST_IN_LINE 128
#define WORDS_AT_ONCE 3

/* The subject is MEMBER:OFFSET.  An array is read a word at a time. */
static struct code_value read_task(struct image *image, struct builder *b, const char *subject)
{
	struct image_target *target = image->target;
	size_t length = strcspn(subject, ":");
	const char *member = arena_printf(image->arena, "task_struct.%.*s", (int)length, subject);
	int64_t offset = target->answer(target, "offset", member);
	int64_t size = target->answer(target, "size", member);

	if (offset < 0)
		die("this kernel has no %s, which spile needs for BPF; use a newer spile, or a "
		    "module",
		    member);
	return code_add(
		b,
		(struct code_step){ .kind = CODE_TASK,
				    .op = target->answer(target, "is_pointer", member),
				    .size = size < 8 ? size : 8,
				    .offset = offset + strtol(subject + length + 1, NULL, 10) },
		NULL, 0);
}

/* The cast has the verifier take a number for the address of a struct.  It compiles to nothing, and
 * a load through its result gives 0 in place of a fault.  Any struct that starts with a word does.
 */
static struct code_value load_directly(struct image *image, struct builder *b, const char *size,
				       struct code_value address)
{
	struct image_target *target = image->target;
	int64_t cast = target->answer(target, "function_id", "bpf_rdonly_cast");

	if (!cast) /* the library tests for it, but the verifier cannot always see so */
		return code_number(0);
	return code_add(b,
			(struct code_step){ .kind = CODE_HELPER,
					    .size = strtol(size, NULL, 10),
					    .offset = cast,
					    .letters = "nn" },
			CODE_VALUES(address, code_number(target->answer(target, "struct_id",
									"timespec64"))));
}

/* The compiler calls these for any struct of more than a few words, and a call costs far more. */
static bool copy_in_line(struct builder *b, const char *name, const struct code_value *values)
{
	bool clears = same_text(name, "memset") && !values[1].reg && !values[1].number;
	struct code_value words[WORDS_AT_ONCE] = { 0 };

	if ((!clears && !same_text(name, "memcpy")) || values[2].reg || values[2].number % 8 ||
	    (uint64_t)values[2].number > LONGEST_IN_LINE)
		return false;
	for (int64_t at = 0; at < values[2].number; at += 8L * WORDS_AT_ONCE) {
		int64_t count = MIN((values[2].number - at) / 8, WORDS_AT_ONCE);

		for (int64_t i = 0; i < count && !clears; i++)
			words[i] = code_load(b, 8, values[1], at + 8 * i);
		for (int64_t i = 0; i < count; i++)
			code_store(b, 8, values[0], at + 8 * i, words[i]);
	}
	return true;
}

bool wasm_call_import(struct image *image, struct builder *b, const char *name,
		      const code_value_list *arguments, struct code_value *result)
{
	const char *subject = strchr(name, ':');

	if (!subject) {
		if (arguments->count != 3 || !copy_in_line(b, name, arguments->items))
			return false;
		*result = arguments->items[0];
		return true;
	}
	const char *question = arena_strndup(image->arena, name, subject++ - name);

	if (same_text(question, "helper"))
		*result = code_add(b,
				   (struct code_step){ .kind = CODE_HELPER,
						       .offset = strtol(subject, NULL, 10),
						       .letters = strrchr(name, ':') + 1 },
				   arguments->items, arguments->count);
	else if (same_text(question, "pause"))
		*result = code_add(b, (struct code_step){ .kind = CODE_PAUSE }, NULL, 0);
	else if (same_text(question, "frame"))
		*result = code_read(CODE_FRAME);
	else if (same_text(question, "load"))
		*result = load_directly(image, b, subject, arguments->items[0]);
	else if (same_text(question, "task"))
		*result = read_task(image, b, subject);
	else
		*result = code_number(image->target->answer(image->target, question, subject));
	return true;
}
