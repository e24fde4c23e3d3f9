/* Copying and joining strings, with or without marks, and the room that they take in records. */
#include "translator/emit/emit.h"

#include <inttypes.h>
#include <string.h>
#include <sys/param.h>

/* More than any buffer holds, and far from overflowing. */
#define LARGEST_RECORD (UINT32_MAX / 4)

enum stp_origin origin_in_c(const struct expr *e)
{
	return e->gains_marks ? STP_MARKED : e->origin;
}

const char *c_copy(struct emitter *em, const char *to, enum stp_origin to_origin, const char *from,
		   enum stp_origin origin)
{
	if (to_origin == STP_MARKED)
		return textf(em, "stp_marked_copy(%s, %s, '%c')", to, from, origin);
	return textf(em, "stp_string_copy(%s, %s, STP_STRING)", to, from);
}

const char *c_join(struct emitter *em, const char *to, enum stp_origin to_origin, const char *first,
		   enum stp_origin first_origin, const char *second, enum stp_origin second_origin)
{
	if (to_origin == STP_MARKED)
		return textf(em, "stp_marked_join(%s, %s, '%c', %s, '%c')", to, first, first_origin,
			     second, second_origin);
	return textf(em, "stp_string_join(%s, %s, %s)", to, first, second);
}

const char *emit_literal(struct emitter *em, const char *text)
{
	if (strlen(text) >= (size_t)em->u->limits.string_size)
		emit(em, "stp_count_cut();");
	return c_value_string(em, text);
}

void record_add_string(struct emitter *em, struct record_size *size, const char *value,
		       bool is_marked)
{
	uint64_t plain = em->u->limits.string_size;

	size->most += is_marked ? STP_MARKED_SIZE(plain) : plain;
	vec_push(em->arena, &size->measures,
		 textf(em, is_marked ? "stp_marked_size(%s)" : "stp_string_length(%s) + 1", value));
}

const char *c_record_most(struct emitter *em, const struct record_size *size)
{
	return textf(em, "%" PRIu64, MIN(size->fixed + size->most, LARGEST_RECORD));
}

const char *c_record_exact(struct emitter *em, const struct record_size *size)
{
	if (!size->measures.count || size->fixed + size->most > LARGEST_RECORD)
		return c_record_most(em, size);
	return textf(em, "%" PRIu64 " + %s", size->fixed,
		     text_list_join(em->arena, &size->measures, " + "));
}
