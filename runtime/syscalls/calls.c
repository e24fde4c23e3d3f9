/* The text variables of the syscall aliases, and tapsets/syscalls/decoding.stp.  One table has the
 * types of every call's parameters, so the handlers of syscall.* differ in nothing but the name. */
#include "providers/syscall.h"
#include "stp_operations.h"
#include "stp_probes.h"
#include "syscalls/show.h"

#define PARAMETERS 6

/* The 32-bit calls that take 64-bit seconds. */
#define FIRST_TIME64_CALL 403
#define LAST_TIME64_CALL 423

_Static_assert(STP_SHOWN_TYPES <= 256, "a type's number must fit in a byte");

static const struct signature {
	u8 result, parameters[PARAMETERS];
} signatures[STP_SYSCALL_ROWS] = {
	[STP_ROW_UNKNOWN] = { STP_TYPE_off, { [0 ... PARAMETERS - 1] = STP_TYPE_hex } },
#define SIGNATURE(name, result, a, b, c, d, e, f)                                                  \
	[STP_ROW_##name] = { STP_TYPE_##result,                                                    \
			     { STP_TYPE_##a, STP_TYPE_##b, STP_TYPE_##c, STP_TYPE_##d,             \
			       STP_TYPE_##e, STP_TYPE_##f } },
#include "cpu/syscall_signatures.def"
};

static struct stp_showing start_showing(struct stp_context *c, char *out, s64 most)
{
	struct stp_showing s = { .c = c, .sink = result_sink(out), .most = most };
	int at_call = c->site->flags & STP_SITE_SYSCALL;
	u64 number = at_call ? c->args[STP_SYSCALL_NUMBER] : 0;

	s.long_size = (at_call ? c->args[STP_SYSCALL_COMPAT] : stp_user_is_32_bit(c)) ? 4 : 8;
	s.time_size = number >= FIRST_TIME64_CALL && number <= LAST_TIME64_CALL ? 8 : s.long_size;
	return s;
}

static const char *finish_showing(struct stp_showing *s)
{
	if (s->is_cut || s->sink.length > s->sink.room)
		stp_count_cut();
	return sink_finish(&s->sink);
}

/* These functions can be named anywhere, so each must ask. */
static int has_argument(struct stp_context *c, s64 n)
{
	if (!(c->site->flags & STP_SITE_SYSCALL))
		stp_fail(c, "there is no system call at %s; use a syscall probe", c->site->point);
	else if (n < 1 || n > PARAMETERS)
		stp_fail(c, "there is no argument %lld; they count from 1 to %d", n, PARAMETERS);
	else
		return 1;
	return 0;
}

static const struct signature *signature_of(const struct stp_context *c)
{
	return &signatures[stp_syscall_rows[c->args[STP_SYSCALL_SLOT]]];
}

/* The type of one of futex()'s last three parameters, which depends on the operation. */
static enum stp_shown_type futex_type(u32 operation, u32 index)
{
	enum {
		NO = STP_TYPE_unused,
		TIME = STP_TYPE_timespec,
		INT = STP_TYPE_int,
		PTR = STP_TYPE_ptr,
		BITS = STP_TYPE_bits,
	};
	static const u8 types[][3] = {
		{ TIME, NO, NO },   /* FUTEX_WAIT */
		{ NO, NO, NO },	    /* FUTEX_WAKE */
		{ NO, NO, NO },	    /* FUTEX_FD */
		{ INT, PTR, NO },   /* FUTEX_REQUEUE */
		{ INT, PTR, INT },  /* FUTEX_CMP_REQUEUE */
		{ INT, PTR, BITS }, /* FUTEX_WAKE_OP */
		{ TIME, NO, NO },   /* FUTEX_LOCK_PI */
		{ NO, NO, NO },	    /* FUTEX_UNLOCK_PI */
		{ NO, NO, NO },	    /* FUTEX_TRYLOCK_PI */
		{ TIME, NO, BITS }, /* FUTEX_WAIT_BITSET */
		{ NO, NO, BITS },   /* FUTEX_WAKE_BITSET */
		{ TIME, PTR, NO },  /* FUTEX_WAIT_REQUEUE_PI */
		{ INT, PTR, INT },  /* FUTEX_CMP_REQUEUE_PI */
		{ TIME, NO, NO },   /* FUTEX_LOCK_PI2 */
	};

	operation &= 0x7f;
	return operation < sizeof(types) / sizeof(types[0]) ? types[operation][index - 3] : PTR;
}

/* STP_TYPE_unused for one that the kernel will not look at. */
static enum stp_shown_type type_of_argument(const struct stp_context *c, u32 index)
{
	const u32 creates = 0100 | 020000000; /* O_CREAT and __O_TMPFILE */
	enum stp_shown_type type = signature_of(c)->parameters[index];

	if (type == STP_TYPE_create_mode && !(c->args[index - 1] & creates))
		return STP_TYPE_unused;
	if (type == STP_TYPE_futex_time || type == STP_TYPE_futex_second ||
	    type == STP_TYPE_futex_third)
		return futex_type(c->args[1], index);
	return type;
}

static void show_argument(struct stp_showing *s, enum stp_shown_type type, u32 index)
{
	const u64 *args = s->c->args;

	s->first = args[0];
	s->previous = index ? args[index - 1] : 0;
	s->next = index + 1 < PARAMETERS ? args[index + 1] : 0;
	stp_show(s, type, args[index]);
}

STP_OPERATION(const char *, stp_syscall_argstr, struct stp_context *c, char *out, s64 most)
{
	struct stp_showing s = start_showing(c, out, most);

	if (!has_argument(c, 1))
		return "";
	for (u32 i = 0; i < PARAMETERS; i++) {
		enum stp_shown_type type = type_of_argument(c, i);

		if (type == STP_TYPE_unused)
			continue;
		if (s.sink.length)
			sink_text(&s.sink, ", ");
		show_argument(&s, type, i);
	}
	return finish_showing(&s);
}

/* The format of the result, for return_str(). */
STP_OPERATION(s64, stp_syscall_result_format, struct stp_context *c)
{
	enum stp_shown_type type = has_argument(c, 1) ? signature_of(c)->result : STP_NO_TYPE;

	return type == STP_TYPE_hex ? 2 : type == STP_TYPE_mode ? 3 : 1;
}

STP_OPERATION(const char *, stp_syscall_text, struct stp_context *c, char *out, s64 n, s64 most)
{
	struct stp_showing s = start_showing(c, out, most);

	if (has_argument(c, n))
		show_argument(&s, type_of_argument(c, n - 1), n - 1);
	return finish_showing(&s);
}

STP_OPERATION(const char *, stp_syscall_unquoted, struct stp_context *c, char *out, s64 n)
{
	struct stp_showing s = start_showing(c, out, 0);

	if (!has_argument(c, n))
		return "";
	stp_show_text(&s, c->args[n - 1],
		      type_of_argument(c, n - 1) == STP_TYPE_counted ? (u32)c->args[n] : ~0ULL,
		      ~0ULL, 0);
	return finish_showing(&s);
}

STP_OPERATION(const char *, stp_socket_address_text, struct stp_context *c, char *out, s64 address,
	      s64 length, s64 part)
{
	struct stp_showing s = start_showing(c, out, 0);

	stp_show_socket_address(&s, address, length, part);
	return finish_showing(&s);
}

/* Each takes the number of an argument that has the address's length after it. */
#define DEFINE_ADDRESS_PART(name, part)                                                            \
	STP_OPERATION(const char *, stp_syscall_##name, struct stp_context *c, char *out, s64 n)   \
	{                                                                                          \
		if (!has_argument(c, n))                                                           \
			return "";                                                                 \
		return stp_socket_address_text(c, out, c->args[n - 1], c->args[n], part);          \
	}

DEFINE_ADDRESS_PART(family, STP_ADDRESS_FAMILY)
DEFINE_ADDRESS_PART(host, STP_ADDRESS_HOST)
DEFINE_ADDRESS_PART(port, STP_ADDRESS_PORT)
DEFINE_ADDRESS_PART(flow, STP_ADDRESS_FLOW)
DEFINE_ADDRESS_PART(scope, STP_ADDRESS_SCOPE)

/* An element of an array of ints, or of longs if `size` is not 4; 0 if it cannot be read. */
STP_OPERATION(s64, stp_syscall_word, struct stp_context *c, s64 address, s64 index, s64 size)
{
	s64 value = 0;

	size = size == 4 || stp_user_is_32_bit(c) ? 4 : 8;
	if (!stp_try_read(&value, address + index * size, size, 1))
		return 0;
	return size == 4 ? (s32)value : value;
}

STP_OPERATION(const char *, stp_value_text, struct stp_context *c, char *out, const char *type_name,
	      s64 value)
{
	enum stp_shown_type type = stp_shown_type_named(type_name);
	struct stp_showing s = start_showing(c, out, 0);

	if (type == STP_NO_TYPE)
		stp_fail(c, "system calls have no type '%s'", type_name);
	else
		stp_show(&s, type, value);
	return finish_showing(&s);
}
