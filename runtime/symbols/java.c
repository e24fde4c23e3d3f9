/* HotSpot's frames, for a stack.  All of its code lies in blobs in its code cache.  A blob says how
 * large its frame is, so no frame pointer is needed; and one that a compiler made says which
 * methods are at work at each call.  A thread may be stopped anywhere, so a caller must be in the
 * cache too. */
#include "cpu/frames.h"
#include "cpu/hotspot.h"
#include "stp_string.h"
#include "symbols/interpreted.h"

#define MOST_HEAPS 8
#define MOST_HOPS 1024
#define MOST_INLINED 64
#define MOST_LINE_ENTRIES 8192
#define MOST_PASSED_WORDS 64
#define NO_POSITION (-1)

enum fact {
#define FACT(name, type, member) name,
	STP_JAVA_STACK_FACTS(FACT)
};

/* What is the same in every version */
enum {
	FRAME_CALLER_SP = 8, /* under the interpreter's frame pointer, as are the next two */
	FRAME_LAST_SP = 16,
	FRAME_METHOD = 24,
	FREE_SEGMENT = 255,
	HAS_LINES = 1,
	LONG_LINE_ENTRY = 255,
};

struct jvm {
	struct stp_context *c;
	const u64 *facts;
	u32 object;
	struct stp_bare_frame *bare;
	struct stp_trace *trace;
};

static noinline u64 field(const struct jvm *j, u64 address, enum fact which, u32 size)
{
	return stp_peek_user(address + j->facts[which], size);
}

static u64 pointer(const struct jvm *j, u64 address, enum fact which)
{
	return field(j, address, which, sizeof(u64));
}

static s64 integer(const struct jvm *j, u64 address, enum fact which)
{
	return (s32)field(j, address, which, sizeof(s32));
}

/* Names and lines. */

/* A number of up to five bytes.  From version 20, none of them is 0. */
static noinline u32 next_number(const struct jvm *j, u64 *at)
{
	u32 unused = (u32)j->facts[VERSION] >= 20, sum = 0;

	for (u32 shift = 0; shift < 30; shift += 6) {
		u32 byte = stp_peek_user((*at)++, 1);

		sum += (byte - unused) << shift;
		if (byte < 192)
			break;
	}
	return sum;
}

static s32 next_change(const struct jvm *j, u64 *at)
{
	u32 number = next_number(j, at);

	return (s32)(number >> 1 ^ -(number & 1));
}

static noinline u32 line_at(const struct jvm *j, u64 part, s64 position)
{
	u64 at = part + j->facts[PART_SIZE] + field(j, part, BYTECODE_SIZE, sizeof(u16));
	s32 start = 0, line = 0, best_start = -1, best = 0;

	if (position == NO_POSITION || !(field(j, part, PART_FLAGS, 1) & HAS_LINES))
		return 0;
	for (u32 i = 0; i < MOST_LINE_ENTRIES; i++) {
		u8 byte = stp_peek_user(at++, 1);

		if (!byte)
			return best;
		start += byte == LONG_LINE_ENTRY ? next_change(j, &at) : byte >> 3;
		line += byte == LONG_LINE_ENTRY ? next_change(j, &at) : byte & 7;
		if (start <= position && start > best_start) {
			best_start = start;
			best = line;
		}
	}
	return 0;
}

/* Packages are parted by dots, as in the source.  It leaves the sink no longer than `end`, and
 * returns false if the symbol's page is out of reach. */
static noinline bool add_symbol(const struct jvm *j, struct stp_sink *sink, u64 symbol, u64 end)
{
	u64 length = field(j, symbol, SYMBOL_LENGTH, sizeof(u16));

	for (u64 i = 0; i < length && sink->length < end; i++) {
		char letter = (char)field(j, symbol + i, SYMBOL_TEXT, 1);

		if (!letter)
			return false;
		sink_byte(sink, letter == '/' ? '.' : letter);
	}
	return length || !symbol;
}

/* For code that has only a name, which is the first `length` bytes of stp_function_sink(). */
static noinline u64 address_of_stub(const struct jvm *j, u64 length)
{
	struct stp_sink sink = stp_function_sink(j->c);

	sink.length = length;
	sink_bytes(&sink, "\0", 2);
	return stp_interpreted_address(j->object, &sink, 0);
}

static noinline u64 address_of_name(const struct jvm *j, const char *name)
{
	struct stp_sink sink = stp_function_sink(j->c);

	sink_text(&sink, name);
	return address_of_stub(j, sink.length);
}

static u64 pooled(const struct jvm *j, u64 pool, u64 index)
{
	return index ? pointer(j, pool + sizeof(u64) * index, POOL_SIZE) : 0;
}

/* 0 if it is no method.  Its memory may be used again for another, so the key has its names. */
static noinline u64 address_of(const struct jvm *j, u64 method, s64 position)
{
	u64 part = pointer(j, method, CONSTANT_PART), pool = pointer(j, part, POOL);
	u64 class = pointer(j, pointer(j, pool, HOLDER), CLASS_NAME);
	u64 name = pooled(j, pool, field(j, part, NAME_INDEX, sizeof(u16)));
	const u64 parts[] = { part, position, class, name, stp_peek_pointer(class) >> 16 };
	struct stp_known_line *known = stp_known_line(j->c, parts, ARRAY_SIZE(parts));
	struct stp_sink sink = stp_function_sink(j->c);
	bool is_whole;

	if (known->address || !class || !name)
		return known->address;
	is_whole = add_symbol(j, &sink, class, STP_FUNCTION_TEXT * 3 / 4);
	sink_byte(&sink, '.');
	is_whole &= add_symbol(j, &sink, name, STP_FUNCTION_TEXT - 1);
	sink_byte(&sink, '\0');
	is_whole &= add_symbol(j, &sink, pooled(j, pool, field(j, pool, FILE_INDEX, sizeof(u16))),
			       sink.length + STP_FUNCTION_TEXT - 1);
	sink_byte(&sink, '\0');
	if (!is_whole)
		return address_of_name(j, "[name not in memory]");
	return known->address =
		       stp_interpreted_address(j->object, &sink, line_at(j, part, position));
}

/* Inlined methods. */

struct scope {
	u32 outer; /* where the scope of the method that it is inlined in is, or 0 */
	u32 method;
	s32 position;
};

static noinline void read_scope(const struct jvm *j, u64 blob, u32 offset, struct scope *scope)
{
	u64 at = pointer(j, blob, SCOPES) + offset;

	scope->outer = next_number(j, &at);
	scope->method = next_number(j, &at);
	scope->position = (s32)next_number(j, &at) - 1;
}

static noinline u32 depth_of(const struct jvm *j, u64 blob, u32 offset)
{
	struct scope scope = { .outer = offset };
	u32 depth = 0;

	for (; scope.outer && depth < MOST_INLINED; depth++)
		read_scope(j, blob, scope.outer, &scope);
	return depth;
}

/* Between two points, only the methods that are at work at both are sure.  This gives the scope of
 * the innermost, or 0. */
static noinline u32 common_scope(const struct jvm *j, u64 blob, u32 first, u32 second)
{
	u32 depth = depth_of(j, blob, first), other_depth = depth_of(j, blob, second), common = 0;
	struct scope one = { .outer = first }, other = { .outer = second };

	for (; depth > other_depth; depth--)
		read_scope(j, blob, one.outer, &one);
	for (; other_depth > depth; other_depth--)
		read_scope(j, blob, other.outer, &other);
	while (depth--) {
		u32 here = one.outer;

		read_scope(j, blob, here, &one);
		read_scope(j, blob, other.outer, &other);
		if (!common || one.method != other.method || one.position != other.position)
			common = one.method == other.method ? here : 0;
	}
	return common;
}

/* The compiler describes only some points, each call among them. */
static noinline u32 scope_at(const struct jvm *j, u64 blob, s64 place, bool *is_exact)
{
	u64 points = blob + integer(j, blob, POINTS), size = j->facts[POINT_SIZE];
	u32 low = 0,
	    count = size ? (u32)(blob + integer(j, blob, POINTS_END) - points) / (u32)size : 0;

	for (u32 high = count; low < high;) {
		u32 middle = low + (high - low) / 2;

		if (integer(j, points + middle * size, POINT_PLACE) < place)
			low = middle + 1;
		else
			high = middle;
	}
	if (!low || low == count)
		return 0;
	points += low * size;
	*is_exact = integer(j, points, POINT_PLACE) == place;
	return *is_exact ? integer(j, points, POINT_SCOPE)
			 : common_scope(j, blob, integer(j, points - size, POINT_SCOPE),
					integer(j, points, POINT_SCOPE));
}

static noinline void add_compiled(const struct jvm *j, u64 blob, u64 ip)
{
	bool is_exact = false;
	struct scope scope = { scope_at(j, blob, (s64)(ip - pointer(j, blob, BLOB_CODE)),
					&is_exact) };
	u64 methods = blob + integer(j, blob, METHODS) - sizeof(u64);

	if (!scope.outer)
		stp_add_interpreted(j->trace,
				    address_of(j, pointer(j, blob, BLOB_METHOD), NO_POSITION));
	for (u32 i = 0; scope.outer && i < MOST_INLINED; i++) {
		read_scope(j, blob, scope.outer, &scope);
		stp_add_interpreted(
			j->trace,
			address_of(j, stp_peek_pointer(methods + sizeof(u64) * scope.method),
				   i || is_exact ? scope.position : NO_POSITION) |
				(scope.outer ? STP_INLINED_BIT : 0));
	}
}

/* Callers. */

static bool is_in_cache(const struct jvm *j, u64 address)
{
	return address >= j->facts[CACHE_START] && address < j->facts[CACHE_END];
}

static noinline bool is_in_interpreter(const struct jvm *j, u64 address)
{
	u64 stubs = j->facts[INTERPRETER];

	return address - pointer(j, stubs, STUBS) < (u64)integer(j, stubs, STUBS_SIZE);
}

static noinline bool has_caller(const struct jvm *j)
{
	const struct stp_bare_frame *bare = j->bare;

	return is_in_cache(j, bare->return_slot ? stp_peek_pointer(bare->return_slot) : bare->lr);
}

/* Every frame starts with the return address and the frame pointer. */
static noinline bool ends_at(const struct jvm *j, u64 end)
{
	struct stp_bare_frame *bare = j->bare;

	bare->caller_sp = end;
	bare->return_slot = end - sizeof(u64);
	bare->fp_slot = end - 2 * sizeof(u64);
	return bare->fp_slot >= bare->sp && has_caller(j);
}

/* For code that was stopped where it has no frame. */
static noinline bool was_just_called(const struct jvm *j)
{
	arch_start_frame(j->bare);
	return !j->bare->after_call && has_caller(j);
}

/* While the interpreter enters or leaves a method, the frame pointer is the caller's.  If that is
 * compiled, it is some outer frame's, and the return addresses in between give that away. */
static noinline bool has_own_frame(const struct jvm *j)
{
	const struct stp_bare_frame *bare = j->bare;
	u64 last = bare->after_call ? 0 : stp_peek_pointer(bare->fp - FRAME_LAST_SP);

	if (last > bare->sp + MOST_PASSED_WORDS * sizeof(u64))
		return false;
	for (u64 slot = bare->sp; slot < last; slot += sizeof(u64)) {
		u64 word = stp_peek_pointer(slot);

		if (is_in_cache(j, word) && !is_in_interpreter(j, word))
			return false;
	}
	return bare->fp >= bare->sp + HOTSPOT_SAVED_BYTECODE;
}

/* The place in the bytecode is saved only before a call. */
static noinline bool step_interpreted(const struct jvm *j, const u64 *regs)
{
	struct stp_bare_frame *bare = j->bare;
	u64 method = stp_peek_pointer(bare->fp - FRAME_METHOD),
	    part = pointer(j, method, CONSTANT_PART);
	u64 start = part + j->facts[PART_SIZE], size = field(j, part, BYTECODE_SIZE, sizeof(u16));
	u64 saved = stp_peek_pointer(bare->fp - HOTSPOT_SAVED_BYTECODE) - start;
	u64 live = regs[HOTSPOT_DWARF_BYTECODE] - start;
	s64 position = !size ? NO_POSITION : (s64)(!bare->after_call && live < size ? live : saved);

	if (!has_own_frame(j) || (size && saved >= size) ||
	    !ends_at(j, bare->fp + 2 * sizeof(u64)) ||
	    !stp_add_interpreted(j->trace, address_of(j, method, position))) {
		stp_add_interpreted(j->trace, address_of_name(j, "Interpreter"));
		if (!was_just_called(j))
			return false;
		if (regs[HOTSPOT_DWARF_CALLER_SP] - bare->sp < STP_FRAME_PAGE)
			bare->caller_sp = regs[HOTSPOT_DWARF_CALLER_SP];
		return true;
	}
	bare->caller_sp = stp_peek_pointer(bare->fp - FRAME_CALLER_SP);
	return true;
}

/* A map has a byte for each segment of a heap, which leads back towards the start of its block. */
static noinline u64 blob_in(const struct jvm *j, u64 heap, u64 ip)
{
	u64 memory = heap + j->facts[HEAP_MEMORY], start = pointer(j, memory, SPACE_START);
	u64 map = pointer(j, heap + j->facts[SEGMENT_MAP], SPACE_START);
	u32 bits = integer(j, heap, SEGMENT_BITS) & 31;
	u64 index = (ip - start) >> bits;

	if (ip < start || ip >= pointer(j, memory, SPACE_END))
		return 0;
	for (u32 i = 0; i < MOST_HOPS; i++) {
		u8 back = stp_peek_user(map + index, 1);

		if (!back || back == FREE_SEGMENT)
			return back ? 0 : start + (index << bits) + j->facts[BLOCK_SIZE];
		index -= back;
	}
	return 0;
}

static noinline u64 blob_at(const struct jvm *j, u64 ip)
{
	u64 heaps = pointer(j, j->facts[HEAPS], LIST_ITEMS), blob = 0;
	s64 count = min_t(s64, integer(j, j->facts[HEAPS], LIST_LENGTH), MOST_HEAPS);

	for (s64 i = 0; i < count && !blob; i++)
		blob = blob_in(j, stp_peek_pointer(heaps + sizeof(u64) * i), ip);
	return blob;
}

/* In its first and last instructions a frame is smaller than its blob says, and a call of C may
 * have added to it.  The way to its return shows both. */
static noinline bool leave_blob(const struct jvm *j, u64 blob, bool is_method)
{
	struct stp_bare_frame *bare = j->bare;
	s64 size = integer(j, blob, FRAME_WORDS) * (s64)sizeof(u64),
	    ready = integer(j, blob, FRAME_READY);
	enum stp_bare_exit exit;

	if (bare->after_call && size > 0 && ends_at(j, bare->sp + size))
		return true;
	exit = stp_bare_follow(bare);
	if ((exit == STP_EXIT_RETURN || (exit && !is_method)) && has_caller(j))
		return true;
	if (bare->after_call)
		return !is_method && ends_at(j, bare->fp + 2 * sizeof(u64));
	if (size > 0 && ready >= 0 && bare->ip >= pointer(j, blob, BLOB_CODE) + ready)
		return ends_at(j, bare->sp + size);
	return was_just_called(j);
}

static noinline bool step_in_blob(const struct jvm *j, u64 blob)
{
	struct stp_bare_frame *bare = j->bare;
	char *name = stp_function_sink(j->c).data;
	s64 length =
		stp_try_read_string(name, STP_FUNCTION_TEXT, (s64)pointer(j, blob, BLOB_NAME), 1);
	bool is_method = length >= 0 && (!stp_string_compare(name, "nmethod") ||
					 !stp_string_compare(name, "native nmethod"));

	/* Once its code is out of date, a method is made to return to a handler. */
	if (is_method && bare->after_call && bare->ip == pointer(j, blob, DEOPTIMISER))
		add_compiled(j, blob, stp_peek_pointer(bare->sp + integer(j, blob, FIRST_RETURN)));
	else if (is_method)
		add_compiled(j, blob, bare->ip);
	else if (length > 0)
		stp_add_interpreted(j->trace, address_of_stub(j, length));
	return length > 0 && leave_blob(j, blob, is_method);
}

enum stp_caller stp_java_step(struct stp_context *c, struct stp_generator *jvm,
			      struct stp_bare_frame *bare, const u64 *regs, struct stp_trace *trace)
{
	const struct jvm j = { c, jvm->facts, jvm->object, bare, trace };
	u32 count = trace->count;
	bool is_found = true;

	for (u32 i = 0; !jvm->has_facts && i < ARRAY_SIZE(jvm->facts); i++)
		jvm->facts[i] =
			stp_peek_pointer(jvm->bias + stp_interpreter_of(jvm->object)->java[i]);
	jvm->has_facts = true;
	if (!is_in_cache(&j, bare->ip))
		return STP_CALLER_FOREIGN;
	trace->count--;
	if (bare->after_call && bare->ip == jvm->facts[CALL_STUB]) {
		stp_add_interpreted(trace, address_of_name(&j, "call_stub"));
		ends_at(&j, bare->fp + 2 * sizeof(u64));
	} else {
		is_found = is_in_interpreter(&j, bare->ip)
				   ? step_interpreted(&j, regs)
				   : step_in_blob(&j, blob_at(&j, bare->ip));
	}
	trace->count += trace->count < count;
	return is_found ? STP_CALLER_FOUND : STP_CALLER_LOST;
}
