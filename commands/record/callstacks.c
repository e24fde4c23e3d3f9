#include "commands/record/callstacks.h"

#include <inttypes.h>
#include <string.h>

/* As in LTTng, a stack that is cut short ends with this address. */
#define CUT_ADDRESS UINT64_MAX

static void add_name(const struct stp_description *it, struct buffer *out)
{
	if (it->is_interpreted || it->is_inlined)
		buffer_printf(out, "%s%s", it->name, it->is_inlined ? " (inlined)" : "");
	else if (it->name || it->object)
		buffer_printf(out, "%s+0x%" PRIx64, it->name ?: it->object, (uint64_t)it->offset);
	else
		buffer_printf(out, "0x%" PRIx64, (uint64_t)it->address);
	if (it->file)
		buffer_printf(out, it->line ? " at %s:%u" : " at %s", it->file, it->line);
	buffer_add_char(out, '\0');
}

/* An inlined function has the address of the frame that it is in. */
static void add_stack(struct symboliser *symboliser, const struct stp_frame *frames, uint32_t count,
		      struct sighting sighting, bool is_cut, struct buffer *out)
{
	AUTO_BUFFER struct buffer names = { 0 };
	struct stp_description all[MOST_EXPANDED];
	size_t start = out->length;
	uint32_t total = is_cut;

	buffer_add(out, &total, sizeof(total));
	for (uint32_t i = 0; i < count; i++) {
		uint32_t found = symboliser_expand(symboliser, &frames[i], sighting, false, all);

		for (uint32_t k = 0; k < found; k++, total++) {
			buffer_add(out, &frames[i].address, sizeof(uint64_t));
			add_name(&all[k], &names);
		}
	}
	memcpy(out->data + start, &total, sizeof(total));
	if (is_cut)
		buffer_add(out, &(uint64_t){ CUT_ADDRESS }, sizeof(uint64_t));
	buffer_add(out, buffer_text(&names), names.length);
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
	struct sighting sighting = { stack->pid, event->time };

	buffer_clear(room);
	if (text_list_has(&schema->stacks, "callstack_kernel"))
		add_stack(symboliser, stack->frames, stack->kernel_count, sighting,
			  stack->kernel_cut, room);
	if (text_list_has(&schema->stacks, "callstack_user"))
		add_stack(symboliser, stack->frames + stack->kernel_count, stack->user_count,
			  sighting, stack->user_cut, room);
	buffer_add(room, start + size, event->size - sizeof(size) - size);
	event->data = room->data;
	event->size = room->length;
	return true;
}
