/* The values that system calls take, as text.  Context, for all: a handler.
 * Memory that cannot be read is shown as its address, and raises no error. */
#ifndef STP_SYSCALLS_SHOW_H
#define STP_SYSCALLS_SHOW_H

#include "data/result.h"
#include "stp_values.h"

enum stp_shown_type {
	STP_NO_TYPE,
#define TYPE(name, width, method, format, first, count) STP_TYPE_##name,
#include "syscalls/type_table.h"
	STP_SHOWN_TYPES
};

struct stp_showing {
	struct stp_context *c;
	struct stp_sink sink;
	s64 most;	    /* characters to show of a buffer */
	s64 previous, next; /* the parameters on either side, such as a buffer's length */
	s64 first;
	u8 long_size, time_size; /* in the caller's structs */
	u8 is_cut;		 /* to fit in a string, and marked so */
};

/* show.c */

void stp_show(struct stp_showing *s, enum stp_shown_type type, s64 value);

/* `format` has one conversion. */
void stp_show_number(struct stp_showing *s, const char *format, s64 number);

/* STP_NO_TYPE if there is none. */
enum stp_shown_type stp_shown_type_named(const char *name);

/* scattered.c.  With `is_filled` the buffers hold
 * data, which is shown. */
void stp_show_vectors(struct stp_showing *s, s64 address, u64 count, int is_filled);
void stp_show_message(struct stp_showing *s, s64 address, int is_filled);
void stp_show_messages(struct stp_showing *s, s64 address, u64 count, int is_filled);

/* pointees.c */

/* Copies `layout`, with each of these replaced by the next field of the struct at `address`:
 *
 *   %i %u %x  32 bits: signed, unsigned, hex     %l %p  a long: signed, hex      %q  64 bits
 *   %t  seconds      %n  nanoseconds, as wide as those     %N  64-bit ones       %m  microseconds
 *
 * If `<` and a type's number come next, that type shows the field. */
void stp_show_layout(struct stp_showing *s, const char *layout, s64 address);

enum stp_text_style {
	STP_TEXT_QUOTED = 1 << 0,
	STP_TEXT_BINARY = 1 << 1, /* a NUL does not end it */
};

/* Shows up to `length` bytes, as a C literal if quoted.  Dots follow one that is cut at `most`. */
void stp_show_text(struct stp_showing *s, s64 address, u64 length, u64 most, u32 style);

/* These take an array of strings that ends with NULL. */
void stp_show_strings(struct stp_showing *s, s64 address);
void stp_show_environment(struct stp_showing *s, s64 address);

enum stp_address_part {
	STP_ADDRESS_WHOLE,
	STP_ADDRESS_FAMILY,
	STP_ADDRESS_HOST,
	STP_ADDRESS_PORT,
	STP_ADDRESS_FLOW,
	STP_ADDRESS_SCOPE,
};

/* Shows nothing for a part that the address does not have. */
void stp_show_socket_address(struct stp_showing *s, s64 address, s32 length,
			     enum stp_address_part part);

#endif
