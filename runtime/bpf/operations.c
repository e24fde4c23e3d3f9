/* The operations of the intermediate form that a module's C has in line, but for those on arrays.
 */
#include "bpf/lookups.h"
#include "stp_checks.h"
#include "stp_event.h"
#include "stp_marks.h"
#include "stp_out.h"
#include "stp_saved.h"

char *stp_put_text(char *at, const char *text)
{
	return stp_put_any_string(at, text, stp_module.limits.string_size);
}

/* `fields` has the letters of the translator's enum ir_field, where 'b' takes two values. */
static u64 record_size(const char *fields, const union stp_value *value)
{
	u64 size = 0;

	for (; *fields; fields++, value++) {
		if (*fields == 's')
			size += stp_string_length(value->text) + 1;
		else if (*fields == 'm')
			size += stp_marked_size(value->text);
		else if (*fields == 'b')
			size += sizeof(u32) + (++value)->number;
		else
			size += *fields - '0';
	}
	return size;
}

static u32 most_size(const char *fields, const union stp_value *values)
{
	return min_t(u64, record_size(fields, values), STP_MOST_BUFFER);
}

/* An event's reservation.  Its context, of up to `more` bytes, comes before the fields. */
char *stp_reserve_event(struct stp_context *c, const char *fields, const union stp_value *values,
			u32 more, u32 halves)
{
	return stp_event_reserve(c, most_size(fields, values) + more, USES(unwind) ? halves : 0);
}

/* A reservation has 7 bytes to spare, so any number can be written as a word. */
void stp_put_fields(struct stp_context *c, u32 kind, char *at, const char *fields,
		    const union stp_value *values)
{
	const union stp_value *value = values;

	for (const char *field = fields; *field; field++, value++) {
		if (*field == 's' || *field == 'm') {
			at = stp_put_text(at, value->text);
		} else if (*field == 'b') {
			at = stp_put_number(at, value[1].number, sizeof(u32));
			at = (char *)memcpy(at, value->text, value[1].number) + value[1].number;
			value++;
		} else {
			stp_put_number(at, value->number, sizeof(u64));
			at += *field - '0';
		}
	}
	for (; *fields; values += *fields++ == 'b' ? 2 : 1)
		if (*fields == 'm')
			at = stp_put_marks(at, values->text);
	stp_out_commit(c, kind, at);
}

void stp_put_record(struct stp_context *c, u32 kind, const char *fields,
		    const union stp_value *values)
{
	char *at = stp_out_reserve(c, most_size(fields, values));

	if (at)
		stp_put_fields(c, kind, at, fields, values);
}

void stp_add_sample(s64 *stat, const struct stp_stat_layout *layout, s64 value)
{
	stp_stat_add(stat, layout, value);
}

s64 stp_may_catch(const struct stp_context *c)
{
	return stp_can_catch(c);
}

const char *stp_catch_error(struct stp_context *c)
{
	return stp_catch(c);
}

const char *stp_text_saved_at(const struct stp_saved_text *saved)
{
	return stp_saved_text(saved);
}

void stp_forget_text_at(struct stp_context *c, struct stp_saved_text *saved)
{
	stp_forget_text(c, saved);
}

s64 stp_known_address(struct stp_context *c, s64 index, const char *name)
{
	if (!stp_module.addresses[index])
		stp_fail(c,
			 "the address of '%s' is not known; load its module before the script, and "
			 "run with the right to read /proc/kallsyms (CAP_SYSLOG)",
			 name);
	return (s64)stp_module.addresses[index];
}
