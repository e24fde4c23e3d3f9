/* One host: its ssh, the talk with its agent, and the verdict on it. */
#include "common/files/own_files.h"
#include "common/formats/bpf_object.h"
#include "common/system/process.h"
#include "common/system/terminal.h"
#include "hosts/remote/fleet.h"
#include "loader/services/remote_id.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/param.h>
#include <sys/wait.h>
#include <unistd.h>

#define AGENT "stap-agent"
#define PARTING_SECONDS 3 /* for ssh to exit by itself */

enum {
	STATUS_CANNOT_RUN = 126,
	STATUS_NOT_FOUND = 127,
	STATUS_OF_SSH = 255,
};

const char remote_module_word[] = "/MODULE";

bool host_is_open(const struct host *host)
{
	return host->state >= HOST_CONNECTING && host->state <= HOST_RUNNING;
}

void relay_pipe(struct fleet *fleet, int *fd, struct lines *lines)
{
	char bytes[1 << 16];
	ssize_t count = *fd < 0 ? 0 : read(*fd, bytes, sizeof(bytes));

	/* ssh ends its own lines as for a raw terminal. */
	for (char *at = bytes; count > 0 && (at = memmem(at, bytes + count - at, "\r\n", 2));)
		memmove(at, at + 1, bytes + --count - at);
	if (count > 0) {
		lines_add(&fleet->console, lines, bytes, count);
	} else if (count == 0) {
		close_indirect(fd);
		*fd = -1;
	}
}

void host_close(struct fleet *fleet, struct host *host)
{
	relay_pipe(fleet, &host->ssh_errors, &host->ssh_lines);
	lines_end(&fleet->console, &host->out);
	lines_end(&fleet->console, &host->errors);
	lines_end(&fleet->console, &host->ssh_lines);
	if (host_is_open(host))
		wire_close(&host->wire);

	/* One that has not connected yet would not notice. */
	host->closed_at = host->state == HOST_CONNECTING ? 0 : seconds_now();
	host->state = host->ssh > 0 ? HOST_CLOSING : HOST_DONE;
}

void host_fail(struct fleet *fleet, struct host *host, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	AUTO_FREE char *text = xvasprintf(format, args);
	va_end(args);
	host_close(fleet, host);
	host->failed = true;
	console_say(&fleet->console, "error", "%s: %s", host->address->name, text);
}

static struct command ssh_command(const struct fleet *fleet, const struct remote_address *address)
{
	const struct remote_options *options = fleet->options;
	struct arena *arena = fleet->arena;
	struct command ssh = { 0 };

	if (!address->host) {
		ssh.words = own_program(arena, AGENT);
		return ssh;
	}
	vec_each(word, &options->ssh)
		command_add(arena, &ssh, word, NULL);
	if (!options->ssh.count)
		command_add(arena, &ssh, "ssh", NULL);

	/* As scp does, this sets aside what a configuration has for interactive logins.  Several
	 * at once cannot share a terminal for their questions.  ssh heeds an option's first value,
	 * so the user's own win. */
	command_add(arena, &ssh, "-T", "-oRemoteCommand=none", "-oClearAllForwardings=yes", NULL);
	if (fleet->count > 1)
		command_add(arena, &ssh, "-oBatchMode=yes", NULL);
	if (address->user)
		command_add(arena, &ssh, "-l", address->user, NULL);
	if (address->port)
		command_add(arena, &ssh, "-p", address->port, NULL);

	/* The host's shell sees nothing else: all arguments go through the link, unquoted. */
	command_add(arena, &ssh, "--", address->host, sending_login(options), NULL);
	return ssh;
}

static void open_lines(const struct fleet *fleet, struct host *host)
{
	const struct remote_options *options = fleet->options;
	const char *name = host->address->name;
	const char *named = arena_printf(fleet->arena, "%s: ", name);
	bool is_alone = fleet->count == 1;

	host->errors = host->ssh_lines = (struct lines){ .fd = STDERR_FILENO, .prefix = named };
	host->out = (struct lines){ .fd = STDOUT_FILENO,
				    .prefix = named,
				    .is_held = options->keeps_together && !is_alone };
	if (options->prefix == REMOTE_PREFIX_INDEX)
		host->out.prefix = arena_printf(fleet->arena, "%u: ", host->index);
	if (options->prefix != REMOTE_PREFIX_NONE)
		return;
	host->out.prefix = "";
	host->out.is_raw = is_alone;
	if (options->has_headings && !is_alone)
		host->out.heading = arena_printf(fleet->arena, "==> %s <==\n", name);
}

static bool is_in_foreground(void)
{
	AUTO_CLOSE int terminal = open("/dev/tty", O_RDONLY | O_CLOEXEC | O_NONBLOCK);

	return terminal >= 0 && tcgetpgrp(terminal) == getpgrp();
}

void host_connect(struct fleet *fleet, struct host *host)
{
	struct command ssh = ssh_command(fleet, host->address);
	int in[2] = { -1, -1 }, out[2] = { -1, -1 }, errors[2] = { -1, -1 };
	bool has_pipes =
		!pipe2(in, O_CLOEXEC) && !pipe2(out, O_CLOEXEC) && !pipe2(errors, O_CLOEXEC);

	/* ssh must outlive a Ctrl-C, to bring the last output home.  To have it ignore the signal
	 * would not do: on a shared connection it sets a handler regardless. */
	host->may_ask = ssh.outlives_ctrl_c = fleet->count == 1 && is_in_foreground();
	ssh.leaves_terminal = !host->may_ask;
	if (fleet->options->is_verbose)
		console_say(&fleet->console, "note", "running %s",
			    text_list_join(fleet->arena, &ssh.words, " "));
	host->ssh = has_pipes ? command_start(&ssh, in[0], out[1], errors[1]) : -1;
	int cause = errno;

	close_indirect(&in[0]);
	close_indirect(&out[1]);
	close_indirect(&errors[1]);
	wire_open(&host->wire, out[0], in[1]);
	host->ssh_errors = errors[0];
	fcntl(errors[0], F_SETFL, O_NONBLOCK);
	open_lines(fleet, host);
	host->state = HOST_CONNECTING;
	host->heard_at = seconds_now();
	if (host->ssh > 0)
		return;
	host_fail(fleet, host, "cannot run %s: %s; %s", ssh.words.items[0], strerror(cause),
		  cause != ENOENT && cause != EACCES ? "lower --remote-jobs"
		  : host->address->host
			  ? "install OpenSSH (Debian: apt install openssh-client), or "
			    "name it with --remote-ssh"
			  : "it belongs beside this program");
	close_indirect(&host->ssh_errors);
	host->ssh_errors = -1;
}

static void send_word(const struct fleet *fleet, struct host *host, const char *word, bool is_bpf)
{
	const struct remote_options *options = fleet->options;
	struct arena *arena = fleet->arena;

	vec_each(output, &options->outputs) {
		if (word != output.path)
			continue;
		wire_send_text(&host->wire, WIRE_OUTPUT_WORD, output_index,
			       output_name(arena, options, &output, host->index));
		if (output.shown_in)
			wire_send_text(&host->wire, WIRE_SETTING, 0,
				       arena_printf(arena, "%s=%s", output.shown_in,
						    remote_output_path(arena, options, &output,
								       host->index)));
		return;
	}
	if (word == remote_module_word)
		wire_send_text(&host->wire, WIRE_MODULE_WORD, 0,
			       is_bpf ? "module" BPF_OBJECT_SUFFIX : "module.ko");
	else
		wire_send_text(&host->wire, WIRE_WORD, 0, word);
}

void host_start(struct fleet *fleet, struct host *host, const struct buffer *module)
{
	struct wire *wire = &host->wire;

	wire_send_chunks(wire, WIRE_MODULE, module);
	vec_each(word, &fleet->task->words)
		send_word(fleet, host, word, starts_with(buffer_text(module), BPF_OBJECT_MAGIC));
	wire_send_text(wire, WIRE_SETTING, 0,
		       arena_printf(fleet->arena, REMOTE_ID_VARIABLE "=%u", host->index));
	wire_send_text(wire, WIRE_SETTING, 0,
		       arena_printf(fleet->arena, REMOTE_HOST_VARIABLE "=%s", host->address->name));
	wire_send_text(wire, WIRE_SETTING, 0, terminal_setting());
	vec_each(setting, &fleet->options->settings)
		wire_send_text(wire, WIRE_SETTING, 0, setting);
	wire_send(wire, WIRE_START, 0, NULL, 0);
	if (fleet->count > 1)
		wire_send(wire, WIRE_STDIN, 0, NULL, 0);
	host->state = HOST_RUNNING;
}

/* It becomes part of a path here. */
static bool is_release(const char *text)
{
	static const char harmless[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
				       "0123456789._+~-";

	return *text && *text != '.' && !text[strspn(text, harmless)];
}

static void take_greeting(struct fleet *fleet, struct host *host, const text_list *fields)
{
	const char *machine = manifest_field(fields, 3);
	struct remote_kernel *kernel = &host->kernel;
	int64_t oldest, newest;

	kernel->cpu = cpu_named(machine);
	kernel->release = manifest_field(fields, 4);
	kernel->build_id = manifest_field(fields, 5);
	if (!parse_integer(manifest_field(fields, 6), &kernel->bpf_version))
		kernel->bpf_version = 0;
	kernel->bpf_obstacle = manifest_field(fields, 7);
	kernel->module_obstacle = manifest_field(fields, 8);
	kernel->signature_rule = manifest_field(fields, 9);
	if (!parse_integer(manifest_field(fields, 1), &oldest) ||
	    !parse_integer(manifest_field(fields, 2), &newest) ||
	    kernel->build_id[strspn(kernel->build_id, "0123456789abcdef")]) {
		host_fail(fleet, host, "its " AGENT " makes no sense; install spile-runtime again");
	} else if (oldest > WIRE_VERSION || newest < WIRE_OLDEST_VERSION) {
		host_fail(fleet, host,
			  "its " AGENT
			  " speaks versions %lld to %lld of the link, and this program "
			  "%d to %d; upgrade spile on %s",
			  (long long)oldest, (long long)newest, WIRE_OLDEST_VERSION, WIRE_VERSION,
			  oldest > WIRE_VERSION ? "this machine" : "that host");
	} else if (!kernel->cpu) {
		host_fail(fleet, host, "it is %s, and spile can trace only %s", machine,
			  cpu_names(fleet->arena));
	} else if (!is_release(kernel->release)) {
		host_fail(fleet, host,
			  "its kernel's release, '%s', cannot name a folder of headers; run stap "
			  "on that host",
			  kernel->release);
	} else {
		wire_send(&host->wire, WIRE_HELLO, MIN(newest, WIRE_VERSION), NULL, 0);
		wire_send(&host->wire, WIRE_TIME_LIMIT, fleet->time_limit, NULL, 0);
		host->state = HOST_KNOWN;
	}
}

static void take_line(struct fleet *fleet, struct host *host, const char *line)
{
	text_list fields = { 0 };

	if (!starts_with(line, "spile-"))
		return;
	for (char *rest = arena_strdup(fleet->arena, line); rest;)
		vec_push(fleet->arena, &fields, manifest_unescape(strsep(&rest, " ")));
	const char *kind = manifest_field(&fields, 0), *first = manifest_field(&fields, 1);

	if (same_text(kind, WIRE_GREETING)) {
		take_greeting(fleet, host, &fields);
	} else if (same_text(kind, WIRE_SUDO)) {
		host->sudo_user = first;
		host->sudo_path = manifest_field(&fields, 2);
	} else if (same_text(kind, WIRE_ABSENT) && !host->kernel.was_sent_spile) {
		sending_start(fleet, host, is_release(first) ? first : "unknown");
	} else if (same_text(kind, WIRE_NO_ROOM)) {
		sending_refused(fleet, host, first);
	}
}

static void take_exit(struct fleet *fleet, struct host *host, uint32_t status)
{
	if (status > 128 && status < 128 + NSIG)
		host_fail(fleet, host, "the run was ended by a signal (%s)",
			  strsignal((int)status - 128));
	else if (status)
		host_fail(fleet, host, "the run failed, with status %u", status);
	else
		host_close(fleet, host);
}

static void take_message(struct fleet *fleet, struct host *host, const struct wire_message *message)
{
	switch (message->kind) {
	case WIRE_ANSWER:
		builds_take_answer(fleet, host, message);
		break;
	case WIRE_STDOUT:
	case WIRE_STDERR:
		lines_add(&fleet->console,
			  message->kind == WIRE_STDOUT ? &host->out : &host->errors, message->data,
			  message->length);
		break;
	case WIRE_WANT_INPUT:
		host->wants_input = fleet->count == 1;
		break;
	case WIRE_EXIT:
		take_exit(fleet, host, message->value ?: host->state != HOST_RUNNING);
		break;
	case WIRE_FILE_NEW:
	case WIRE_FILE_MORE:
	case WIRE_FILE_CUT:
	case WIRE_FILE_GONE:
		if (host->drops_files || output_take(fleet, host, message))
			break;
		host->failed = host->drops_files = true;
		wire_send(&host->wire, WIRE_SIGNAL, SIGTERM, NULL, 0);
		break;
	}
}

static bool listen_to(struct fleet *fleet, struct host *host)
{
	struct wire_message message;

	if (!host_is_open(host) || !wire_receive(&host->wire))
		return false;
	for (char *line; host->state == HOST_CONNECTING && (line = wire_next_line(&host->wire));)
		take_line(fleet, host, line);
	if (host->state == HOST_CONNECTING)
		return true;
	host->heard_at = seconds_now();
	while (host_is_open(host) && wire_next(&host->wire, &message))
		take_message(fleet, host, &message);
	return true;
}

static void explain_no_greeting(struct fleet *fleet, struct host *host, int status)
{
	const char *agent = fleet->options->agent ?: AGENT;

	if (status == STATUS_OF_SSH)
		host_fail(fleet, host,
			  "ssh could not log in; check the name, the network and the keys with "
			  "'ssh %s%s%s%s%s%s true'%s",
			  host->address->port ? "-p " : "", host->address->port ?: "",
			  host->address->port ? " " : "", host->address->user ?: "",
			  host->address->user ? "@" : "", host->address->host ?: "",
			  fleet->count > 1 ? ", which must ask no questions" : "");
	else if (host->sudo_user && host->kernel.was_sent_spile)
		host_fail(fleet, host,
			  "%s is not root there, and sudo -n failed; log in as root, or as a user "
			  "who may run any command with sudo -n, or install spile-runtime there",
			  host->sudo_user);
	else if (host->kernel.was_sent_spile)
		host_fail(fleet, host,
			  "the file that was sent to it ended with status %d, and did not answer; "
			  "check that it is spile's, for that processor, and that /proc is mounted",
			  status);
	else if (host->sudo_user)
		host_fail(fleet, host,
			  "%s is not root there, and sudo -n failed; log in as root, or add to its "
			  "sudoers: %s ALL=(root) NOPASSWD: %s",
			  host->sudo_user, host->sudo_user, host->sudo_path);
	else if (status == STATUS_NOT_FOUND || status == STATUS_CANNOT_RUN)
		host_fail(fleet, host,
			  "it cannot run %s; install spile-runtime there (SystemTap's staprun will "
			  "not do), or give the agent's path with --remote-agent",
			  agent);
	else
		host_fail(fleet, host,
			  "the login ended with status %d before %s answered; check that it has a "
			  "shell and no forced command, and that spile-runtime is installed",
			  status, agent);
}

static const char *aftermath(const struct fleet *fleet, const struct host *host)
{
	return host->state != HOST_RUNNING
		       ? "nothing was loaded"
		       : arena_printf(fleet->arena,
				      "its output is incomplete, and it unloads the module by "
				      "itself within %u s",
				      fleet->time_limit);
}

/* A master connection or a proxy may keep ssh's pipes open, so it is the exit that counts. */
static void notice_exit(struct fleet *fleet, struct host *host)
{
	int status;

	if (waitpid(host->ssh, &status, WNOHANG) == 0)
		return;
	host->ssh = 0;
	while (listen_to(fleet, host))
		;
	if (host->state == HOST_CONNECTING)
		explain_no_greeting(fleet, host,
				    WIFEXITED(status) ? WEXITSTATUS(status)
						      : 128 + WTERMSIG(status));
	else if (host_is_open(host))
		host_fail(fleet, host,
			  "the connection was lost; %s; check the host and the network",
			  aftermath(fleet, host));
	host_close(fleet, host);
	close_indirect(&host->ssh_errors);
	host->ssh_errors = -1;
}

static void keep_time(struct fleet *fleet, struct host *host)
{
	double now = seconds_now();
	bool may_be_asking = host->may_ask && host->state == HOST_CONNECTING;
	bool is_silent = now - host->heard_at > fleet->time_limit && !may_be_asking;

	if (host->state == HOST_CLOSING && now - host->closed_at > PARTING_SECONDS) {
		kill(host->ssh, host->kills++ ? SIGKILL : SIGTERM);
		host->closed_at = now;
	} else if (!host_is_open(host)) {
		return;
	} else if (host->wire.damaged) {
		host_fail(fleet, host,
			  "something other than " AGENT " wrote to the connection; %s; look for "
			  "a background job in its login scripts",
			  aftermath(fleet, host));
	} else if (is_silent) {
		host_fail(fleet, host,
			  "%s for %u s; %s; check the host and the network, or raise "
			  "--remote-timeout",
			  host->state == HOST_CONNECTING ? "there was no answer"
							 : "the connection has been silent",
			  fleet->time_limit, aftermath(fleet, host));
		host->closed_at = 0;
	} else if (host->state != HOST_CONNECTING &&
		   now - host->beat_at > (double)fleet->time_limit / WIRE_BEATS) {
		wire_send(&host->wire, WIRE_ALIVE, 0, NULL, 0);
		host->beat_at = now;
	}
}

void host_serve(struct fleet *fleet, struct host *host)
{
	/* Only a host that we listen to can be called silent. */
	if (host->state == HOST_RUNNING && console_is_full(&fleet->console)) {
		host->heard_at = seconds_now();
	} else {
		relay_pipe(fleet, &host->ssh_errors, &host->ssh_lines);
		listen_to(fleet, host);
	}
	notice_exit(fleet, host);
	keep_time(fleet, host);
	if (!host_is_open(host))
		return;
	size_t before = wire_backlog(&host->wire);

	wire_flush(&host->wire);

	/* A host says nothing while it takes the single file. */
	if (host->state == HOST_CONNECTING && wire_backlog(&host->wire) < before)
		host->heard_at = seconds_now();
}
