/* Places addresses in mappings, and keeps the tables of each mapped file. */
#include "symbols/interpreted.h"
#include "stp_out.h"

#define MOST_PROBES 128

struct stp_object *stp_objects;

u32 stp_meet_object(u64 key, bool *is_new)
{
	for (u32 i = 0; i < MOST_PROBES; i++) {
		u32 number = 1 + ((u32)(key >> 32) + i) % STP_MOST_OBJECTS;
		u64 *slot = &stp_objects[number].key;
		u64 found = READ_ONCE(*slot) ?: __sync_val_compare_and_swap(slot, 0, key);

		*is_new = !found;
		if (!found || found == key)
			return number;
	}
	return 0;
}

/* Pairs with fill_object(), in mappings.c or bpf/mappings.c. */
static bool is_ready(const struct stp_object *object)
{
	return __atomic_load_n(&object->is_ready, __ATOMIC_ACQUIRE);
}

static void announce(struct stp_context *c, struct stp_object *object)
{
	char *at;

	if (stp_likely(READ_ONCE(object->is_announced)) || !is_ready(object))
		return;
	at = stp_out_reserve(c, 0);
	if (!at)
		return;
	stp_out_commit(c, STP_RECORD_OBJECT, at);
	WRITE_ONCE(object->is_announced, true);
}

static bool find_live(struct stp_context *c, u64 address, struct stp_mapping *mapping)
{
	if (!stp_find_mapping(c, address, mapping))
		return false;
	if (mapping->object)
		announce(c, &stp_objects[mapping->object]);
	return true;
}

static bool holds(const struct stp_mapping *mapping, u64 address)
{
	return address >= mapping->start && address < mapping->end;
}

static struct stp_seen_mapping *find_other(struct stp_context *c, struct stp_space *space,
					   u64 address)
{
	struct stp_seen_mapping *seen = &space->seen[space->last ^= 1];

	if (holds(&seen->mapping, address))
		return seen;
	seen->region = ~0ULL;
	if (space->is_live ? find_live(c, address, &seen->mapping)
			   : stp_recall_mapping(space->process, address, &seen->mapping))
		return seen;
	seen->mapping.end = 0;
	return NULL;
}

const struct stp_mapping *stp_space_place(struct stp_context *c, struct stp_space *space,
					  struct stp_frame *frame)
{
	struct stp_seen_mapping *seen = &space->seen[space->last];
	const struct stp_mapping *mapping;
	u64 address = frame->address;

	if (!holds(&seen->mapping, address) && !(seen = find_other(c, space, address))) {
		frame->kind = STP_FRAME_UNMAPPED;
		return NULL;
	}
	mapping = &seen->mapping;
	if (space->is_live && seen->region != address >> STP_REGION_SHIFT) {
		seen->region = address >> STP_REGION_SHIFT;
		stp_remember_mapping(space->process, address, mapping);
	}
	if (mapping->object) {
		frame->kind = STP_FRAME_FILE;
		frame->object = mapping->object;
		frame->offset = address - mapping->start + mapping->offset;
	} else {
		frame->kind = STP_FRAME_ANONYMOUS;
		frame->start = mapping->start;
		frame->pages =
			min_t(u64, (mapping->end - mapping->start) / STP_FRAME_PAGE, 0xffffffffU);
	}
	return mapping;
}

int stp_space_may_run(struct stp_space *space, u64 address)
{
	struct stp_mapping mapping;

	if (address < STP_FRAME_PAGE || !stp_is_user_address(address))
		return false;
	if (!space->is_live)
		return !stp_recall_mapping(space->process, address, &mapping) ||
		       mapping.is_executable;
	return stp_is_mapped_to_run(address);
}

static bool place_in(struct stp_context *c, u32 process, struct stp_frame *frame)
{
	struct stp_space space = { .process = process };

	return stp_space_place(c, &space, frame);
}

void stp_place_given(struct stp_context *c, struct stp_frame *frames, u32 count, const char *text)
{
	u32 source = text ? stp_recall_text(text) : 0;
	u32 here = stp_current_process();
	struct stp_space space;
	bool by_chance = stp_is_bystander(c);

	stp_space_open(c, &space, source ?: here);
	for (struct stp_frame *frame = frames; frame < frames + count; frame++) {
		u32 last = stp_recall_address(frame->address);

		if (stp_place_interpreted(frame))
			continue;

		/* In a stack of our own making, nearly every caller does. */
		if (source && frame->flags & STP_FRAME_GIVEN)
			frame->flags |= STP_FRAME_AFTER_CALL;
		if (!source && by_chance && last != here && place_in(c, last, frame))
			continue;
		if (!stp_space_place(c, &space, frame) && !place_in(c, last, frame))
			place_in(c, stp_recall_neighbour(frame->address), frame);
	}
	stp_space_close(c, &space);
}

/* The acquire pairs with give_path() in mappings.c. */
const char *stp_object_path(u32 number)
{
	const struct stp_object *object = &stp_objects[number];

	if (!is_ready(object))
		return "";
	return __atomic_load_n(&object->path, __ATOMIC_ACQUIRE) ?: object->name;
}

/* Pairs with stp_keep_table(). */
const struct stp_table *stp_object_table(u32 number, enum stp_table_kind kind)
{
	return __atomic_load_n(&stp_objects[number].tables[kind], __ATOMIC_ACQUIRE);
}

static bool can_be_claimed(u32 number)
{
	return number && is_ready(&stp_objects[number]) && !stp_objects[number].is_claimed;
}

u32 stp_unclaimed_object(s64 wanted)
{
	u32 number = STP_MOST_OBJECTS;

	if (wanted >= 0)
		return can_be_claimed(wanted) ? wanted : 0;
	while (number && !can_be_claimed(number))
		number--;
	return number;
}

static u32 row_size_of(const struct stp_request *request)
{
	return request->kind == STP_REQUEST_TABLE + STP_TABLE_UNWIND ? sizeof(struct stp_unwind_row)
								     : sizeof(struct stp_text_row);
}

/* What the rows point to is checked where it is used. */
int stp_check_table(const struct stp_request *request, u32 size)
{
	u32 kind = request->kind - STP_REQUEST_TABLE;

	if (kind >= STP_TABLE_KINDS || request->object > STP_MOST_OBJECTS ||
	    request->rows > size / row_size_of(request))
		return -EINVAL;
	return stp_objects[request->object].tables[kind] ? -EEXIST : 0;
}

/* The release pairs with stp_object_table(). */
void stp_keep_table(const struct stp_request *request, u32 size, struct stp_table *filled)
{
	filled->rows = request->rows;
	filled->row_size = row_size_of(request);
	filled->extra_size = size - request->rows * filled->row_size;
	filled->base = request->address;
	__atomic_store_n(&stp_objects[request->object].tables[request->kind - STP_REQUEST_TABLE],
			 filled, __ATOMIC_RELEASE);
}

int stp_objects_open(const struct stp_site *sites, u32 count)
{
	stp_objects = stp_alloc((STP_MOST_OBJECTS + 1) * sizeof(*stp_objects), -1,
				"the list of programs and libraries");
	return stp_objects && stp_remembered_open() ? 0 : -ENOMEM;
}
