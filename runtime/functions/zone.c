/* The local time zone: tapsets/time.stp. */
#include "compat/basics.h"
#include "data/result.h"
#include "stp_operations.h"
#include "stp_zone.h"

static struct stp_zone zone;
static int is_known;

static int check_known(struct stp_context *c)
{
	if (!is_known)
		stp_fail(c, "the loader gave no time zone; use ctime(), which is in UTC");
	return is_known;
}

STP_OPERATION(s64, stp_tz_gmtoff, struct stp_context *c)
{
	return check_known(c) ? zone.seconds_west : 0;
}

STP_OPERATION(const char *, stp_tz_name, struct stp_context *c, char *out)
{
	return check_known(c) ? result_prefix(out, zone.name, sizeof(zone.name)) : "";
}

static int receive_zone(const void *data, u32 size)
{
	if (size != sizeof(zone))
		return -EINVAL;
	__builtin_memcpy(&zone, data, sizeof(zone));
	is_known = 1;
	return 0;
}

STP_PART(zone) = {
	.name = "zone",
	.receive = receive_zone,
};
