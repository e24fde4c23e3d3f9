/* Unwinds the current task's user stack in place: tapsets/stacks_user.stp. */
#include "stp_operations.h"
#include "stp_out.h"
#include "stp_string.h"
#include "cpu/frames.h"
#include "cpu/user_stack.h"
#include "symbols/interpreted.h"

#define STACK_ALIGNMENT 16
#define HAS_LINK_REGISTER (ARCH_LINK_REGISTER < ARCH_REGISTERS)

struct cursor {
	u64 registers[ARCH_REGISTERS];
	u64 known;  /* a bit for each register */
	u64 stored; /* the same, for those of which only the address on the stack is known yet */
	u32 word;
	bool has_lost_sp; /* as a frame record may not say where its frame ends */
	enum stp_cut cut;
	struct stp_unwind_rule plain;
	struct stp_space space;
	struct stp_bare_frame *bare;
	struct stp_interpreted_walk interpreted;
	struct stp_generator generator;
};

static bool read_word(struct cursor *cursor, u64 address, u64 *value)
{
	if (stp_read_user_word(address, cursor->word, value))
		return true;
	cursor->cut = STP_CUT_UNREADABLE;
	return false;
}

/* Most frames store registers that no later one is based on, so they are read only when needed. */
static bool is_known(struct cursor *cursor, u32 reg)
{
	if (reg >= ARCH_REGISTERS)
		return false;
	if (cursor->stored & BIT(reg) &&
	    read_word(cursor, cursor->registers[reg], &cursor->registers[reg]))
		cursor->known |= BIT(reg);
	cursor->stored &= ~BIT(reg);
	return cursor->known & BIT(reg);
}

/* Go notes the goroutine, whose second word is the top of its stack, and how deep that was.  If it
 * was on the thread's own stack already, it notes 0 and the stack pointer. */
static noinline bool find_goroutine(struct cursor *cursor, u64 note, u64 *sp)
{
	u64 goroutine, depth;

	if (!read_word(cursor, note, &goroutine) ||
	    !read_word(cursor, note + sizeof(u64), &depth) ||
	    (goroutine && !read_word(cursor, goroutine + sizeof(u64), sp)))
		return false;
	*sp = goroutine ? *sp - depth : depth;
	return true;
}

STP_INLINE bool evaluate(struct cursor *cursor, const struct stp_location *at, u64 frame,
			 u64 *value)
{
	if (at->kind == STP_AT_FRAME)
		return read_word(cursor, frame + at->offset, value);
	if (!is_known(cursor, at->reg))
		return false;
	*value = cursor->registers[at->reg] + at->offset;
	switch (at->kind) {
	case STP_AT_VALUE:
		return true;
	case STP_AT_PLT:
		if (cursor->registers[ARCH_INSTRUCTION_POINTER] % 16 >= at->extra)
			*value += cursor->word;
		return true;
	case STP_AT_POINTER:
		if (!read_word(cursor, *value, value))
			return false;
		*value += at->extra;
		return true;
	case STP_AT_GOROUTINE:
		if (!HAS_LINK_REGISTER || !find_goroutine(cursor, *value - at->offset, value))
			return false;
		*value += at->offset;
		return true;
	default:
		return false;
	}
}

/* Without the stack pointer, a frame is found from where it keeps its caller's frame pointer. */
STP_INLINE bool find_frame(struct cursor *cursor, const struct stp_unwind_rule *rule, u64 *frame)
{
	if (!HAS_LINK_REGISTER || !cursor->has_lost_sp || rule == &cursor->plain ||
	    rule->frame.reg != ARCH_STACK_POINTER)
		return evaluate(cursor, &rule->frame, 0, frame);
	if (rule->kept[0].kind != STP_AT_FRAME || !is_known(cursor, ARCH_FRAME_POINTER))
		return false;
	*frame = cursor->registers[ARCH_FRAME_POINTER] - rule->kept[0].offset;
	return true;
}

/* Moves to the calling frame.  On failure cursor->cut says why. */
static bool step(struct cursor *cursor, const struct stp_unwind_rule *rule)
{
	u64 known = BIT(ARCH_STACK_POINTER) | BIT(ARCH_INSTRUCTION_POINTER);
	u64 stored = 0;
	u64 frame, address, kept[STP_KEPT_REGISTERS] = { 0 };

	cursor->cut = STP_CUT_NO_RULE;
	if (!find_frame(cursor, rule, &frame))
		return false;

	if (frame < cursor->registers[ARCH_STACK_POINTER] && !rule->is_signal &&
	    ((rule->frame.kind != STP_AT_VALUE && rule->frame.kind != STP_AT_GOROUTINE) ||
	     rule->frame.extra != STP_SWITCHES_STACKS))
		return false;
	if (!evaluate(cursor, &rule->return_address, frame, &address))
		return false;
	_Pragma("GCC unroll 2") for (int i = 0; i < STP_KEPT_REGISTERS; i++)
	{
		u32 reg = ARCH_KEPT_REGISTER(i);

		if (rule->kept[i].kind == STP_AT_SAME) {
			kept[i] = cursor->registers[reg];
			known |= cursor->known & BIT(reg);
			stored |= cursor->stored & BIT(reg);
		} else if (rule->kept[i].kind == STP_AT_FRAME) {
			kept[i] = frame + rule->kept[i].offset;
			stored |= BIT(reg);
		} else if (evaluate(cursor, &rule->kept[i], frame, &kept[i])) {
			known |= BIT(reg);
		}
	}
	_Pragma("GCC unroll 2") for (int i = 0; i < STP_KEPT_REGISTERS; i++)
		cursor->registers[ARCH_KEPT_REGISTER(i)] = kept[i];
	cursor->registers[ARCH_STACK_POINTER] = frame;
	cursor->registers[ARCH_INSTRUCTION_POINTER] =
		rule->is_signal ? stp_undo_step(address)
				: arch_real_return(address, frame, &rule->return_address);
	if (HAS_LINK_REGISTER)
		cursor->has_lost_sp = rule == &cursor->plain && !cursor->bare->caller_sp;
	cursor->known = known;
	cursor->stored = stored;
	cursor->cut = STP_CUT_NONE;
	return true;
}

/* Most frames have been seen before, and a search of the table is the dearest part of a step. */
static const struct stp_unwind_rule *find_rule(struct stp_context *c, const struct stp_table *table,
					       const struct stp_frame *frame)
{
	u64 offset = frame->offset - (frame->address - stp_frame_code(frame));
	u64 key = offset * (STP_MOST_OBJECTS + 1) + frame->object;
	struct stp_known_rule *known =
		&stp_stack_room(c)->rules[stp_hash_long(0, (s64)key) >> (64 - STP_RULE_BITS)];
	const struct stp_unwind_rule *rules = (const void *)stp_table_extra(table);
	const struct stp_unwind_row *row;

	if (known->key != key) {
		row = stp_table_row(table, offset);
		known->key = key;
		known->rule = row && row->rule < table->extra_size / sizeof(*rules)
				      ? &rules[row->rule]
				      : NULL;
	}
	return known->rule;
}

/* For code with no table: the dynamic linker's entry, which is where the stack began, or the end of
 * a chain of frame pointers. */
static bool is_outermost(struct cursor *cursor, bool in_chain)
{
	if (stp_stack_start() - cursor->registers[ARCH_STACK_POINTER] <= STACK_ALIGNMENT)
		return true;
	return in_chain && is_known(cursor, ARCH_FRAME_POINTER) &&
	       !cursor->registers[ARCH_FRAME_POINTER];
}

/* Eight bytes of it, or 0. */
static u64 code_at(u64 address)
{
	u64 code;

	return stp_read_user_word(address, sizeof(code), &code) ? code : 0;
}

STP_INLINE enum stp_call_kind judge_slot(void *data, u64 slot)
{
	struct cursor *cursor = data;
	u64 word, address;

	if (!stp_read_user_word(slot, cursor->word, &word))
		return STP_CALL_NONE;
	address = stp_undo_return_probe(arch_unsigned(word), slot);
	if (!stp_space_may_run(&cursor->space, address))
		return STP_CALL_NONE;

	/* Unless it is known to be code, it may be a device's memory, which must not be read. */
	if (!cursor->space.is_live)
		return STP_CALL_DIRECT;
	return stp_bare_call_before(cursor->bare, address)
		       ?: code_at(address) == ARCH_END_OF_SIGNAL ? STP_CALL_INDIRECT
								 : STP_CALL_NONE;
}

static bool is_chained(const struct stp_bare_frame *bare)
{
	return bare->fp_slot && bare->fp_slot == bare->fp;
}

/* Prepares cursor->bare for code that has no table. */
static noinline void start_bare(struct cursor *cursor, bool after_call)
{
	struct stp_bare_frame *bare = cursor->bare;
	const u64 *registers = cursor->registers;

	bare->ip = registers[ARCH_INSTRUCTION_POINTER];
	bare->sp = cursor->has_lost_sp ? 0 : registers[ARCH_STACK_POINTER];
	bare->fp = is_known(cursor, ARCH_FRAME_POINTER) ? registers[ARCH_FRAME_POINTER] : 0;
	if (HAS_LINK_REGISTER)
		bare->lr = arch_unsigned(registers[ARCH_LINK_REGISTER % ARCH_REGISTERS]);
	bare->word = cursor->word;
	bare->is_user = STP_USER_QUIETLY;
	bare->after_call = after_call;
	arch_start_frame(bare);
}

/* Has any interpreter that made the code of the trace's last frame name it, and find its caller. */
static noinline enum stp_caller ask_generator(struct stp_context *c, struct cursor *cursor,
					      struct stp_trace *trace)
{
	const struct stp_frame *frame = &trace->frames[trace->count - 1];
	struct stp_generator *generator = &cursor->generator;
	const struct stp_interpreter *interpreter;
	u32 object = frame->kind == STP_FRAME_FILE ? frame->object : 0;

	if (frame->kind == STP_FRAME_ANONYMOUS && cursor->word == sizeof(u64)) {
		if (!generator->was_sought)
			stp_find_generator(c, &cursor->space, frame->start, generator);
		object = generator->object;
	}
	interpreter = object ? stp_interpreter_of(object) : NULL;
	if (interpreter && interpreter->language == STP_JAVASCRIPT)
		return stp_v8_step(c, object, cursor->bare, trace);
	if (interpreter && frame->kind == STP_FRAME_ANONYMOUS)
		return stp_java_step(c, generator, cursor->bare, cursor->registers, trace);
	return STP_CALLER_FOREIGN;
}

/* A thread's first function in musl never returns, so its code does not tell where its return
 * address is.  But the frame is small, and the address can be recognised. */
static noinline bool find_end_of_thread(struct cursor *cursor)
{
	struct stp_bare_frame *bare = cursor->bare;
	u64 slot = bare->sp, address;

	if (!cursor->space.is_live)
		return false;
	for (; !judge_slot(cursor, slot); slot += sizeof(u64))
		if (slot >= bare->sp + 8 * sizeof(u64))
			return false;
	if (!stp_read_user_word(slot, sizeof(address), &address) ||
	    code_at(address) != ARCH_END_OF_THREAD)
		return false;
	bare->return_slot = slot;
	bare->caller_sp = slot + sizeof(u64);
	bare->fp_slot = 0;
	return true;
}

/* Makes cursor->plain, which leads to the caller that is known or else to the one that it finds. */
static noinline bool make_rule(struct cursor *cursor, bool at_entry, enum stp_caller caller)
{
	struct stp_bare_frame *bare = cursor->bare;
	const u64 *registers = cursor->registers;
	u32 base;
	u64 frame;

	if (caller == STP_CALLER_LOST ||
	    (!caller && !at_entry && !arch_find_caller(bare, judge_slot, cursor) &&
	     !find_end_of_thread(cursor)))
		return false;
	/* What the frame pointer leads to may be on another stack. */
	base = is_chained(bare) ? ARCH_FRAME_POINTER : ARCH_STACK_POINTER;
	frame = bare->caller_sp ?: is_chained(bare) ? bare->fp + 2 * bare->word : bare->sp;
	cursor->plain = (struct stp_unwind_rule){
		.frame = { .kind = STP_AT_VALUE, .reg = base, .offset = frame - registers[base] },
		.return_address = { .kind = bare->return_slot ? STP_AT_FRAME : STP_AT_VALUE,
				    .reg = ARCH_LINK_REGISTER,
				    .offset = bare->return_slot ? bare->return_slot - frame : 0 },
		.kept = { { .kind = bare->fp_slot ? STP_AT_FRAME : STP_AT_SAME,
			    .offset = bare->fp_slot - frame },
			  { .kind = at_entry ? STP_AT_SAME : STP_AT_NOWHERE } },
	};
	return true;
}

static enum stp_cut walk(struct stp_context *c, struct cursor *cursor, struct stp_trace *trace,
			 bool at_entry)
{
	u32 depth = stp_trace_depth(trace);
	bool guessed = false, in_chain = false;
	u8 flags = 0;

	for (;; at_entry = false) {
		struct stp_frame frame = { .address = cursor->registers[ARCH_INSTRUCTION_POINTER],
					   .flags = flags };
		const struct stp_mapping *mapping = stp_space_place(c, &cursor->space, &frame);
		const struct stp_unwind_rule *rule = NULL;
		const struct stp_table *table = NULL;
		enum stp_caller caller = STP_CALLER_FOREIGN;
		u64 code = 0;

		if (!frame.address && flags)
			return guessed ? STP_CUT_NO_RULE : STP_CUT_NONE;

		/* A frame pointer may have been none at all, so what it leads to must be code. */
		if (guessed && !(mapping && mapping->is_executable))
			return mapping || cursor->space.is_live ? STP_CUT_NO_RULE : STP_CUT_BUSY;
		if (trace->count == depth)
			return STP_CUT_DEPTH;
		if (frame.kind == STP_FRAME_FILE)
			table = stp_object_table(frame.object, STP_TABLE_UNWIND);
		if (table)
			rule = find_rule(c, table, &frame);
		if (table && !cursor->interpreted.object && stp_interpreter_of(frame.object) &&
		    stp_interpreter_of(frame.object)->language == STP_PYTHON)
			stp_python_start(c, &cursor->interpreted, &frame);
		if ((!rule || rule->frame.kind == STP_AT_TOO_HARD) && mapping &&
		    mapping->is_executable) {
			code = code_at(frame.address);
			rule = code == ARCH_END_OF_SIGNAL ? arch_signal_rule() : rule;
		}

		/* A handler returns to the start of the code that ends a signal, not past a call.
		 */
		if (rule && rule->is_signal)
			frame.flags = 0;
		trace->frames[trace->count++] = frame;
		if (!mapping && !cursor->space.is_live)
			return STP_CUT_BUSY;
		if (frame.kind == STP_FRAME_FILE && !table)
			return STP_CUT_NOT_LOADED;
		if (rule ? rule->return_address.kind == STP_AT_NOWHERE
			 : flags && code == ARCH_END_OF_THREAD)
			return STP_CUT_NONE;
		guessed = !rule;
		if (guessed) {
			/* Code that is not mapped was just called through a bad pointer. */
			at_entry |= !mapping && !flags;
			start_bare(cursor, flags);
			caller = at_entry ? caller : ask_generator(c, cursor, trace);
			if (!caller && is_outermost(cursor, in_chain))
				return STP_CUT_NONE;
			if (!make_rule(cursor, at_entry, caller))
				return STP_CUT_NO_RULE;
		}
		in_chain = guessed && !caller && is_chained(cursor->bare);
		rule = rule ?: &cursor->plain;
		if (!step(cursor, rule))
			return guessed ? STP_CUT_NO_RULE : cursor->cut;
		if (cursor->interpreted.frame &&
		    !stp_python_add(c, &cursor->interpreted, trace,
				    &trace->frames[trace->count - 1],
				    cursor->registers[ARCH_STACK_POINTER]))
			return STP_CUT_DEPTH;
		flags = rule->is_signal ? 0 : STP_FRAME_AFTER_CALL;
	}
}

/* `start` is NULL, or the instruction, stack and frame pointers to use. */
static void unwind(struct stp_context *c, struct stp_trace *trace, const u64 *start)
{
	struct cursor *cursor = (struct cursor *)stp_stack_room(c)->unwinder;
	const u32 entry = STP_SITE_USER | STP_SITE_ENTRY;
	const u64 *regs = stp_user_frame(c);
	u64 *registers = cursor->registers;

	_Static_assert(sizeof(*cursor) <= sizeof(stp_stack_room(c)->unwinder), "it has room");
	if (!regs)
		return;
	cursor->word = arch_load_registers(registers, regs);
	cursor->known = BIT(ARCH_REGISTERS) - 1;
	cursor->stored = cursor->has_lost_sp = 0;
	cursor->interpreted.object = cursor->interpreted.frame = 0;
	cursor->generator.was_sought = cursor->generator.has_facts = false;
	cursor->bare = &stp_stack_room(c)->bare;
	registers[ARCH_INSTRUCTION_POINTER] = stp_undo_step(registers[ARCH_INSTRUCTION_POINTER]);
	if (start) {
		registers[ARCH_INSTRUCTION_POINTER] = start[0];
		registers[ARCH_STACK_POINTER] = start[1];
		registers[ARCH_FRAME_POINTER] = start[2];
	}
	stp_space_open(c, &cursor->space, stp_current_process());
	trace->cut = walk(c, cursor, trace,
			  !start && (c->site->flags & (entry | STP_SITE_SYSCALL)) == entry);
	if (cursor->interpreted.frame && !stp_python_add(c, &cursor->interpreted, trace, NULL, 0))
		trace->cut = trace->cut ?: STP_CUT_DEPTH;
	stp_space_close(c, &cursor->space);
}

struct stp_trace *stp_user_trace(struct stp_context *c)
{
	struct stp_trace *trace = &stp_stack_room(c)->user;

	if (stp_trace_renew(c, trace))
		unwind(c, trace, NULL);
	return trace;
}

/* The script may keep the string, or any address in it, for longer than the process lives. */
static const char *give_out(struct stp_context *c, char *out, s64 levels, bool padded)
{
	const struct stp_trace *trace = stp_user_trace(c);
	u32 process = stp_current_process();

	stp_trace_hex(out, trace, levels, padded);
	for (u32 i = 0; i < trace->count; i++)
		stp_remember_address(process, trace->frames[i].address);
	if (trace->count)
		stp_remember_text(process, out);
	return out;
}

STP_OPERATION(const char *, stp_ubacktrace, struct stp_context *c, char *out)
{
	return give_out(c, out, -1, true);
}

STP_OPERATION(const char *, stp_ucallers, struct stp_context *c, char *out, s64 levels)
{
	return give_out(c, out, levels, false);
}

STP_OPERATION(s64, stp_ustack, struct stp_context *c, s64 level)
{
	s64 address = stp_trace_level(c, stp_user_trace(c), level, "ustack");

	if (address)
		stp_remember_address(stp_current_process(), address);
	return address;
}

STP_OPERATION(s64, stp_uaddr, struct stp_context *c)
{
	const u64 *regs = stp_user_frame(c);
	struct stp_frame frame = { 0 };
	struct stp_space space;

	if (!regs)
		return 0;
	frame.address = stp_undo_step(regs[STP_IP]);
	stp_space_open(c, &space, stp_current_process());
	stp_space_place(c, &space, &frame);
	stp_space_close(c, &space);
	stp_remember_address(space.process, frame.address);
	return frame.address;
}

static void print(struct stp_context *c, struct stp_trace *trace, s64 style)
{
	stp_stack_write(c, STP_RECORD_STACK, stp_stack_choose(c, NULL, trace, false), style);
}

STP_OPERATION(void, stp_print_ubacktrace, struct stp_context *c, s64 style)
{
	print(c, stp_user_trace(c), style);
}

STP_OPERATION(void, stp_print_ubacktrace_from, struct stp_context *c, s64 style, s64 pc, s64 sp,
	      s64 fp)
{
	struct stp_trace *trace = stp_trace_reset(&stp_stack_room(c)->given);

	unwind(c, trace, (const u64[]){ pc, sp, fp });
	print(c, trace, style);
}

STP_OPERATION(void, stp_print_usyms, struct stp_context *c, const char *text)
{
	struct stp_trace *trace = stp_trace_parse(c, text, STP_FRAME_UNMAPPED);

	stp_place_given(c, trace->frames, trace->count, text);
	print(c, trace, STP_STYLE_FULL);
}

u32 stp_stack_prepare(struct stp_context *c, u32 halves)
{
	return stp_stack_choose(c, halves & STP_STACK_KERNEL ? stp_kernel_trace(c) : NULL,
				halves & STP_STACK_USER ? stp_user_trace(c) : NULL,
				halves & STP_STACK_ALL_NAMES);
}

STP_OPERATION(void, stp_record_stack, struct stp_context *c, s64 halves)
{
	stp_stack_write(c, STP_RECORD_SAMPLE, stp_stack_prepare(c, halves), STP_STYLE_FULL);
}
