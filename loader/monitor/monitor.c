#include "loader/monitor/monitor.h"

#include "common/files/files.h"
#include "common/text/quote.h"
#include "loader/monitor/status.h"

#include <ctype.h>
#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/param.h>
#include <termios.h>
#include <unistd.h>

#define TAIL_BYTES (1 << 18) /* of the output, that can be scrolled through */
#define LOOK_MS 100

/* Another screen, with no cursor and no wrapping; and back. */
#define ENTER "\033[?1049h\033[?25l\033[?7l"
#define LEAVE "\033[?7h\033[?25h\033[?1049l"

enum pane {
	STATUS,
	OUTPUT,
	PANES
};

struct monitor {
	struct session_server server;
	struct session *session;
	struct status_view view;
	double seconds;
	pthread_t thread;
	_Atomic bool is_running;
	struct termios before;

	/* For the thread */
	enum pane focus;
	uint32_t scrolled[PANES]; /* from the top of the status, and from the end of the output */
	bool is_hidden, is_asking;
	int64_t answer;
};

/* These outlast the session, for its last messages. */
static int terminal, kept;
static pid_t owner;

static void show_all_output(void)
{
	char text[BUFSIZ];
	ssize_t got;

	fflush(NULL);
	for (off_t at = 0; getpid() == owner && (got = pread(kept, text, sizeof(text), at)) > 0;
	     at += got)
		write_fully(terminal, text, got);
}

static text_list output_lines(struct arena *arena)
{
	char *rest = arena_alloc(arena, TAIL_BYTES + 1);
	ssize_t got = pread(kept, rest, TAIL_BYTES, MAX(lseek(kept, 0, SEEK_END) - TAIL_BYTES, 0));
	text_list lines = { 0 };

	for (ssize_t i = 0; i < got; i++)
		rest[i] = (char)(rest[i] && rest[i] != '\t' ? rest[i] : ' ');
	for (const char *line; (line = strsep(&rest, "\n")) && (rest || *line);)
		vec_push(arena, &lines, line);
	return lines;
}

static void add_pane(struct buffer *screen, const text_list *lines, uint32_t first, uint32_t rows)
{
	for (uint32_t i = first; i < first + rows; i++) {
		size_t start = screen->length;

		buffer_add_text(screen, i < lines->count ? lines->items[i] : "");
		quote_traced_end(screen, start);
		buffer_add_text(screen, "\033[K\r\n");
	}
}

static uint32_t lines_over(const text_list *lines, uint32_t rows)
{
	return lines->count - MIN(lines->count, rows);
}

static void draw(struct monitor *m, struct arena *arena)
{
	text_list status = m->is_hidden ? (text_list){ 0 } : status_lines(&m->view, arena);
	text_list output = output_lines(arena);
	AUTO_BUFFER struct buffer screen = { 0 };
	struct winsize size = { 0 };

	ioctl(terminal, TIOCGWINSZ, &size);
	uint32_t rows = MAX(size.ws_row ?: 24, 2) - 1, upper = MIN(status.count, rows / 2);

	m->scrolled[STATUS] = MIN(m->scrolled[STATUS], lines_over(&status, upper));
	m->scrolled[OUTPUT] = MIN(m->scrolled[OUTPUT], lines_over(&output, rows - upper));
	buffer_add_text(&screen, "\033[H");
	add_pane(&screen, &status, m->scrolled[STATUS], upper);
	if (m->is_asking)
		buffer_printf(&screen, "\033[7mswitch the probe of index: %.0lld", (s64)m->answer);
	else
		buffer_printf(&screen,
			      "\033[7mc clear  s sort  t toggle  p pause  r resume  x hide  q quit "
			      " Tab: scrolling %s",
			      m->focus == STATUS ? "above" : "below");
	buffer_add_text(&screen, "\033[K\033[m\r\n");
	add_pane(&screen, &output, lines_over(&output, rows - upper) - m->scrolled[OUTPUT],
		 rows - upper);
	write_fully(terminal, screen.data, screen.length - strlen("\r\n"));
}

static void take_answer(struct monitor *m, struct arena *arena, char key)
{
	m->is_asking = isdigit((unsigned char)key) && m->answer < INT32_MAX;
	if (m->is_asking)
		m->answer = m->answer * 10 + key - '0';
	else if (key == '\n' || key == '\r')
		status_toggle(&m->view, arena, m->answer);
}

/* An arrow key ends in a capital. */
static void take_key(struct monitor *m, struct arena *arena, char key)
{
	struct program *program = m->view.program;
	uint32_t *scrolled = &m->scrolled[m->focus];

	if (m->is_asking)
		take_answer(m, arena, key);
	else if (key == 'c')
		program->backend->write_probe(program, "__monitor_clear", "1");
	else if (key == 'p' || key == 'r')
		program->backend->write_probe(program, "__monitor_switch", key == 'r' ? "+" : "-");
	else if (key == 's')
		m->view.order = (m->view.order + 1) % COLUMNS;
	else if (key == 't')
		m->is_asking = true, m->answer = 0;
	else if (key == 'x')
		m->is_hidden = !m->is_hidden;
	else if (key == 'q')
		session_stop(m->session);
	else if (key == '\t')
		m->focus = (m->focus + 1) % PANES;
	else if (key && strchr("ABkj", key))
		*scrolled +=
			(key == 'A' || key == 'k') == (m->focus == OUTPUT) ? 1 : -(*scrolled > 0);
}

static void *run_screen(void *monitor)
{
	struct monitor *m = monitor;
	struct pollfd keys = { .fd = STDIN_FILENO, .events = POLLIN };

	for (double due = 0; m->is_running;) {
		struct arena arena = { 0 };
		char key;

		if (seconds_now() >= due) {
			draw(m, &arena);
			due = seconds_now() + m->seconds;
		}
		if (poll(&keys, 1, LOOK_MS) > 0) {
			if (read(keys.fd, &key, 1) == 1)
				take_key(m, &arena, key);
			else
				keys.fd = -1;
			due = 0;
		}
		arena_free(&arena);
	}
	return NULL;
}

static bool open_monitor(struct session_server *server, struct session *session)
{
	struct monitor *m = (struct monitor *)server;

	m->session = session;
	m->view.program = &session->program;
	return program_option(&session->program, "monitor")
		       ? globals_read(&session->program, &m->view.globals)
		       : complain("%s was built without --monitor; build it again with that flag",
				  session->program.path);
}

static bool serve_monitor(struct session_server *server)
{
	struct monitor *m = (struct monitor *)server;

	tcgetattr(STDIN_FILENO, &m->before);
	struct termios by_key = m->before;

	by_key.c_lflag &= ~(ICANON | ECHO);
	by_key.c_cc[VMIN] = 1;
	tcsetattr(STDIN_FILENO, TCSANOW, &by_key);
	write_fully(terminal, ENTER, strlen(ENTER));
	m->view.start = seconds_now();
	m->is_running = true;
	if (pthread_create(&m->thread, NULL, run_screen, m) != 0)
		die("cannot start the thread of --monitor");
	return true;
}

static void close_monitor(struct session_server *server)
{
	struct monitor *m = (struct monitor *)server;

	if (!m->is_running)
		return;
	m->is_running = false;
	pthread_join(m->thread, NULL);
	write_fully(terminal, LEAVE, strlen(LEAVE));
	tcsetattr(STDIN_FILENO, TCSANOW, &m->before);
}

struct session_server *monitor_server(struct arena *arena, double seconds)
{
	struct monitor *m = arena_new(arena, struct monitor);

	if (!isatty(STDIN_FILENO) || !isatty(STDOUT_FILENO))
		die("--monitor needs a terminal for its screen and its keys; to keep the output, "
		    "use -o");
	FILE *file = tmpfile();

	if (!file)
		die("--monitor cannot make a file in /tmp for the output: %m");
	kept = fileno(file);
	terminal = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
	owner = getpid();
	fcntl(kept, F_SETFL, O_APPEND);
	if (isatty(STDERR_FILENO))
		dup2(kept, STDERR_FILENO);
	dup2(kept, STDOUT_FILENO);
	atexit(show_all_output);
	*m = (struct monitor){
		.server = { .open = open_monitor, .serve = serve_monitor, .close = close_monitor },
		.seconds = seconds,
	};
	return &m->server;
}
