/* The running frame of CPython, at one of its markers.  The thread then holds the interpreter's
 * lock. */
#include "interpreters/python.h"
#include "stp_python.h"

#define MOST_VARIABLES 1024
#define RETURN_VALUE 83 /* the opcode */

/* In a code's flags */
enum {
	IS_FUNCTION = 1 << 0,
	HAS_STAR = 1 << 2,
	HAS_TWO_STARS = 1 << 3,
};

#define BEFORE_3_11                                                                                \
	.frame = 24, .exception = 88, .code = 32, .globals = 48, .stack = 64, .flags = 36,         \
	.positionals = 16, .keywords = 24, .first_line = 40, .bytecode = 48, .file = 104,          \
	.name = 112, .full_name = 112, .names = { 72, 88, 80 }

/* Offsets; 0 for what a version lacks. */
static const struct layout {
	u16 lock_holder;		  /* in _PyRuntime */
	u16 frame, c_frame, exception;	  /* in a thread */
	u16 code, globals, locals, stack; /* in a frame; `stack` is a pointer, or else a count */
	u16 last, last_step;		  /* its instruction, and the bytes that that counts in */
	u16 flags, positionals, keywords, first_line, bytecode, file, name,
		full_name; /* in a code */
	u16 names[3];	   /* its variables' are in these tuples, in order */
} layouts[STP_PYTHON_NEWEST_MARKED + 1 - STP_PYTHON_OLDEST] = {
	{ .lock_holder = 360, BEFORE_3_11, .locals = 360, .last = 104, .last_step = 1 },
	{ .lock_holder = 360, BEFORE_3_11, .locals = 352, .last = 96, .last_step = 2 },
	{ .lock_holder = 368,
	  .frame = 8,
	  .c_frame = 56,
	  .exception = 96,
	  .code = 32,
	  .globals = 8,
	  .locals = 72,
	  .stack = 64,
	  .flags = 48,
	  .positionals = 56,
	  .keywords = 64,
	  .first_line = 72,
	  .file = 112,
	  .name = 120,
	  .full_name = 128,
	  .names = { 96 } },
};

struct frame {
	struct stp_python p;
	const struct layout *in;
	u64 thread, address, code;
};

static u64 word(struct frame *f, u64 address)
{
	return stp_python_word(&f->p, address);
}

static u32 half(struct frame *f, u64 address)
{
	return stp_user_number(f->p.c, address, sizeof(u32));
}

static void open_frame(struct frame *f, struct stp_context *c, char *out, s64 version, s64 runtime)
{
	const struct layout *in = &layouts[version - STP_PYTHON_OLDEST];

	*f = (struct frame){ { c, result_sink(out), version }, in };
	f->thread = word(f, runtime + in->lock_holder);
	f->address =
		word(f, (in->c_frame ? word(f, f->thread + in->c_frame) : f->thread) + in->frame);
	f->code = word(f, f->address + in->code);
}

/* "" for the code of a module, a class, a lambda or a comprehension.  `file` is the marker's. */
STP_OPERATION(const char *, stp_python_function, struct stp_context *c, char *out, s64 version,
	      s64 runtime, s64 file)
{
	struct frame f;

	open_frame(&f, c, out, version, runtime);
	u64 own = word(&f, f.code + f.in->file);

	if (own + PY_ASCII != (u64)file && word(&f, own + PY_UTF8) != (u64)file && !c->failed) {
		stp_fail(c,
			 "this Python's structures are not those of a usual build of 3.%lld; probe "
			 "its markers instead",
			 version);
		return "";
	}
	if (half(&f, f.code + f.in->flags) & IS_FUNCTION &&
	    stp_user_number(c, word(&f, f.code + f.in->name) + PY_ASCII, 1) != '<')
		stp_python_add_text(&f.p, word(&f, f.code + f.in->full_name));
	return result_finish(&f.p.sink);
}

STP_OPERATION(s64, stp_python_first_line, struct stp_context *c, s64 version, s64 runtime)
{
	struct frame f;

	open_frame(&f, c, STP_NULL, version, runtime);
	return half(&f, f.code + f.in->first_line);
}

/* The name of the frame's variable of that number, or 0. */
static u64 name_at(struct frame *f, u64 number)
{
	for (u32 i = 0; i < 3 && f->in->names[i] && number < MOST_VARIABLES; i++) {
		u64 names = word(f, f->code + f->in->names[i]), count = word(f, names + PY_SIZE);

		if (number < count)
			return word(f, names + PY_ITEMS + 8 * number);
		number -= count;
	}
	return 0;
}

/* 0 if it is not set.  One that an inner function shares is in a cell. */
static u64 value_at(struct frame *f, u64 number)
{
	u64 value = word(f, f->address + f->in->locals + 8 * number);

	return value && stp_python_type_is(&f->p, value, "cell") ? word(f, value + PY_CONTENT)
								 : value;
}

static u64 parameter_count(struct frame *f)
{
	u32 flags = half(f, f->code + f->in->flags);

	return half(f, f->code + f->in->positionals) + half(f, f->code + f->in->keywords) +
	       !!(flags & HAS_STAR) + !!(flags & HAS_TWO_STARS);
}

/* Before 3.11, a parameter that is shared has a second place, for its cell. */
static u64 place_of(struct frame *f, u64 number)
{
	u64 name = name_at(f, number), other;

	for (u64 later = number + 1; f->in->names[1] && (other = name_at(f, later)); later++)
		if (other == name)
			return later;
	return number;
}

static int is_second_place(struct frame *f, u64 number)
{
	for (u64 earlier = 0; f->in->names[1] && earlier < number; earlier++)
		if (name_at(f, earlier) == name_at(f, number))
			return 1;
	return 0;
}

static void add_variables(struct frame *f, u64 first, u64 end)
{
	u64 name;

	for (u64 i = first; i < end && f->p.sink.length <= f->p.sink.room && (name = name_at(f, i));
	     i++) {
		u64 value = is_second_place(f, i) ? 0 : value_at(f, place_of(f, i));

		if (!value)
			continue;
		sink_text(&f->p.sink, f->p.sink.length ? " " : "");
		stp_python_add_text(&f->p, name);
		sink_byte(&f->p.sink, '=');
		stp_python_add_value(&f->p, value, 0);
	}
}

static void add_variable(struct frame *f, const char *wanted)
{
	u64 name, number = 0, value;

	while ((name = name_at(f, number)) && !stp_python_text_is(&f->p, name, wanted))
		number++;
	value = name ? value_at(f, place_of(f, number))
		     : stp_python_look_up(&f->p, word(f, f->address + f->in->globals), wanted);
	if (value)
		stp_python_add_value(&f->p, value, 0);
	else if (name)
		sink_text(&f->p.sink, "<unbound>");
	else
		stp_fail(f->p.c,
			 "this Python function has no variable '%s', and nor has its module; "
			 "$$vars shows its own",
			 wanted);
}

/* The result has just been taken off the frame's stack, and is still there. */
static void add_result(struct frame *f)
{
	const struct layout *in = f->in;
	u64 exception = word(f, f->thread + in->exception);

	if (exception) {
		sink_text(&f->p.sink, "<raised ");
		stp_python_add_type(&f->p, exception);
		sink_byte(&f->p.sink, '>');
	} else if (!in->last) {
		stp_python_add_value(
			&f->p,
			word(f, f->address + in->locals + 8ULL * half(f, f->address + in->stack)),
			0);
	} else if (stp_user_number(f->p.c,
				   word(f, f->code + in->bytecode) + PY_BYTES +
					   (u64)in->last_step * half(f, f->address + in->last),
				   1) == RETURN_VALUE) {
		stp_python_add_value(&f->p, word(f, word(f, f->address + in->stack)), 0);
	} else {
		sink_text(&f->p.sink, "<yielded>");
	}
}

STP_OPERATION(const char *, stp_python_variable, struct stp_context *c, char *out, s64 version,
	      s64 runtime, const char *name)
{
	struct frame f;

	open_frame(&f, c, out, version, runtime);
	if (!__builtin_strcmp(name, "$return"))
		sink_text(&f.p.sink, "return=");
	if (!__builtin_strcmp(name + (*name == '$'), "return"))
		add_result(&f);
	else if (!__builtin_strcmp(name, "$file"))
		stp_python_add_text(&f.p, word(&f, f.code + f.in->file));
	else if (!__builtin_strcmp(name, "$parms"))
		add_variables(&f, 0, parameter_count(&f));
	else if (!__builtin_strcmp(name, "$locals"))
		add_variables(&f, parameter_count(&f), MOST_VARIABLES);
	else if (!__builtin_strcmp(name, "$vars"))
		add_variables(&f, 0, MOST_VARIABLES);
	else
		add_variable(&f, name);
	return result_finish(&f.p.sink);
}
