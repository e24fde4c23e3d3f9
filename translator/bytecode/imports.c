/* The functions that the library calls and nothing defines: helpers, and facts about the kernel.
 * runtime/bpf/library.h declares them. */
#include "translator/bytecode/wasm.h"

#include <stdlib.h>
#include <string.h>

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

bool wasm_call_import(struct image *image, struct builder *b, const char *name,
		      const code_value_list *arguments, struct code_value *result)
{
	const char *subject = strchr(name, ':');

	if (!subject)
		return false;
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
	else if (same_text(question, "task"))
		*result = read_task(image, b, subject);
	else
		*result = code_number(image->target->answer(image->target, question, subject));
	return true;
}
