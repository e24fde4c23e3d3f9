/* The names and lines of addresses as values, from the tables that the loader has given. */
#include "data/result.h"
#include "stp_operations.h"
#include "symbols/interpreted.h"

static int find_symbol(const struct stp_table *names, u64 offset, u32 back,
		       struct stp_description *description)
{
	const struct stp_text_row *row = stp_table_row(names, offset - back);

	if (!row || offset - back - row->offset >= row->number || row->text >= names->extra_size)
		return 0;
	description->name = stp_table_extra(names) + row->text;
	description->offset = offset - row->offset;
	description->size = row->number;
	return 1;
}

static void describe(struct stp_context *c, const struct stp_frame *frame,
		     struct stp_description *description)
{
	u32 back = frame->address - stp_frame_code(frame);
	const struct stp_table *names;

	*description = (struct stp_description){ .address = frame->address };
	if (stp_describe_interpreted(frame, description) || frame->kind != STP_FRAME_FILE)
		return;
	description->object = stp_object_path(frame->object);
	description->offset = frame->offset;
	names = stp_object_table(frame->object, STP_TABLE_NAMES);
	if (names && !find_symbol(names, frame->offset, back, description) &&
	    frame->flags & STP_FRAME_GIVEN)
		find_symbol(names, frame->offset, !back, description);
}

static struct stp_frame place(struct stp_context *c, u64 address)
{
	struct stp_frame frame = { .address = address };

	stp_place_given(c, &frame, 1, STP_NULL);
	return frame;
}

STP_OPERATION(const char *, stp_usymname, struct stp_context *c, char *out, s64 address)
{
	return stp_name_result(c, out, place(c, address), describe);
}

STP_OPERATION(const char *, stp_usymdata, struct stp_context *c, char *out, s64 address)
{
	return stp_data_result(c, out, place(c, address), describe);
}

STP_OPERATION(const char *, stp_umodname, struct stp_context *c, char *out, s64 address)
{
	return stp_object_result(c, out, place(c, address), describe, "umodname",
				 "no mapped program or library");
}

static const struct stp_table *layout_of(struct stp_context *c, const struct stp_frame *frame)
{
	const struct stp_table *layout = frame->kind == STP_FRAME_FILE
						 ? stp_object_table(frame->object, STP_TABLE_LAYOUT)
						 : STP_NULL;

	if (frame->kind != STP_FRAME_FILE)
		stp_fail(c, "%#llx is in no mapped program or library", frame->address);
	else if (!layout || !layout->rows)
		stp_fail(c, "%s has not been read yet; name it with -d, or use try/catch",
			 stp_object_path(frame->object));
	return c->failed ? STP_NULL : layout;
}

STP_OPERATION(s64, stp_umodaddr, struct stp_context *c, s64 address)
{
	struct stp_frame frame = place(c, address);
	const struct stp_table *layout = layout_of(c, &frame);
	const struct stp_text_row *segment =
		layout ? stp_table_row(layout, frame.offset) : STP_NULL;

	return segment ? (s64)(frame.offset - segment->offset + segment->number) : 0;
}

STP_OPERATION(const char *, stp_umodbuildid, struct stp_context *c, char *out, s64 address)
{
	struct stp_frame frame = place(c, address);
	const struct stp_table *layout = layout_of(c, &frame);

	return layout ? result_text(out, stp_table_extra(layout)) : "";
}

STP_OPERATION(const char *, stp_sprint_ubacktrace, struct stp_context *c, char *out,
	      const char *origins)
{
	return stp_trace_lines(c, out, stp_user_trace(c), describe, STP_STYLE_SHORT, origins[0]);
}

STP_OPERATION(const char *, stp_sprint_usyms, struct stp_context *c, char *out, const char *text,
	      const char *origins)
{
	struct stp_trace *trace = stp_trace_parse(c, text, STP_FRAME_UNMAPPED);

	stp_place_given(c, trace->frames, trace->count, text);
	return stp_trace_lines(c, out, trace, describe, STP_STYLE_FULL, origins[0]);
}

STP_OPERATION(const char *, stp_usymfileline, struct stp_context *c, char *out, s64 address,
	      s64 parts)
{
	struct stp_frame frame = place(c, address);
	struct stp_description it;

	if (stp_describe_interpreted(&frame, &it) && it.file && (it.line || parts == 1))
		return stp_place_result(out, it.file, it.line, parts);
	if (frame.kind != STP_FRAME_FILE)
		return stp_hex_result(out, address);
	return stp_line_result(out, stp_object_table(frame.object, STP_TABLE_LINES), frame.offset,
			       address, parts);
}

STP_OPERATION(const char *, stp_symfileline, struct stp_context *c, char *out, s64 address,
	      s64 parts)
{
	const struct stp_table *lines = stp_object_table(STP_KERNEL_OBJECT, STP_TABLE_LINES);

	return stp_line_result(out, lines, lines ? address - lines->base : 0, address, parts);
}

STP_OPERATION(const char *, stp_probefunc, struct stp_context *c, char *out)
{
	const struct stp_site *site = c->site;
	int has_returned = (site->flags & (STP_SITE_RETURN | STP_SITE_SYSCALL)) == STP_SITE_RETURN;
	s64 address;

	if (site->function && (!has_returned || !c->regs))
		return result_text(out, site->function);
	if (stp_user_mode(c))
		return stp_usymname(c, out, stp_uaddr(c));
	address = stp_addr(c);
	return address ? stp_symname(c, out, address) : "";
}
