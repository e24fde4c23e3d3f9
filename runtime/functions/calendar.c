/* Dates as text: tapsets/time.stp. */
#include "data/result.h"
#include "stp_operations.h"

#define DAY 86400

STP_OPERATION(const char *, stp_ctime, struct stp_context *c, char *out, s64 seconds)
{
	/* Counted from 1 March 1900, every fourth year in range ends with a leap day. */
	const s64 days_to_epoch = 25508, days_in_four_years = 1461;
	s64 since, days, year, day_of_year, month;

	if (seconds != (s32)seconds) {
		stp_fail(c,
			 "ctime(): %lld is too far in the %s; give seconds since 1970, between the "
			 "years 1901 and 2038",
			 seconds, seconds < 0 ? "past" : "future");
		return "";
	}
	since = seconds + days_to_epoch * DAY;
	days = since / DAY;
	year = (4 * days + 3) / days_in_four_years;
	day_of_year = days - year * days_in_four_years / 4;
	month = (5 * day_of_year + 2) / 153;
	return stp_string_format(
		out, "%.3s %.3s %2d %02d:%02d:%02d %d",
		(union stp_value[]){
			{ .text = &"ThuFriSatSunMonTueWed"[days % 7 * 3] },
			{ .text = &"MarAprMayJunJulAugSepOctNovDecJanFeb"[month * 3] },
			{ day_of_year - (153 * month + 2) / 5 + 1 },
			{ since / 3600 % 24 },
			{ since / 60 % 60 },
			{ since % 60 },
			{ 1900 + year + (month >= 10) },
		});
}
