/* Kernel stacks and symbols, and the record that carries any stack: tapsets/stacks.stp. */
#include "compat/basics.h"
#include "stp_event.h"
#include "stp_operations.h"
#include "stp_out.h"
#include "stp_probes.h"
#include "stp_string.h"
#include "symbols/interpreted.h"

/* Of a name in a record.  Only Rust's are longer, and those are cut. */
#define NAME_ROOM 256

STP_OPERATION(s64, stp_user_mode, struct stp_context *c)
{
	if (c->site->flags & STP_SITE_SYSCALL)
		return 0;
	return c->regs && !stp_addr(c);
}

struct stp_trace *stp_kernel_trace(struct stp_context *c)
{
	struct stp_trace *trace = &stp_stack_room(c)->kernel;

	if (stp_trace_renew(c, trace) && !stp_user_mode(c))
		stp_unwind_kernel(c, trace);
	return trace;
}

STP_OPERATION(const char *, stp_backtrace, struct stp_context *c, char *out)
{
	return stp_trace_hex(out, stp_kernel_trace(c), -1, true);
}

STP_OPERATION(const char *, stp_callers, struct stp_context *c, char *out, s64 levels)
{
	return stp_trace_hex(out, stp_kernel_trace(c), levels, false);
}

STP_OPERATION(s64, stp_stack_level, struct stp_context *c, s64 level)
{
	return stp_trace_level(c, stp_kernel_trace(c), level, "stack");
}

static bool is_returning(struct stp_context *c)
{
	return c->site->flags & STP_SITE_RETURN && stp_addr(c);
}

STP_OPERATION(s64, stp_caller_addr, struct stp_context *c)
{
	const struct stp_trace *trace = stp_kernel_trace(c);
	u32 level = is_returning(c) ? 0 : 1;

	return level < trace->count ? trace->frames[level].address : 0;
}

static char *look_up(struct stp_context *c, const struct stp_frame *frame)
{
	char *text = stp_stack_room(c)->symbol;

	stp_look_up_symbol(text, stp_frame_code(frame));
	return text;
}

static void describe(struct stp_context *c, const struct stp_frame *frame,
		     struct stp_description *description)
{
	stp_describe_kernel(frame, look_up(c, frame), description);
}

static struct stp_frame frame_at(u64 address)
{
	return (struct stp_frame){ .address = address };
}

STP_OPERATION(const char *, stp_symname, struct stp_context *c, char *out, s64 address)
{
	return stp_name_result(c, out, frame_at(address), describe);
}

STP_OPERATION(const char *, stp_symdata, struct stp_context *c, char *out, s64 address)
{
	return stp_data_result(c, out, frame_at(address), describe);
}

STP_OPERATION(const char *, stp_modname, struct stp_context *c, char *out, s64 address)
{
	return stp_object_result(c, out, frame_at(address), describe, "modname",
				 "neither the kernel nor a module");
}

STP_OPERATION(const char *, stp_sprint_backtrace, struct stp_context *c, char *out)
{
	return stp_trace_lines(c, out, stp_kernel_trace(c), describe, STP_STYLE_SHORT, STP_OWN);
}

/* A call that never returns can be the last of its function, so that it returns to the next. */
static struct stp_trace *parse(struct stp_context *c, const char *text)
{
	struct stp_trace *trace = stp_trace_parse(c, text, STP_FRAME_KERNEL);

	for (u32 i = 1; i < trace->count; i++)
		if (stp_follows_call(c, &trace->frames[i].address))
			trace->frames[i].flags |= STP_FRAME_AFTER_CALL;
	return trace;
}

STP_OPERATION(const char *, stp_sprint_syms, struct stp_context *c, char *out, const char *text)
{
	return stp_trace_lines(c, out, parse(c, text), describe, STP_STYLE_FULL, STP_OWN);
}

/* The address of the function whose return this is, if it is in the kernel itself; or 0. */
static u64 returning_function(const struct stp_site *site)
{
	const struct stp_at_code *code = &site->at.code;

	if (site->at.kind != STP_AT_CODE || code->module.name)
		return 0;
	return code->options & STP_CODE_ABSOLUTE ? code->address
						 : stp_module.addresses[code->address];
}

STP_OPERATION(const char *, stp_probemod, struct stp_context *c, char *out)
{
	const struct stp_trace *trace = stp_kernel_trace(c);
	const char *point = c->site->point ?: "";
	static const char module[] = "module(\"";
	s64 at = stp_strpos(c, point, module);

	/* At a return, the registers are the caller's already. */
	if (at >= 0) {
		point += at + sizeof(module) - 1;
		return result_prefix(out, point, stp_strpos(c, point, "\""));
	}
	if (returning_function(c->site))
		return "kernel";
	if (trace->count)
		return stp_modname(c, out, trace->frames[0].address);
	stp_fail(c, "probemod: probe %s is not in the kernel or a module", point);
	return "";
}

/* The record. */

static u64 *named_slot(struct stp_stack_room *room, const struct stp_frame *frame)
{
	return &room->named[stp_hash_long(0, stp_frame_code(frame)) >> (64 - STP_NAMED_BITS)];
}

static bool wants_name(struct stp_stack_room *room, struct stp_frame *frame, int all_names)
{
	bool is_named = all_names || *named_slot(room, frame) != stp_frame_code(frame);

	frame->flags = (frame->flags & ~STP_FRAME_NAMED) | is_named * STP_FRAME_NAMED;
	return is_named;
}

u32 stp_stack_choose(struct stp_context *c, struct stp_trace *kernel, struct stp_trace *user,
		     int all_names)
{
	struct stp_stack_room *room = stp_stack_room(c);
	u32 size = sizeof(struct stp_stack) + (user ? user->count * sizeof(struct stp_frame) : 0);
	u32 count = kernel ? kernel->count : 0, names = 0;

	room->kernel_half = kernel;
	room->user_half = user;
	for (struct stp_frame *frame = count ? kernel->frames : NULL, *end = frame + count;
	     frame < end; frame++)
		names += wants_name(room, frame, all_names);
	for (u32 i = 0; user && i < user->count; i++)
		if (user->frames[i].kind == STP_FRAME_INTERPRETED)
			names += 2 * wants_name(room, &user->frames[i], all_names);
	room->names_to_put = names;
	return size + count * sizeof(struct stp_frame) + names * NAME_ROOM;
}

static char *put_frames(char *at, const struct stp_trace *trace, u16 *count, u8 *cut)
{
	if (!trace)
		return at;
	*count = trace->count;
	*cut = trace->cut;
	memcpy(at, trace->frames, trace->count * sizeof(*trace->frames));
	return at + trace->count * sizeof(*trace->frames);
}

char *stp_stack_put(struct stp_context *c, char *at)
{
	struct stp_stack_room *room = stp_stack_room(c);
	struct stp_stack *stack = (struct stp_stack *)at;

	*stack = (struct stp_stack){ .version = STP_STACK_VERSION,
				     .pid = stp_pid(c),
				     .tid = stp_tid(c) };
	stp_put_procname(stack->command);
	at = put_frames(at + sizeof(*stack), room->kernel_half, &stack->kernel_count,
			&stack->kernel_cut);
	at = put_frames(at, room->user_half, &stack->user_count, &stack->user_cut);
	for (u32 i = 0; room->names_to_put && i < stack->kernel_count; i++) {
		const struct stp_frame *frame = &room->kernel_half->frames[i];
		const char *name;

		if (!(frame->flags & STP_FRAME_NAMED))
			continue;
		name = look_up(c, frame);
		at = stp_put_string(at, name, NAME_ROOM);

		/* What is outside the kernel itself can make way for other code. */
		if (strchr(name, '+') && !strchr(name, '['))
			*named_slot(room, frame) = stp_frame_code(frame);
	}
	for (u32 i = 0; room->names_to_put && i < stack->user_count; i++) {
		const struct stp_frame *frame = &room->user_half->frames[i];
		struct stp_description it;

		if (!(frame->flags & STP_FRAME_NAMED) || !stp_describe_interpreted(frame, &it))
			continue;
		at = stp_put_string(stp_put_string(at, it.name, NAME_ROOM), it.file ?: "",
				    NAME_ROOM);
		*named_slot(room, frame) = frame->address;
	}
	return at;
}

void stp_stack_write(struct stp_context *c, u32 record_kind, u32 size, u8 style)
{
	char *start = stp_out_reserve(c, size), *end;

	if (!start)
		return;
	end = stp_stack_put(c, start);
	((struct stp_stack *)start)->style = style;
	stp_out_commit(c, record_kind, end);
}

static void print(struct stp_context *c, struct stp_trace *trace, s64 style)
{
	stp_stack_write(c, STP_RECORD_STACK, stp_stack_choose(c, trace, NULL, false), style);
}

static void print_return(struct stp_context *c)
{
	struct stp_frame function = frame_at(returning_function(c->site));
	struct stp_description description;
	char *start = stp_out_reserve(c, sizeof(u32) + 2 * NAME_ROOM);
	struct stp_sink sink = { .room = 2 * NAME_ROOM };

	if (!start)
		return;
	describe(c, &function, &description);
	sink.data = start + sizeof(u32);
	sink_text(&sink, "Returning from: ");
	if (description.name) {
		stp_sink_description(&sink, &description, STP_STYLE_FULL);
	} else {
		sink_byte(&sink, ' ');
		sink_text(&sink, c->site->function ?: c->site->point);
	}
	sink_text(&sink, "\nReturning to  : ");
	*(u32 *)start = min(sink.length, sink.room);
	stp_out_commit(c, STP_RECORD_TEXT, sink.data + *(u32 *)start);
}

STP_OPERATION(void, stp_print_backtrace, struct stp_context *c, s64 style)
{
	if (is_returning(c))
		print_return(c);
	print(c, stp_kernel_trace(c), style);
}

STP_OPERATION(void, stp_print_syms, struct stp_context *c, const char *text)
{
	print(c, parse(c, text), STP_STYLE_FULL);
}
