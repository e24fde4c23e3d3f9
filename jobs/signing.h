/* --sign-module, for stap and the tools. */
#ifndef JOBS_SIGNING_H
#define JOBS_SIGNING_H

#include "translator/build/build.h"

/* `value` is KEY,CERTIFICATE or one file with both, and may be NULL.  Complains if it is bad. */
bool signing_choose_key(struct arena *arena, struct build_options *build, const char *value);

/* Complains, with the steps, if the running kernel would refuse what these options build. */
bool signing_suits_host(const struct build_options *build);

#endif
