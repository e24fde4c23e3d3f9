#include "providers/attach.h"
#include "stp_context.h"

int stp_attaching_late;

int stp_attach_error(int code, const struct stp_site *site, const char *cause)
{
	if (!stp_attaching_late)
		return stp_start_error(code, "cannot probe %s: %s (error %d)", site->point, cause,
				       code);
	stp_notice("cannot probe %s: %s (error %d)", site->point, cause, code);
	return code;
}
