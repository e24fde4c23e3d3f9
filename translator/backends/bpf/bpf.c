/* In: a program.  Out: its BPF object. */
#include "translator/backends/bpf/bpf.h"

#include "common/target/cpu.h"
#include "runtime/include/stp_bpf.h"
#include "runtime/include/stp_marks.h"
#include "runtime/include/stp_protocol.h"
#include "translator/backends/bpf/compiler.h"

#include <inttypes.h>
#include <string.h>
#include <sys/param.h>

#define LEAST_STACK 8192
#define LIBRARY_RECURSION 2048 /* it shows a system call's structs inside each other */
#define MOST_RECURSION (256 << 10)
#define MARK_BYTES 256
#define LEAST_MAIL 8192
#define SMALL_PARTS (256 << 10) /* what parts with no arrays are likely to take */
#define ROOM_FOR_CALLS (3 << 20)
#define ROOM_FOR_TABLES (8 << 20)

/* The verifier gives up after looking at a million, and it may look at some more than once. */
#define MOST_INSTRUCTIONS 400000

struct code_value call_library(struct compiler *c, struct builder *b, const char *name,
			       enum code_wish wish, const struct code_value *values, uint32_t count)
{
	struct code_function *callee = image_function(&c->image, name);
	struct code_value *passed = arena_array(c->arena, struct code_value, count);

	if (count != strlen(callee->parameters))
		die("this script has met a bug in spile, which should be reported: %s() is called "
		    "with %u arguments",
		    name, count);
	for (uint32_t i = 0; i < count; i++)
		passed[i] = callee->parameters[i] == 'i' ? code_low_half(b, values[i]) : values[i];
	struct code_value result = code_call(b, callee, wish, passed, count);

	return callee->gives == 'i' ? code_signed(b, result, 4, false) : result;
}

static uint64_t rounded(uint64_t size, uint64_t unit)
{
	return (size + unit - 1) / unit * unit;
}

struct layout {
	struct stp_bpf_header header;
	uint32_t plan, margin;
	struct code_function *desks[STP_BPF_DESKS], *mover, *copier;
};

/* After this, nothing more can be added to the image. */
static void lay_out_heap(struct compiler *c, struct layout *l, struct machine *m)
{
	const struct stp_limits *limits = &c->program->limits;
	uint64_t error_size = STP_MARKED_SIZE(MAX(limits->string_size, STP_LEAST_ERROR_TEXT));
	struct stp_bpf_plan plan = {
		.stack_size = m->stack_size,
		.frame_offset = c->frame_offset,
		.error_offset = c->frame_offset + c->program->frame_size,
		.pending_size = c->pending_size,
		.pending_count = c->pending_count,
	};

	uint64_t addresses = image_add(&c->image, NULL, 8 * (uint64_t)c->address_count, 8, false);

	memcpy(image_at(&c->image, c->descriptor + offsetof(struct stp_module, addresses)),
	       &addresses, sizeof(addresses));
	l->header.mail_size = LEAST_MAIL + limits->string_size;
	l->header.mail = image_add(&c->image, NULL, l->header.mail_size, 8, false);
	l->header.errand_size = MAX(c->errand_size, LEAST_MAIL);
	if (c->export_count)
		l->header.errand_size =
			MAX(l->header.errand_size, sizeof(struct stp_snapshot) + c->export_count +
							   STP_BPF_SNAPSHOT_ROOM +
							   16 * limits->string_size);
	l->header.errand_room = image_add(&c->image, NULL, l->header.errand_size, 8, false);
	plan.contexts = rounded(c->image.bytes.length, m->stack_size) + m->stack_size;
	plan.context_size =
		rounded(plan.error_offset + error_size + 8, m->stack_size) + m->stack_size;
	if (plan.context_size > STP_BPF_MOST_HEAP / 16)
		m->too_large = "its strings";
	memcpy(image_at(&c->image, l->plan), &plan, sizeof(plan));
	l->header.contexts = m->contexts = plan.contexts;
	l->header.context_size = m->context_size = plan.context_size;
	l->header.stack_size = m->stack_size;
	l->header.exports = c->export_count;
	l->header.flags = c->program->flags;
	l->header.string_size = limits->string_size;
	l->header.may_grow = m->may_grow;
	l->header.addresses = addresses;
	l->header.address_count = c->reads_addresses ? c->address_count : 0;
	l->header.memory_limit = limits->memory_kb * 1024;
	l->header.reserve += c->pending_size * c->pending_count + SMALL_PARTS +
			     (opens_part(c, "target_set") ? 2 * SMALL_PARTS : 0) +
			     (opens_part(c, "process") ? 4 * SMALL_PARTS : 0) +
			     (c->has_user_calls ? ROOM_FOR_CALLS : 0) +
			     (opens_part(c, "objects") ? ROOM_FOR_TABLES : 0);
}

static void link_script(struct compiler *c, struct layout *l, struct machine *m)
{
	c->own_offset = sizeof(struct stp_bpf_hit) + MARK_BYTES;
	c->frame_offset = rounded(CONTEXT(own) + c->own_offset + c->program->own_size, 64);
	l->plan = image_add(&c->image, NULL, sizeof(struct stp_bpf_plan), 8, true);
	l->margin = image_add(&c->image, NULL, sizeof(uint64_t), 8, false);
	image_define(&c->image, "stp_bpf_plan", l->plan);
	image_define(&c->image, "stp_stack_margin", l->margin);
	m->state = image_variable(&c->image, "stp_state");
	buffer_add_text(&c->manifest, c->program->manifest);
	measure_routines(c);
	place_globals(c);
	place_sites(c);
	place_descriptor(c);
	translate_routines(c);
	plan_hooks(c);
	plan_landmark(c);
	l->header.reserve = room_for_arrays(c, &m->may_grow);
	m->fetches_stacks = opens_part(c, "stacks");
	m->may_grow |= c->has_user_calls || opens_part(c, "objects");
	m->may_grow &= c->programs.count > 0;
	l->desks[STP_BPF_SLOW_DESK] = image_function(&c->image, "stp_bpf_serve_slowly");
	l->desks[STP_BPF_QUICK_DESK] = image_function(&c->image, "stp_bpf_serve_quickly");
	l->mover = image_function(&c->image, "stp_bpf_move");
	l->copier = c->export_count ? image_function(&c->image, "stp_bpf_copy_globals") : NULL;
	image_finish(&c->image);
	lay_out_heap(c, l, m);
}

static void add_code(struct compiler *c, struct machine *m, struct buffer *code,
		     enum bpf_program_type type, instruction_list instructions, uint64_t start)
{
	if (instructions.count > MOST_INSTRUCTIONS)
		m->too_large = "all its code";
	buffer_add(code, instructions.items, instructions.count * sizeof(struct bpf_insn));
	manifest_add(&c->plan, "program", arena_printf(c->arena, "type=%d", type),
		     arena_printf(c->arena, "size=%u", instructions.count),
		     arena_printf(c->arena, "start=%" PRIu64, start), NULL);
}

/* One that holds every context, and runs at the quick desk. */
static void add_holder(struct compiler *c, struct machine *m, struct buffer *code,
		       enum bpf_program_type type, struct code_function *function)
{
	instruction_list instructions = machine_control(m, &function, 1);

	add_code(
		c, m, code, type, instructions,
		machine_continuation(function, m->contexts + STP_BPF_QUICK_DESK * m->context_size));
}

static void assemble_programs(struct compiler *c, struct layout *l, struct machine *m,
			      struct buffer *code)
{
	vec_each(program, &c->programs) {
		enum machine_entry entry = program.type <= PROGRAM_TIMER    ? ENTRY_TIMER
					   : program.type == PROGRAM_SHARED ? ENTRY_SHARED
									    : ENTRY_HOOK;

		add_code(c, m, code, program.type,
			 program.main	 ? machine_hook(m, program.main, entry)
			 : program.usher ? machine_usher(m, program.usher)
					 : machine_stub(m, program.sender),
			 0);
	}
	add_code(c, m, code, PROGRAM_CONTROL, machine_control(m, l->desks, STP_BPF_DESKS), 0);
	add_holder(c, m, code, PROGRAM_MOVER, l->mover);
	if (l->copier)
		add_holder(c, m, code, PROGRAM_COPIER, l->copier);
	for (int desk = 0; desk < STP_BPF_DESKS; desk++)
		l->header.orders[desk].start =
			machine_continuation(l->desks[desk], m->contexts + desk * m->context_size);
}

static bool script_recurses(const struct compiler *c)
{
	vec_each(routine, &c->program->routines)
		if (c->routines[routine->number].needs.recurses)
			return true;
	return false;
}

/* Writes the object if the machine's stack is large enough.  Returns the stack that it needs. */
static uint64_t compile(struct unit *u, struct dbg_object *kernel, struct machine *m,
			struct buffer *out)
{
	struct arena arena = { 0 };
	struct compiler c = { .target = { answer_library },
			      .arena = &arena,
			      .program = u->program,
			      .cpu = kernel_cpu(u->kernel),
			      .kernel = kernel };
	AUTO_BUFFER struct buffer code = { 0 };
	struct layout l = { 0 };

	image_open(&c.image, &arena, c.cpu, &c.target);
	m->image = &c.image;
	manifest_add(&c.plan, "spile", "1", NULL);
	link_script(&c, &l, m);
	assemble_programs(&c, &l, m, &code);
	uint64_t margin = m->most_stack + LIBRARY_RECURSION;
	uint64_t levels = script_recurses(&c) ? u->limits.nesting + 2 : 0;
	uint64_t stack =
		margin + (levels ? margin + MIN(levels * m->largest_frame, MOST_RECURSION) : 0);

	memcpy(image_at(&c.image, l.margin), &(uint64_t){ levels ? margin : 0 }, sizeof(margin));
	memcpy(image_at(&c.image, STP_BPF_HEADER), &l.header, sizeof(l.header));
	struct bpf_object_file object = { {
		[SECTION_MANIFEST] = { c.manifest.data, c.manifest.length },
		[SECTION_PLAN] = { c.plan.data, c.plan.length },
		[SECTION_IMAGE] = { image_at(&c.image, STP_BPF_HEADER),
				    l.header.mail - STP_BPF_HEADER },
		[SECTION_CODE] = { code.data, code.length },
	} };

	if (m->too_large)
		m->too_large = arena_strdup(u->arena, m->too_large);
	else if (stack <= m->stack_size)
		bpf_object_write(&object, out);
	buffer_free(&c.plan);
	buffer_free(&c.manifest);
	image_close(&c.image);
	arena_free(&arena);
	return stack;
}

bool bpf_write_object(struct unit *u, const char *remedy, struct buffer *out)
{
	const char *why;
	struct dbg_object *kernel = dbg_kernel(dbg_of(u), &why);

	if (!kernel)
		return complain("%s", why);
	if (!dbg_btf_id(kernel, "task_struct", BTF_KIND_STRUCT))
		return complain(
			"BPF needs a kernel with BTF (CONFIG_DEBUG_INFO_BTF), and %s has none; %s",
			u->kernel->release, remedy);
	for (uint32_t stack_size = LEAST_STACK;;) {
		struct machine m = { .stack_size = stack_size };
		uint64_t needed = compile(u, kernel, &m, out);

		if (m.too_large)
			return complain(
				"this script is too large for BPF (in %s); shorten it, or %s",
				m.too_large, remedy);
		if (needed <= stack_size)
			return true;
		while (stack_size < needed)
			stack_size *= 2;
	}
}
