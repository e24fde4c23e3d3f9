#include "commands/profile/profile.h"

#include <string.h>
#include <sys/param.h>

void profile_free(struct profile *profile)
{
	arena_free(&profile->arena);
	*profile = (struct profile){ 0 };
}

/* The length of the character that starts the text, or 0 unless it is printable, and fit for XML.
 */
static size_t printable_length(const unsigned char *text)
{
	static const uint32_t least[] = { [2] = 0xa0, [3] = 0x800, [4] = 0x10000 };

	if (*text < 0xc0 || *text >= 0xf8)
		return *text >= ' ' && *text < 0x7f;
	size_t length = *text < 0xe0 ? 2 : *text < 0xf0 ? 3 : 4;
	uint32_t code = *text & (0x7f >> length);

	for (size_t i = 1; i < length; i++) {
		if ((text[i] & 0xc0) != 0x80)
			return 0;
		code = code << 6 | (text[i] & 0x3f);
	}
	bool is_reserved = (code >= 0xd800 && code < 0xe000) || code == 0xfffe || code == 0xffff;

	return code < least[length] || code > 0x10ffff || is_reserved ? 0 : length;
}

const char *profile_text(struct profile *profile, const char *text)
{
	char *kept = table_get(&profile->texts, text);

	if (kept)
		return kept;
	AUTO_FREE char *clean = xstrdup(text);

	for (char *at = clean; *at;) {
		size_t length = printable_length((unsigned char *)at);

		if (!length)
			*at = '?';
		at += length;
	}
	kept = table_get(&profile->texts, clean);
	if (!kept) {
		kept = arena_strdup(&profile->arena, clean);
		table_put(&profile->arena, &profile->texts, kept, kept);
	}
	return kept;
}

uint32_t profile_add_frame(struct profile *profile, struct frame frame)
{
	frame.name = profile_text(profile, *frame.name ? frame.name : "?");
	frame.object = profile_text(profile, frame.object);
	frame.file = profile_text(profile, frame.file ?: "");
	frame.build_id = profile_text(profile, frame.build_id ?: "");
	return key_number(&profile->arena, &profile->frames, &frame, sizeof(frame));
}

uint32_t profile_add_process(struct profile *profile, const char *command, int64_t pid)
{
	struct process process = { profile_text(profile, *command ? command : "?"), pid };

	return key_number(&profile->arena, &profile->processes, &process, sizeof(process));
}

/* Sums stop at the most that a saved profile can hold. */
static void add_count(struct count *sum, struct count count)
{
	sum->samples = MIN(sum->samples + count.samples, INT64_MAX);
	sum->weight = MIN(sum->weight + count.weight, INT64_MAX);
}

uint32_t profile_add_stack(struct profile *profile, const struct stack *stack, struct count count)
{
	uint32_t number = key_number(&profile->arena, &profile->stacks, stack,
				     sizeof(*stack) + stack->depth * sizeof(*stack->frames));

	if (number == profile->counts.count)
		vec_push(&profile->arena, &profile->counts, (struct count){ 0 });
	add_count(&profile->counts.items[number], count);
	return number;
}

struct count profile_total(const struct profile *profile, uint32_t event)
{
	struct count total = { 0 };

	vec_each(count, &profile->counts)
		if (profile_stack(profile, count_index)->event == event)
			add_count(&total, count);
	return total;
}

double event_scale(const struct event *event, double count)
{
	return event->share ? count * WHOLE_SHARE / event->share : count;
}

uint64_t rounded_count(double value)
{
	return value < 0x1p62 ? (uint64_t)(value + 0.5) : UINT64_C(1) << 62;
}
