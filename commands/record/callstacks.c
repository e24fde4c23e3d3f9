#include "commands/record/callstacks.h"

#include <inttypes.h>
#include <string.h>

/* As in LTTng, a stack that is cut short ends with this address. */
#define CUT_ADDRESS UINT64_MAX

static void add_name(struct symboliser *symboliser, const struct stp_frame *frame,
		     struct buffer *out)
{
	struct stp_description found = symboliser_describe(symboliser, frame, false);

	if (found.is_interpreted)
		buffer_printf(out, "%s at %s:%u", found.name, found.file, found.line);
	else if (found.name || found.object)
		buffer_printf(out, "%s+0x%" PRIx64, found.name ?: found.object,
			      (uint64_t)found.offset);
	else
		buffer_printf(out, "0x%" PRIx64, (uint64_t)frame->address);
	buffer_add_char(out, '\0');
}

static void add_stack(struct symboliser *symboliser, const struct stp_frame *frames, uint32_t count,
		      bool is_cut, struct buffer *out)
{
	buffer_add(out, &(uint32_t){ count + is_cut }, sizeof(uint32_t));
	for (uint32_t i = 0; i < count; i++)
		buffer_add(out, &frames[i].address, sizeof(uint64_t));
	if (is_cut)
		buffer_add(out, &(uint64_t){ CUT_ADDRESS }, sizeof(uint64_t));
	for (uint32_t i = 0; i < count; i++)
		add_name(symboliser, &frames[i], out);
	if (is_cut)
		buffer_add(out, STP_CUT_MARK, sizeof(STP_CUT_MARK));
}

bool callstacks_convert(struct symboliser *symboliser, const struct schema *schema,
			struct event *event, struct buffer *room)
{
	const char *start = event->data + sizeof(uint64_t);
	uint64_t size;

	if (event->size < sizeof(size))
		return false;
	memcpy(&size, event->data, sizeof(size));
	if (size > event->size - sizeof(size))
		return false;
	const struct stp_stack *stack = symboliser_read(symboliser, start, size);

	if (!stack)
		return false;
	buffer_clear(room);
	if (text_list_has(&schema->stacks, "callstack_kernel"))
		add_stack(symboliser, stack->frames, stack->kernel_count, stack->kernel_cut, room);
	if (text_list_has(&schema->stacks, "callstack_user"))
		add_stack(symboliser, stack->frames + stack->kernel_count, stack->user_count,
			  stack->user_cut, room);
	buffer_add(room, start + size, event->size - sizeof(size) - size);
	event->data = room->data;
	event->size = room->length;
	return true;
}
