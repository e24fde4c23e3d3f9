/* Reporting a site that could not be armed.  Context: process. */
#ifndef STP_PROVIDERS_ATTACH_H
#define STP_PROVIDERS_ATTACH_H

#include "stp_site.h"

/* Set once the run is under way, as when a probed module is loaded later. */
extern int stp_attaching_late;

/* Gives the start error, or a warning if it is too late for that.  Returns `code`. */
int stp_attach_error(int code, const struct stp_site *site, const char *cause);

#endif
