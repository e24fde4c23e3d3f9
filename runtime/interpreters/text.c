#include "interpreters/text.h"
#include "functions/float.h"

#define MOST_PLACES 24
#define BIAS 1023
#define FRACTION_BITS 52
#define BITS_A_FLOAT_LACKS 29

u64 stp_user_number(struct stp_context *c, u64 address, u32 size)
{
	u64 number = 0;

	if (!c->failed && !stp_try_read(&number, address, size, 1))
		stp_skip_as_busy(c);
	return c->failed ? 0 : number;
}

void stp_sink_formatted(struct stp_sink *sink, const char *format, s64 number)
{
	stp_format(sink, format, &(union stp_value){ .number = number });
}

void stp_sink_double(struct stp_context *c, struct stp_sink *sink, u64 bits, int is_single)
{
	s64 power = (s64)((bits & ~FLOAT_SIGN) >> FRACTION_BITS) - BIAS;
	u32 spare = is_single ? BITS_A_FLOAT_LACKS : 0;
	char text[64];

	if (power > BIAS || !(bits & ~FLOAT_SIGN)) {
		sink_text(sink, stp_fp_to_string(c, text, (s64)bits, 1));
		return;
	}
	for (s64 places = 1; power > -20 && power < 64 && places <= MOST_PLACES; places++) {
		u64 back = stp_string_to_fp(c, stp_fp_to_string(c, text, (s64)bits, places));

		if ((back + (1ULL << spare >> 1)) >> spare == bits >> spare) {
			sink_text(sink, text);
			return;
		}
	}
	sink_text(sink, bits & FLOAT_SIGN ? "-" : "");
	stp_sink_formatted(sink, "0x%d.", power > -BIAS);
	stp_sink_formatted(sink, "%013x", (s64)(bits & ((1ULL << FRACTION_BITS) - 1)));
	stp_sink_formatted(sink, "p%d", power > -BIAS ? power : 1 - BIAS);
}

STP_OPERATION(const char *, stp_float_text, struct stp_context *c, char *out, s64 value,
	      s64 is_single)
{
	struct stp_sink sink = result_sink(out);

	stp_sink_double(c, &sink, value, is_single != 0);
	return result_finish(&sink);
}
