/* The --remote options. */
#include "common/files/files.h"
#include "common/files/inputs.h"
#include "hosts/remote/remote.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <wordexp.h>

#define MOST_FILE_BYTES (4 << 20)
#define MOST_JOBS 10000
#define MOST_SECONDS 86400

static const struct flag flags[] = {
	{ 0, "remote", "HOST", "run on [USER@]HOST[:PORT]; may be repeated", NULL },
	{ 0, "remote-file", "FILE", "run on the hosts in FILE, one to a line", NULL },
	{ 0, "remote-prefix", "[=index|host]", "start lines with the host's number, or name",
	  NULL },
	{ 0, "remote-jobs", "N", "run on at most N hosts at a time (64)", NULL },
	{ 0, "remote-timeout", "SECONDS", "give up on a host that is silent so long (30)", NULL },
	{ 0, "remote-ssh", "COMMAND", "use this for ssh, as in 'ssh -F FILE'", NULL },
	{ 0, "remote-agent", "COMMAND", "run this on the hosts for stap-agent", NULL },
	{ 0, "remote-send", "[=FILE]", "send spile even to hosts that have it", NULL },
};

/* ssh puts names into the shell commands of its configuration, so only harmless ones get there. */
static bool is_name(const char *text, const char *marks)
{
	for (const char *at = text; *at; at++)
		if (!isalnum((unsigned char)*at) && !strchr(marks, *at))
			return false;
	return *text && *text != '-';
}

static bool read_count(const char *text, unsigned most, unsigned *count)
{
	unsigned long number = strtoul(text, NULL, 10);

	*count = number;
	return !text[strspn(text, "0123456789")] && number >= 1 && number <= most;
}

/* Returns NULL, or what is wrong with it. */
static const char *parse_address(struct arena *arena, const char *text,
				 struct remote_address *address)
{
	bool is_url = starts_with(text, "ssh://");
	char *rest = arena_strdup(arena, text + (is_url ? strlen("ssh://") : 0));
	char *at = strrchr(rest, '@');
	unsigned port;

	if (same_text(text, "direct:") || same_text(text, "direct://"))
		return NULL;
	if (strstr(rest, "://") || starts_with(text, "unix:/") || starts_with(text, "libvirt:"))
		return "only ssh:// and direct: are supported; reach a virtual machine by ssh";
	if (is_url && ends_with(rest, "/"))
		rest[strlen(rest) - 1] = '\0';
	if (at) {
		*at = '\0';
		address->user = rest;
		rest = at + 1;
	}
	char *bracket = rest[0] == '[' ? strchr(rest, ']') : NULL;
	char *colon = strchr(bracket ?: rest, ':');

	/* An IPv6 address has a port only if it is in brackets. */
	if (colon && (bracket || colon == strrchr(rest, ':'))) {
		*colon = '\0';
		address->port = colon + 1;
	}
	if (bracket && !bracket[1]) {
		*bracket = '\0';
		rest++;
	}
	address->host = rest;
	if (rest[0] == '-' || (address->user && address->user[0] == '-'))
		return "a name cannot start with a dash; give ssh its options with --remote-ssh";
	if (address->port && !read_count(address->port, UINT16_MAX, &port))
		return "the port must be a number from 1 to 65535";
	if (!is_name(rest, "._-+:%") || (address->user && !is_name(address->user, "._-+@")))
		return "write [ssh://][USER@]HOST[:PORT], with one host to each --remote or line";
	return NULL;
}

static const char *label_for(struct arena *arena, const struct remote_options *options,
			     const struct remote_address *address)
{
	char *label = arena_printf(arena, "%s%s%s", address->host ?: "direct",
				   address->port ? "_" : "", address->port ?: "");

	for (char *at = label; *at; at++)
		if (strchr(":%", *at) || (at == label && *at == '.'))
			*at = '_';

	/* No host's name has a comma. */
	vec_each(other, &options->hosts)
		if (same_text(other.label, label))
			return arena_printf(arena, "%s,%u", label, options->hosts.count);
	return label;
}

static bool add_host(struct arena *arena, struct remote_options *options, const char *text,
		     const char *place)
{
	struct remote_address address = { .name = arena_strdup(arena, text) };
	const char *fault = parse_address(arena, text, &address);

	if (fault)
		return complain("%s: '%s' is not a host: %s", place, text, fault);
	address.label = label_for(arena, options, &address);
	vec_push(arena, &options->hosts, address);
	return true;
}

static bool add_file(struct arena *arena, struct remote_options *options, const char *path)
{
	AUTO_BUFFER struct buffer text = { 0 };
	uint32_t before = options->hosts.count;
	unsigned number = 0;

	if (!read_text_input(path, MOST_FILE_BYTES, &text))
		return errno == EILSEQ
			       ? complain("%s is not text; --remote-file takes one host to a line",
					  path)
			       : complain("cannot read the hosts in %s: %s", path, input_fault());
	for (char *rest = text.data; rest;) {
		size_t length = strcspn(rest, "\r\n");
		bool is_crlf = starts_with(rest + length, "\r\n");
		char *line = strsep(&rest, "\r\n");

		if (is_crlf)
			rest++;
		number++;
		line += strspn(line, " \t");
		for (length = strcspn(line, "#"); length && strchr(" \t", line[length - 1]);)
			length--;
		line[length] = '\0';
		if (length &&
		    !add_host(arena, options, line, arena_printf(arena, "%s:%u", path, number)))
			return false;
	}

	/* To go on would trace this machine instead. */
	return options->hosts.count > before ||
	       complain("%s names no host; write one to a line", path);
}

static bool set_ssh(struct arena *arena, struct remote_options *options, const char *value)
{
	wordexp_t words;

	options->ssh = (text_list){ 0 };
	if (wordexp(value, &words, WRDE_NOCMD) != 0)
		return false;
	for (size_t i = 0; i < words.we_wordc; i++)
		vec_push(arena, &options->ssh, arena_strdup(arena, words.we_wordv[i]));
	wordfree(&words);
	return options->ssh.count > 0;
}

/* Returns NULL, or what the value should have been. */
static const char *apply(struct arena *arena, struct remote_options *options, const char *name,
			 const char *value)
{
	if (same_text(name, "remote-prefix")) {
		options->prefix =
			same_text(value, "host") ? REMOTE_PREFIX_HOST : REMOTE_PREFIX_INDEX;
		if (value && !same_text(value, "host") && !same_text(value, "index"))
			return "index or host";
	} else if (same_text(name, "remote-jobs")) {
		if (!read_count(value, MOST_JOBS, &options->jobs))
			return "a number from 1 to 10000";
	} else if (same_text(name, "remote-timeout")) {
		if (!read_count(value, MOST_SECONDS, &options->time_limit))
			return "a number of seconds from 1 to 86400";
	} else if (same_text(name, "remote-ssh")) {
		if (!set_ssh(arena, options, value))
			return "a program and its options, such as 'ssh -F FILE'";
	} else if (same_text(name, "remote-agent")) {
		options->agent = arena_strdup(arena, value);
		if (!*value || *value == '-')
			return "a command, such as /opt/spile/bin/stap-agent";
	} else if (same_text(name, "remote-send")) {
		options->always_sends = true;
		options->file_to_send = value ? arena_strdup(arena, value) : NULL;
		if (value && (access(value, R_OK) != 0 || is_folder(value)))
			return "the path of spile's single file";
	}
	return NULL;
}

static bool take_flag(struct arena *arena, void *target, const struct flag *flag, const char *value)
{
	struct remote_options *options = target;
	const char *name = flag->name;

	if (same_text(name, "remote"))
		return add_host(arena, options, value, "--remote");
	if (same_text(name, "remote-file"))
		return add_file(arena, options, value);
	const char *wanted = apply(arena, options, name, value);

	if (options->agent && options->always_sends)
		return complain("--remote-agent and --remote-send each say what a host runs; give "
				"only one");
	return !wanted || complain("--%s takes %s, not '%s'", name, wanted, value);
}

void remote_add_flags(struct flag_parser *parser, struct remote_options *options)
{
	flags_add_group(parser, "Options for running on other machines:", take_flag, options);
	for (size_t i = 0; i < ARRAY_SIZE(flags); i++)
		flags_add(parser, flags[i]);
}
