/* CPython's structures, in a 64-bit process.  Context: a handler.  A bad address skips the hit.
 */
#ifndef STP_INTERPRETERS_PYTHON_H
#define STP_INTERPRETERS_PYTHON_H

#include "interpreters/text.h"

/* Offsets that are the same in every version */
enum {
	PY_TYPE = 8,
	PY_SIZE = 16,
	PY_CONTENT = 16, /* of a cell or a float */
	PY_ITEMS = 24,	 /* of a tuple; a list has their address there */
	PY_BYTES = 32,
	PY_TYPE_NAME = 24,
	PY_ASCII = 48, /* until 3.11, as is the next */
	PY_UTF8 = 56,
};

struct stp_python {
	struct stp_context *c;
	struct stp_sink sink;
	u32 version;
};

STP_INLINE u64 stp_python_word(const struct stp_python *p, u64 address)
{
	return stp_user_number(p->c, address, sizeof(u64));
}

/* python_values.c.  These add to the sink: a str as it is, any object much as repr() would, and the
 * name of a type. */
void stp_python_add_text(struct stp_python *p, u64 text);
void stp_python_add_value(struct stp_python *p, u64 object, u32 depth);
void stp_python_add_type(struct stp_python *p, u64 type);

int stp_python_text_is(struct stp_python *p, u64 text, const char *wanted);
int stp_python_type_is(struct stp_python *p, u64 object, const char *wanted);

/* The value under a str in a dict, or 0. */
u64 stp_python_look_up(struct stp_python *p, u64 dict, const char *name);

#endif
