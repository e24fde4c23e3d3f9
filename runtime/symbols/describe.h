/* The text of a frame.  The loader includes this too, so that both sides write the same.
 * Context: any. */
#ifndef STP_SYMBOLS_DESCRIBE_H
#define STP_SYMBOLS_DESCRIBE_H

#include "../format/sink.h"
#include "stp_stacks.h"

/* What is known of an address.  Each string is NULL if it is not known. */
struct stp_description {
	u64 address;
	const char *name;
	u64 offset, size;   /* in the symbol, or with no name in the object; and of the symbol */
	const char *object; /* "kernel", a module's name or a path */
	const char *file;
	u32 line;
	u8 is_interpreted, is_inlined; /* then it has no offset or size */
};

static inline struct stp_description stp_interpreted_description(const struct stp_frame *frame,
								 const char *name, const char *file)
{
	u64 language = STP_INTERPRETED_MARK - (frame->address >> STP_MARK_SHIFT);

	return (struct stp_description){ .address = frame->address,
					 .name = name,
					 .object = language == STP_PYTHON ? "python"
						   : language == STP_JAVA ? "java"
									  : "javascript",
					 .file = *file ? file : STP_NULL,
					 .line = frame->address & ((1U << STP_LINE_BITS) - 1),
					 .is_interpreted = 1,
					 .is_inlined = !!(frame->address & STP_INLINED_BIT) };
}

static inline void stp_sink_number(struct stp_sink *sink, u64 value, u32 base)
{
	char digits[20];
	int count = 0;

	do
		digits[count++] = "0123456789abcdef"[value % base];
	while (value /= base);
	while (count)
		sink_byte(sink, digits[--count]);
}

static inline void stp_sink_hex(struct stp_sink *sink, const char *before, u64 value)
{
	sink_text(sink, before);
	sink_text(sink, "0x");
	stp_sink_number(sink, value, 16);
}

/* Reads a number, with or without 0x, and moves *text past it. */
static inline u64 stp_read_hex(const char **text)
{
	const char *at = *text + ((*text)[0] == '0' && ((*text)[1] | 32) == 'x' ? 2 : 0);
	u64 value = 0;

	for (;; at++) {
		if (*at >= '0' && *at <= '9')
			value = value << 4 | (u64)(*at - '0');
		else if ((*at | 32) >= 'a' && (*at | 32) <= 'f')
			value = value << 4 | (u64)((*at | 32) - 'a' + 10);
		else
			break;
	}
	*text = at;
	return value;
}

/* Cuts up what sprint_symbol() wrote for stp_frame_code(): "name+0x1/0x2 [module]", or a number. */
static inline void stp_describe_kernel(const struct stp_frame *frame, char *text,
				       struct stp_description *description)
{
	char *end = text;
	const char *at;

	*description = (struct stp_description){ .address = frame->address };
	while (*end && *end != '+')
		end++;
	if (!*end)
		return;
	*end = '\0';
	at = end + 1;
	description->name = text;
	description->offset = stp_read_hex(&at) + frame->address - stp_frame_code(frame);
	at += *at == '/';
	description->size = stp_read_hex(&at);
	description->object = at[0] == ' ' && at[1] == '[' ? at + 2 : "kernel";
	for (end += at - end; *end && *end != ']';)
		end++;
	*end = '\0';
}

static inline void stp_sink_description(struct stp_sink *sink, const struct stp_description *it,
					enum stp_stack_style style)
{
	int is_full = style == STP_STYLE_FULL || style == STP_STYLE_LINES;
	const char *object = it->object;

	if (is_full || !it->name)
		stp_sink_hex(sink, is_full ? " " : "", it->address);
	if (it->name) {
		sink_text(sink, is_full ? " : " : "");
		sink_text(sink, it->name);
		sink_text(sink, it->is_inlined ? " (inlined)" : "");
	}
	if (it->name && !it->is_interpreted && !it->is_inlined) {
		stp_sink_hex(sink, "+", it->offset);
		if (is_full || style == STP_STYLE_DATA)
			stp_sink_hex(sink, "/", it->size);
	}
	if ((style == STP_STYLE_LINES || it->is_interpreted) && it->file) {
		sink_text(sink, " at ");
		sink_text(sink, it->file);
		sink_text(sink, it->line ? ":" : "");
		if (it->line)
			stp_sink_number(sink, it->line, 10);
	}
	if (!object || style == STP_STYLE_BRIEF)
		return;
	for (const char *at = object; style == STP_STYLE_SHORT && *at; at++)
		if (*at == '/')
			object = at + 1;
	sink_text(sink, " [");
	sink_text(sink, object);
	if (!it->name)
		stp_sink_hex(sink, "+", it->offset);
	sink_byte(sink, ']');
}

#endif
