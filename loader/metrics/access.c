#include "loader/metrics/access.h"

#include "common/files/inputs.h"
#include "common/files/outputs.h"
#include "common/system/endpoint.h"

#include <ctype.h>
#include <nettle/memops.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#define MOST_TOKEN_BYTES 4096
#define BLANKS " \t\r\n"
#define NO_USER ((uid_t)-1)

static const char *token_in(struct arena *arena, const char *text, const char *source)
{
	const char *start = text + strspn(text, BLANKS);
	const char *end = start;

	while (isgraph((unsigned char)*end))
		end++;
	if (end > start && !end[strspn(end, BLANKS)])
		return arena_strndup(arena, start, end - start);
	complain("%s must hold a token, which is one word of ASCII, and nothing else; make one "
		 "with: "
		 "openssl rand -hex 32",
		 source);
	return NULL;
}

const char *access_token_in_file(struct arena *arena, const char *path)
{
	AUTO_BUFFER struct buffer text = { 0 };
	struct stat status;

	if (!read_text_input(path, MOST_TOKEN_BYTES, &text))
		complain("cannot read the token in %s: %s", path, input_fault());
	else if (stat(path, &status) == 0 && S_ISREG(status.st_mode) &&
		 status.st_mode & (S_IROTH | S_IWOTH))
		complain("the token in %s is open to every user; chmod o= %s, and put a new one in "
			 "it",
			 path, path);
	else
		return token_in(arena, buffer_text(&text), path);
	return NULL;
}

const char *access_token_in_variable(struct arena *arena, const char *name)
{
	const char *token = token_in(arena, getenv(name) ?: "", arena_printf(arena, "$%s", name));

	unsetenv(name);
	return token;
}

bool access_is_sound(const struct access *access, bool serves_metrics)
{
	if (access->token && access->is_public)
		return complain(
			"--metrics-public asks nobody for a token; give only one of the two");
	return serves_metrics || !(access->token || access->is_public) ||
	       complain("%s says who may read --metrics, so it needs --metrics PORT",
			access->token ? "a token" : "--metrics-public");
}

static bool has_token(const char *token, const char *authorization)
{
	static const char scheme[] = "Bearer ";

	if (!token || !authorization || strncasecmp(authorization, scheme, strlen(scheme)) != 0)
		return false;
	const char *given = authorization + strlen(scheme);

	given += strspn(given, " ");
	return strlen(given) == strlen(token) && memeql_sec(given, token, strlen(token));
}

/* A socket of either family can hold an IPv4 address. */
static struct in6_addr address_of(const union endpoint *end)
{
	if (end->any.sa_family == AF_INET6)
		return end->v6.sin6_addr;
	return (struct in6_addr){ .s6_addr32 = { 0, 0, htonl(0xffff), end->v4.sin_addr.s_addr } };
}

/* As /proc/net/tcp6 writes it, or /proc/net/tcp, which has only the last of its four words. */
static void add_end(struct buffer *out, const union endpoint *end, int first_word)
{
	for (int i = first_word; i < 4; i++)
		buffer_printf(out, "%08X", address_of(end).s6_addr32[i]);
	buffer_printf(out, ":%04X ", endpoint_port(end));
}

/* The tables are used since, unlike sock_diag, they need no kernel module. */
static uid_t owner_in(const char *table, int first_word, const union endpoint *peer,
		      const union endpoint *own)
{
	enum {
		FIELDS_BEFORE_UID = 4
	};
	AUTO_BUFFER struct buffer ends = { 0 };
	FILE *file = fopen(table, "re");
	uid_t owner = NO_USER;
	char line[256];

	buffer_add_text(&ends, ": ");
	add_end(&ends, peer, first_word);
	add_end(&ends, own, first_word);
	while (file && owner == NO_USER && fgets(line, sizeof(line), file)) {
		char *at = strstr(line, ends.data);

		if (!at)
			continue;
		at += ends.length;
		for (int i = 0; i < FIELDS_BEFORE_UID; i++) {
			at += strcspn(at, " ");
			at += strspn(at, " ");
		}
		uid_t user = strtoul(at, &at, 10);

		/* The timeout, and then the inode.  A socket that has been closed has none, and
		 * reads as root's. */
		strtol(at, &at, 10);
		if (strtoull(at, NULL, 10))
			owner = user;
	}
	if (file)
		fclose(file);
	return owner;
}

static uid_t user_at_other_end(int connection)
{
	union endpoint own = { 0 }, peer = { 0 };

	if (getsockname(connection, &own.any, &(socklen_t){ sizeof(own) }) != 0 ||
	    getpeername(connection, &peer.any, &(socklen_t){ sizeof(peer) }) != 0)
		return NO_USER;
	struct in6_addr address = address_of(&peer);
	uid_t owner = IN6_IS_ADDR_V4MAPPED(&address) ? owner_in("/proc/net/tcp", 3, &peer, &own)
						     : NO_USER;

	return owner != NO_USER ? owner : owner_in("/proc/net/tcp6", 0, &peer, &own);
}

bool access_allows(const struct access *access, int connection, const char *authorization)
{
	if (access->is_public || has_token(access->token, authorization))
		return true;
	uid_t user = user_at_other_end(connection);

	return user == 0 || user == invoking_user();
}
