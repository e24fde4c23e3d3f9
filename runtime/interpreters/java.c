/* A method of HotSpot's, where the JVM reports its entry or its exit: see stp_java.h.  Values can
 * be found only in a frame of the interpreter. */
#include "cpu/hotspot.h"
#include "stp_java.h"

#define DEEPEST_CLASS 64
#define IS_STATIC 0x8
#define IS_NATIVE 0x100

enum fact {
#define FACT(name, type, member) name,
	STP_JAVA_FACTS(FACT)
};

/* In an object, with the usual 32-bit pointer to its class */
enum {
	CLASS_OF_OBJECT = 8,
	FIRST_FIELD = 12,
	FIRST_LONG = 16,
	ARRAY_LENGTH = 12,
	ARRAY_ITEMS = 16,
};

struct jvm {
	struct stp_context *c;
	u64 site;
	const char *facts;
	const u64 *regs;
	struct stp_sink sink;
};

struct symbol {
	u64 address;
	u32 length;
};

static u64 number(struct jvm *j, u64 address, u32 size)
{
	return stp_user_number(j->c, address, size);
}

static u64 fact(struct jvm *j, enum fact which, u32 size)
{
	const char *digits = j->facts + STP_JAVA_FACT_DIGITS * which;
	u32 distance = 0;

	for (u32 i = 0; i < STP_JAVA_FACT_DIGITS; i++)
		distance =
			distance << 4 | (digits[i] > '9' ? digits[i] - 'a' + 10 : digits[i] - '0');
	return number(j, j->site + (s32)distance, size);
}

static u64 member(struct jvm *j, u64 address, enum fact which, u32 size)
{
	return number(j, address + fact(j, which, 8), size);
}

static struct symbol symbol_at(struct jvm *j, u64 address)
{
	return (struct symbol){ address + fact(j, SYMBOL_TEXT, 8),
				member(j, address, SYMBOL_LENGTH, 2) };
}

static char letter_at(struct jvm *j, struct symbol symbol, u32 index)
{
	return index < symbol.length ? (char)number(j, symbol.address + index, 1) : '\0';
}

static u64 constant_part(struct jvm *j)
{
	return member(j, j->regs[HOTSPOT_METHOD], CONSTANT_PART, 8);
}

static struct symbol pooled(struct jvm *j, enum fact index)
{
	u64 part = constant_part(j), pool = member(j, part, POOL, 8);

	return symbol_at(j, member(j, pool + 8 * member(j, part, index, 2), POOL_SIZE, 8));
}

static u64 holder(struct jvm *j)
{
	return member(j, member(j, constant_part(j), POOL, 8), HOLDER, 8);
}

static struct symbol class_name(struct jvm *j, u64 class)
{
	return symbol_at(j, member(j, class, CLASS_NAME, 8));
}

/* Packages are parted by dots, as in the source. */
static void add_symbol(struct jvm *j, struct symbol symbol)
{
	u64 start = j->sink.length, room = start < j->sink.room ? j->sink.room - start : 0;
	u64 length = symbol.length < room ? symbol.length : room;

	if (!j->c->failed)
		stp_copy_memory(j->c, j->sink.data + start, (s64)symbol.address, (s64)length, 1);
	for (u64 i = start; i < start + length; i++)
		if (j->sink.data[i] == '/')
			j->sink.data[i] = '.';
	j->sink.length += symbol.length;
}

/* The name may leave out its package. */
static int is_named(struct jvm *j, struct symbol symbol, const char *name)
{
	u32 length = stp_string_length(name), start = symbol.length - length;

	if (length > symbol.length || (start && letter_at(j, symbol, start - 1) != '/'))
		return 0;
	for (u32 i = 0; i < length; i++)
		if (letter_at(j, symbol, start + i) != (name[i] == '.' ? '/' : name[i]))
			return 0;
	return 1;
}

STP_OPERATION(const char *, stp_java_name, struct stp_context *c, char *out, s64 site,
	      const char *facts, s64 part)
{
	struct jvm j = { c, site, facts, c->regs, result_sink(out) };

	if (part == STP_JAVA_MAIN) {
		s64 command = (s64)fact(&j, COMMAND, 8);

		return command && stp_try_read_string(out, (s64)j.sink.room + 1, command, 1) >= 0
			       ? out
			       : "";
	}
	add_symbol(&j,
		   part == STP_JAVA_CLASS
			   ? class_name(&j, holder(&j))
			   : pooled(&j, part == STP_JAVA_METHOD ? NAME_INDEX : SIGNATURE_INDEX));
	return c->failed ? "" : result_finish(&j.sink);
}

STP_OPERATION(s64, stp_java_descends, struct stp_context *c, s64 site, const char *facts,
	      const char *name)
{
	struct jvm j = { c, site, facts, c->regs };
	u64 class = holder(&j);

	for (u32 depth = 0; class && depth < DEEPEST_CLASS; depth++) {
		if (is_named(&j, class_name(&j, class), name))
			return 1;
		class = member(&j, class, SUPERCLASS, 8);
	}
	return 0;
}

static struct symbol class_of(struct jvm *j, u64 object)
{
	return class_name(j, fact(j, CLASS_BASE, 8) + (number(j, object + CLASS_OF_OBJECT, 4)
						       << fact(j, CLASS_SHIFT, 4)));
}

/* A String has its hash, its coding and then its bytes.  Where a pointer takes 8 bytes, the 4
 * before it are left empty. */
static void add_string(struct jvm *j, u64 string)
{
	enum {
		CODER = 16,
		SHORT_POINTER = 20,
		LONG_POINTER = 24
	};
	u64 narrow = number(j, string + SHORT_POINTER, 4),
	    size = 1 + !!number(j, string + CODER, 1);
	u64 bytes = narrow ? fact(j, HEAP_BASE, 8) + (narrow << fact(j, HEAP_SHIFT, 4))
			   : number(j, string + LONG_POINTER, 8);
	u64 end = bytes + ARRAY_ITEMS + number(j, bytes + ARRAY_LENGTH, 4);

	if (!is_named(j, class_of(j, bytes), "[B"))
		stp_fail(
			j->c,
			"this JVM's strings are not laid out as in HotSpot 17, and cannot be read");
	for (u64 at = bytes + ARRAY_ITEMS;
	     at < end && !j->c->failed && j->sink.length <= j->sink.room; at += size) {
		u32 code = number(j, at, size);

		if (stp_starts_pair(code) && at + size < end)
			code = stp_code_of_pair(code, number(j, at += size, size));
		if (code)
			stp_sink_utf8(&j->sink, code);
		else
			sink_text(&j->sink, "\\0");
	}
}

static void add_value(struct jvm *j, char kind, u64 address);

/* No code of the program's is run, so other objects show only their class. */
static void add_object(struct jvm *j, u64 object)
{
	static const char *const boxes[] = { "Zjava.lang.Boolean",   "Bjava.lang.Byte",
					     "Cjava.lang.Character", "Sjava.lang.Short",
					     "Ijava.lang.Integer",   "Jjava.lang.Long",
					     "Fjava.lang.Float",     "Djava.lang.Double" };

	if (!object) {
		sink_text(&j->sink, "null");
		return;
	}
	struct symbol class = class_of(j, object);

	if (is_named(j, class, "java.lang.String")) {
		add_string(j, object);
		return;
	}
	for (u32 i = 0; i < sizeof(boxes) / sizeof(boxes[0]); i++) {
		if (is_named(j, class, boxes[i] + 1)) {
			add_value(j, *boxes[i],
				  object + (*boxes[i] == 'J' || *boxes[i] == 'D' ? FIRST_LONG
										 : FIRST_FIELD));
			return;
		}
	}
	sink_byte(&j->sink, '<');
	add_symbol(j, class);
	sink_byte(&j->sink, '>');
}

/* `kind` is the letter of its type in a signature. */
static void add_value(struct jvm *j, char kind, u64 address)
{
	u64 bits = number(j, address,
			  kind == 'J' || kind == 'D' || kind == 'L' || kind == '[' ? 8 : 4);

	if (kind == 'L' || kind == '[')
		add_object(j, bits);
	else if (kind == 'Z')
		sink_text(&j->sink, (u8)bits ? "true" : "false");
	else if (kind == 'C')
		stp_sink_utf8(&j->sink, (u16)bits);
	else if (kind == 'F' || kind == 'D')
		stp_sink_double(j->c, &j->sink,
				kind == 'F' ? (u64)stp_fp32_to_fp64(j->c, (s64)bits) : bits,
				kind == 'F');
	else
		stp_sink_formatted(&j->sink, "%d",
				   kind == 'B'	 ? (s8)bits
				   : kind == 'S' ? (s16)bits
				   : kind == 'I' ? (s32)bits
						 : (s64)bits);
}

/* Locals lie downwards, and a long or a double is in the second of its two. */
static void add_arguments(struct jvm *j, s64 which, int is_static)
{
	struct symbol signature = pooled(j, SIGNATURE_INDEX);
	u64 local = j->regs[HOTSPOT_LOCALS] + (is_static ? 8 : 0);
	s64 count = 0;
	char kind;

	for (u32 at = 1; (kind = letter_at(j, signature, at)) && kind != ')'; at++) {
		local -= kind == 'J' || kind == 'D' ? 16 : 8;
		if (which == STP_JAVA_ALL_ARGUMENTS)
			stp_sink_formatted(&j->sink, count ? " arg%d=" : "arg%d=", count + 1);
		if (++count == which || which == STP_JAVA_ALL_ARGUMENTS)
			add_value(j, kind, local);
		while (letter_at(j, signature, at) == '[')
			at++;
		for (int is_class = letter_at(j, signature, at) == 'L';
		     is_class && at < signature.length && letter_at(j, signature, at) != ';';)
			at++;
	}
	if (which > count)
		stp_fail(j->c, "this method has no argument %lld; $$parms shows those that it has",
			 which);
}

/* A method that is left at any other instruction has thrown. */
static void add_result(struct jvm *j)
{
	enum {
		FIRST_RETURN = 172,
		LAST_RETURN = 177,
		FINAL_RETURN = 232
	};
	struct symbol signature = pooled(j, SIGNATURE_INDEX);
	u64 opcode = number(j, j->regs[HOTSPOT_BYTECODE], 1);
	u32 at = 0;

	while (at < signature.length && letter_at(j, signature, at++) != ')')
		;
	if ((opcode < FIRST_RETURN || opcode > LAST_RETURN) && opcode != FINAL_RETURN)
		sink_text(&j->sink, "<thrown>");
	else if (letter_at(j, signature, at) != 'V')
		add_value(j, letter_at(j, signature, at), hotspot_top(j->c, j->regs));
}

STP_OPERATION(const char *, stp_java_value, struct stp_context *c, char *out, s64 site,
	      const char *facts, s64 which)
{
	struct jvm j = { c, site, facts, c->regs, result_sink(out) };
	u64 stubs = fact(&j, INTERPRETER, 8),
	    access = member(&j, j.regs[HOTSPOT_METHOD], ACCESS, 2);

	if (access & IS_NATIVE)
		stp_fail(c, "the values of a native method cannot be read; probe its C function");
	else if (hotspot_caller(c, j.regs) - member(&j, stubs, STUBS, 8) >=
		 member(&j, stubs, STUBS_SIZE, 4))
		stp_fail(c,
			 "the JVM has compiled this method, which hides its values; start it with "
			 "-XX:CompileCommand=exclude,CLASS::METHOD, or with -Xint");
	else if (which == STP_JAVA_RESULT)
		add_result(&j);
	else
		add_arguments(&j, which, !!(access & IS_STATIC));
	return c->failed ? "" : result_finish(&j.sink);
}
