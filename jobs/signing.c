#include "jobs/signing.h"

#include "common/files/files.h"
#include "common/files/inputs.h"
#include "common/system/signatures.h"

#include <string.h>
#include <unistd.h>

bool signing_choose_key(struct arena *arena, struct build_options *build, const char *value)
{
	if (!value || !*value)
		return complain("--sign-module needs your key and its certificate: "
				"--sign-module=KEY,CERT, or one PEM file that holds both");
	char *certificate = arena_strdup(arena, value);

	build->signing_key = file_exists(value) ? value : strsep(&certificate, ",");
	build->certificate = certificate ? certificate : build->signing_key;
	note_input(build->signing_key);
	note_input(build->certificate);
	if (!starts_with(build->signing_key, "pkcs11:") && access(build->signing_key, R_OK) != 0)
		return complain("cannot read the signing key %s: %m", build->signing_key);
	return access(build->certificate, R_OK) == 0 ||
	       complain("cannot read the certificate %s: %m", build->certificate);
}

bool signing_suits_host(const struct build_options *build)
{
	const char *rule = build->signing_key ? NULL : signatures_required();

	return !rule || complain("the running kernel loads only signed modules, as %s%s", rule,
				 signatures_steps);
}
