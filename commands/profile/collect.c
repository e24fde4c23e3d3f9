#include "commands/profile/collect.h"

#include "commands/profile/render.h"
#include "common/target/kernel.h"

#include <string.h>
#include <sys/param.h>

/* Each takes up to three descriptors.  The maps of further processes are looked for only at the
 * end. */
#define MOST_HELD_MAPS 1024

struct address {
	struct stp_frame frame;
	uint64_t generator; /* of anonymous memory: its number in `generators` */
};

static uint32_t generator_of(struct collector *collector, int64_t pid)
{
	struct arena *arena = &collector->raw.arena;
	uint32_t number = key_number(arena, &collector->generators, &pid, sizeof(pid));
	struct code_map map;

	if (number == collector->maps.count && number < MOST_HELD_MAPS) {
		code_map_open(&map, pid);
		vec_push(arena, &collector->maps, map);
	}
	return number;
}

static uint32_t address_of(struct collector *collector, const struct stp_frame *frame, int64_t pid)
{
	struct address address = { .frame = *frame };

	/* One place in a file is one frame, wherever processes have mapped it. */
	address.frame.flags &= STP_FRAME_AFTER_CALL;
	if (frame->kind == STP_FRAME_FILE)
		address.frame.address = frame->offset;
	else if (frame->kind == STP_FRAME_ANONYMOUS)
		address.generator = generator_of(collector, pid);
	else if (frame->kind != STP_FRAME_KERNEL && frame->kind != STP_FRAME_INTERPRETED)
		address.frame = (struct stp_frame){ .kind = STP_FRAME_UNMAPPED };
	return key_number(&collector->raw.arena, &collector->addresses, &address, sizeof(address));
}

static enum stack_cut cut_of(const struct stp_stack *stack)
{
	switch (stack->user_cut ?: stack->kernel_cut) {
	case STP_CUT_NONE:
		return CUT_NONE;
	case STP_CUT_DEPTH:
		return CUT_DEPTH;
	case STP_CUT_UNREADABLE:
		return CUT_UNREADABLE;
	case STP_CUT_NOT_LOADED:
		return CUT_NOT_LOADED;
	case STP_CUT_BUSY:
		return CUT_BUSY;
	default:
		return CUT_NO_RULE;
	}
}

uint32_t collector_add(struct collector *collector, const struct stp_stack *sample, uint32_t event,
		       bool is_wanted)
{
	static const struct stp_frame nowhere = { .kind = STP_FRAME_UNMAPPED };
	char command[sizeof(sample->command) + 1] = { 0 };
	union stack_room room;
	struct stack *stack = &room.stack;

	memcpy(command, sample->command, sizeof(sample->command));
	stack->event = event;
	stack->process = profile_add_process(&collector->raw, command, sample->pid);
	stack->cut = is_wanted ? cut_of(sample) : CUT_NONE;
	stack->depth = MIN(sample->kernel_count + sample->user_count, PROFILE_MOST_DEPTH);
	for (uint32_t i = 0; i < stack->depth; i++)
		stack->frames[i] = address_of(collector, &sample->frames[i], sample->pid);
	if (!stack->depth)
		stack->frames[stack->depth++] = address_of(collector, &nowhere, 0);
	return profile_add_stack(&collector->raw, stack, (struct count){ 0 });
}

static const struct address *address_at(const struct collector *collector, uint32_t number)
{
	return collector->addresses.keys.items[number].data;
}

static int dump_of(const struct collector *collector, const struct address *address)
{
	return address->frame.kind == STP_FRAME_ANONYMOUS &&
			       address->generator < collector->maps.count
		       ? collector->maps.items[address->generator].dump
		       : -1;
}

void collector_count(struct collector *collector, uint32_t number, uint64_t weight, uint64_t time)
{
	const struct stack *stack = profile_stack(&collector->raw, number);

	for (uint32_t i = 0; collector->maps.count && i < stack->depth; i++) {
		if (dump_of(collector, address_at(collector, stack->frames[i])) < 0)
			continue;
		vec_push(&collector->raw.arena, &collector->timed,
			 ((struct timed_sample){ number, weight, time }));
		return;
	}
	collector->raw.counts.items[number].samples++;
	collector->raw.counts.items[number].weight += weight;
}

/* The names that a JIT gave to each address. */
static naming_list *generated_names(struct collector *collector)
{
	typedef VEC(struct code_name) name_list;
	struct arena *arena = &collector->raw.arena;
	naming_list *names = arena_array(arena, naming_list, collector->addresses.keys.count + 1);
	name_list *wanted = arena_array(arena, name_list, collector->generators.keys.count + 1);

	for (uint32_t i = 0; i < collector->addresses.keys.count; i++) {
		const struct address *address = address_at(collector, i);
		struct code_name name = { stp_frame_code(&address->frame), &names[i] };

		if (address->frame.kind == STP_FRAME_ANONYMOUS)
			vec_push(arena, &wanted[address->generator], name);
	}
	for (uint32_t i = 0; i < collector->generators.keys.count; i++) {
		struct code_map late;

		if (i >= collector->maps.count)
			code_map_open(&late,
				      *(const int64_t *)collector->generators.keys.items[i].data);
		code_map_read(arena, i < collector->maps.count ? &collector->maps.items[i] : &late,
			      wanted[i].items, wanted[i].count);
	}
	return names;
}

static const char *build_id_of(struct collector *collector, const struct stp_frame *frame,
			       const char *object)
{
	struct arena *arena = &collector->raw.arena;
	const char *path, *id = NULL;

	if (frame->kind != STP_FRAME_KERNEL) {
		symboliser_identify(collector->symboliser, frame->object, &path, &id);
		return id;
	}
	object = object ?: "kernel";
	id = table_get(&collector->kernel_ids, object);
	if (!id) {
		id = same_text(object, "kernel") ? kernel_running_build_id(arena)
						 : kernel_module_build_id(arena, object);
		table_put(arena, &collector->kernel_ids, object, (void *)id);
	}
	return id;
}

static struct frame generated_frame(struct collector *collector, const struct stp_frame *frame,
				    const char *name)
{
	const char *range = arena_printf(&collector->raw.arena, "[anon:%llx-%llx]", frame->start,
					 frame->start + (u64)frame->pages * STP_FRAME_PAGE);

	return (struct frame){ name ?: range, range, NULL, 0, FRAME_GENERATED, NULL };
}

static struct frame described_frame(struct collector *collector, const struct stp_frame *frame,
				    const struct stp_description *it)
{
	struct arena *arena = &collector->raw.arena;
	bool in_kernel = frame->kind == STP_FRAME_KERNEL;
	const char *object = it->object ?: in_kernel ? "kernel" : "unknown";
	const char *name =
		it->is_inlined ? arena_printf(arena, "%s (inlined)", it->name) : it->name;

	/* A function is known by its name and its object, which for an interpreter is the source.
	 */
	if (it->is_interpreted)
		return (struct frame){ name, it->file, it->file, it->line, FRAME_GENERATED, NULL };
	return (struct frame){ name ?: arena_printf(arena, "[%s]", short_object(object)),
			       in_kernel ? arena_printf(arena, "[%s]", object) : object,
			       it->file,
			       it->file ? it->line : 0,
			       in_kernel ? FRAME_KERNEL : FRAME_USER,
			       build_id_of(collector, frame, it->object) };
}

/* What an address is in the profile: its frames, innermost first; and for a JIT's, one for each
 * of its namings. */
struct named {
	VEC(uint32_t) frames, generated;
	naming_list namings;
};

static struct named name_address(struct collector *collector, struct profile *profile,
				 const struct stp_frame *frame, naming_list namings)
{
	static const struct frame unmapped = { "[no mapping]", "[no mapping]",
					       NULL,	       0,
					       FRAME_UNMAPPED, NULL };
	struct arena *arena = &collector->raw.arena;
	struct stp_description all[MOST_EXPANDED];
	struct named named = { .namings = namings };
	uint32_t count = 0;

	vec_each(naming, &namings)
		vec_push(
			arena, &named.generated,
			profile_add_frame(profile, generated_frame(collector, frame, naming.name)));
	if (frame->kind == STP_FRAME_UNMAPPED)
		vec_push(arena, &named.frames, profile_add_frame(profile, unmapped));
	else if (frame->kind != STP_FRAME_ANONYMOUS)
		count = symboliser_expand(collector->symboliser, frame,
					  frame->kind == STP_FRAME_KERNEL
						  ? collector->wants_kernel_lines
						  : collector->wants_user_lines,
					  all);
	else if (!namings.count)
		vec_push(arena, &named.frames,
			 profile_add_frame(profile, generated_frame(collector, frame, NULL)));
	for (uint32_t i = 0; i < count; i++)
		vec_push(arena, &named.frames,
			 profile_add_frame(profile, described_frame(collector, frame, &all[i])));
	return named;
}

static void add_frames(struct stack *stack, const struct named *named, uint64_t time)
{
	if (named->namings.count && stack->depth < PROFILE_MOST_DEPTH)
		stack->frames[stack->depth++] =
			named->generated.items[naming_at(&named->namings, time)];
	vec_each(frame, &named->frames) {
		if (stack->depth < PROFILE_MOST_DEPTH)
			stack->frames[stack->depth++] = frame;
		else
			stack->cut = CUT_DEPTH;
	}
}

/* An event that the kernel raises by a call has the way to our handler on top of its stack. */
static bool is_delivery(const struct address *address, const struct frame *frame)
{
	return frame->kind == FRAME_KERNEL && address->frame.flags & STP_FRAME_AFTER_CALL &&
	       (starts_with(frame->name, "__traceiter_") ||
		starts_with(frame->name + strspn(frame->name, "_"), "perf_"));
}

static void add_named(const struct collector *collector, struct profile *profile,
		      const struct named *all, uint32_t number, struct count count, uint64_t time)
{
	const struct stack *raw = profile_stack(&collector->raw, number);
	const struct process *process = profile_process(&collector->raw, raw->process);
	union stack_room room;
	struct stack *stack = &room.stack;
	uint32_t first = 0;

	while (first + 1 < raw->depth && all[raw->frames[first]].frames.count &&
	       is_delivery(address_at(collector, raw->frames[first]),
			   profile_frame(profile, all[raw->frames[first]].frames.items[0])))
		first++;
	stack->event = raw->event;
	stack->process = profile_add_process(profile, process->command, process->pid);
	stack->cut = raw->cut;
	stack->depth = 0;
	for (uint32_t i = first; i < raw->depth; i++)
		add_frames(stack, &all[raw->frames[i]], time);
	profile_add_stack(profile, stack, count);
}

static void note_unnamed(const struct collector *collector, struct profile *profile,
			 const struct named *all)
{
	uint64_t unnamed = 0, total = collector->timed.count;

	vec_each(count, &collector->raw.counts) {
		uint32_t top = profile_stack(&collector->raw, count_index)->frames[0];

		total += count.samples;
		if (address_at(collector, top)->frame.kind == STP_FRAME_ANONYMOUS &&
		    !all[top].namings.count)
			unnamed += count.samples;
	}
	if (unnamed > total / 20)
		vec_push(&profile->arena, &profile->notes,
			 profile_text(profile,
				      "Generated code has no names.  Start Node with --perf-prof, "
				      "and Java with "
				      "-XX:+PreserveFramePointer -XX:+UnlockDiagnosticVMOptions "
				      "-XX:+DumpPerfMapAtExit; "
				      "for a running JVM, use jcmd PID Compiler.perfmap before the "
				      "profile ends."));
}

void collector_finish(struct collector *collector, struct profile *profile)
{
	uint32_t address_count = collector->addresses.keys.count;
	struct named *all = arena_array(&collector->raw.arena, struct named, address_count + 1);
	const naming_list *namings = generated_names(collector);

	for (uint32_t i = 0; i < address_count; i++)
		all[i] = name_address(collector, profile, &address_at(collector, i)->frame,
				      namings[i]);
	vec_each(count, &collector->raw.counts)
		if (count.samples)
			add_named(collector, profile, all, count_index, count, UINT64_MAX);
	vec_each(sample, &collector->timed)
		add_named(collector, profile, all, sample.stack, (struct count){ 1, sample.weight },
			  sample.time);
	note_unnamed(collector, profile, all);
	profile_free(&collector->raw);
	symboliser_free(collector->symboliser);
	*collector = (struct collector){ 0 };
}
