/* Finds the instructions of a function.  A breakpoint in the middle of one, or in data, would harm
 * the program, so code is what the flow reaches, and what lies between only if it must be. */
#include "translator/debuginfo/arch.h"

#include <inttypes.h>

enum {
	BYTE_STARTS = 1,
	BYTE_CONTINUES = 2,
	BYTE_IS_DATA = 4,
};

struct walk {
	struct object *o;
	struct dbg_body *body;
	const unsigned char *bytes; /* of the extent */
	dbg_address_list roots;
	bool hides_code; /* it has a jump table, or a call with a handler for exceptions */
};

bool dbg_decode(struct dbg_object *object, uint64_t address, struct dbg_instruction *out)
{
	struct object *o = object_of(object);
	size_t left;
	const void *bytes = object_file(o) ? elf_file_bytes(o->file, address, &left) : NULL;

	return bytes && o->dbg->arch->decode(o, bytes, left, address, out);
}

static bool is_inside(const struct dbg_extent *extent, uint64_t address)
{
	return address >= extent->start && address < extent->end;
}

static unsigned marks_at(const struct dbg_body *body, uint64_t address)
{
	return is_inside(&body->extent, address) ? body->marks[address - body->extent.start] : 0;
}

bool dbg_body_has(const struct dbg_body *body, uint64_t address)
{
	return marks_at(body, address) & BYTE_STARTS;
}

bool dbg_body_straddles(const struct dbg_body *body, uint64_t address)
{
	return marks_at(body, address) & (BYTE_CONTINUES | BYTE_IS_DATA);
}

static bool decode(const struct walk *w, uint64_t address, struct dbg_instruction *out)
{
	const struct dbg_extent *extent = &w->body->extent;

	return w->o->dbg->arch->decode(w->o, w->bytes + (address - extent->start),
				       extent->end - address, address, out);
}

static bool goes_on(enum dbg_flow flow)
{
	return flow == DBG_FLOW_ON || flow == DBG_FLOW_CALL || flow == DBG_FLOW_BRANCH;
}

/* A switch jumps to a table's address plus one of its entries, or where the code is never moved, to
 * an entry.  Go's compiler makes no other jump through a pointer. */
static bool is_switch(const struct walk *w, const struct dbg_instruction *jump, uint64_t sums)
{
	return (jump->jump_slots & sums) ||
	       (jump->mention && !jump->loads_mention &&
		is_inside(&w->body->extent, object_pointer_at(w->o, jump->mention))) ||
	       dbg_convention_at(&w->o->handle, jump->address) == DBG_CONVENTION_GO;
}

/* Takes instructions until one that does not go on, or that is known. */
static void follow(struct walk *w, uint64_t address)
{
	struct dbg_body *body = w->body;
	struct dbg_instruction at = { 0 };
	bool is_alive = false; /* a call that only padding follows never returns */
	uint64_t sums = 0;

	for (; address < body->extent.end &&
	       !(marks_at(body, address) & (BYTE_STARTS | BYTE_IS_DATA));
	     address += at.length) {
		if (!decode(w, address, &at)) {
			body->fault = address;
			return;
		}
		for (uint32_t i = 0; i < at.length; i++)
			body->marks[address - body->extent.start + i] |=
				i ? BYTE_CONTINUES : BYTE_STARTS;
		for (uint64_t data = at.mention; data < at.mention + at.literal_size; data++)
			if (is_inside(&body->extent, data))
				body->marks[data - body->extent.start] |= BYTE_IS_DATA;
		if (at.flow == DBG_FLOW_POINTER && is_switch(w, &at, sums))
			at.flow = DBG_FLOW_SWITCH;
		sums = at.is_sum ? sums | at.changed_slots : sums & ~at.changed_slots;
		w->hides_code |= at.flow == DBG_FLOW_CALL || at.flow == DBG_FLOW_POINTER ||
				 at.flow == DBG_FLOW_SWITCH;
		if (at.flow != DBG_FLOW_ON)
			vec_push(w->o->arena, &body->turns, at);
		if (is_inside(&body->extent, at.target))
			vec_push(w->o->arena, &w->roots, at.target);
		if (!goes_on(at.flow))
			return;
		is_alive = at.is_padding ? is_alive : at.flow != DBG_FLOW_CALL;
	}
	body->runs_on |= is_alive && address == body->extent.end;
}

static void follow_roots(struct walk *w)
{
	while (w->roots.count)
		follow(w, w->roots.items[--w->roots.count]);
}

/* Whether what was not reached reads as a compiler's code, up to where that would stop or join. */
static bool looks_like_code(const struct walk *w, uint64_t address)
{
	struct dbg_instruction at = { 0 };

	for (; address < w->body->extent.end && !marks_at(w->body, address); address += at.length) {
		if (!decode(w, address, &at) || at.is_odd)
			return false;
		if (at.target && is_inside(&w->body->extent, at.target) &&
		    marks_at(w->body, at.target) == BYTE_CONTINUES && at.flow != DBG_FLOW_BRANCH)
			return false;
		if (!goes_on(at.flow))
			return true;
	}
	return address == w->body->extent.end || dbg_body_has(w->body, address);
}

static void fill_gaps(struct walk *w)
{
	struct dbg_body *body = w->body;
	struct dbg_instruction at;

	for (uint64_t address = body->extent.start; address < body->extent.end && !body->fault;) {
		if (marks_at(body, address)) {
			address++;
		} else if (decode(w, address, &at) && at.is_padding) {
			address += at.length;
		} else if (looks_like_code(w, address)) {
			follow(w, address);
			follow_roots(w);
		} else {
			body->fault = address;
		}
	}
}

const struct dbg_body *dbg_body_from(struct dbg_object *object, uint64_t address)
{
	struct object *o = object_of(object);
	const char *key = arena_printf(o->arena, "%" PRIx64, address);
	struct walk w = { .o = o, .body = table_get(&o->bodies, key) };
	size_t left;

	if (w.body)
		return w.body;
	w.body = arena_new(o->arena, struct dbg_body);
	table_put(o->arena, &o->bodies, key, w.body);
	struct dbg_extent extent = dbg_extent_at(object, address);

	w.bytes = elf_file_bytes(o->file, extent.start, &left);
	if (!w.bytes || left < extent.end - extent.start || address >= extent.end) {
		w.body->fault = address;
		return w.body;
	}
	w.body->extent = extent;
	w.body->marks = arena_array(o->arena, uint8_t, extent.end - extent.start);
	vec_push(o->arena, &w.roots, address);
	follow_roots(&w);
	if (w.hides_code && !extent.is_guessed)
		fill_gaps(&w);
	return w.body;
}
