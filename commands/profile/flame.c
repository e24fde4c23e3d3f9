/* --format svg: a flame graph.  It is whole as a picture, and flame.js adds zoom and search.
 * Names appear only as escaped text, and never in the script. */
#include "commands/profile/render.h"

#include <math.h>
#include <string.h>
#include <sys/param.h>

/* In pixels.  flame.js reads these three from the document. */
#define MARGIN 10
#define WIDTH 1180
#define LETTER 7.3

#define ROW 17
#define TOP 62
#define BOTTOM 52

/* Of the whole.  Narrower frames would make a file that no browser can move. */
#define NARROWEST 0.00005

extern const char flame_script[] __attribute__((visibility("hidden"))); /* see carried.c */
__asm__(".pushsection .rodata\n"
	"flame_script: .incbin \"commands/profile/flame.js\"\n"
	".byte 0\n"
	".popsection");

struct box {
	const char *name;
	size_t length;
	int kind;
	uint32_t level;
	double start, count, before;
};

struct graph {
	const struct view *view;
	struct buffer *out;
	struct arena arena;
	VEC(struct box) boxes; /* the first is the root, and each comes before those on top of it */
	uint32_t levels;
};

static void add_escaped(struct buffer *out, const char *text, size_t length)
{
	for (size_t i = 0; i < length; i++) {
		if (strchr("<>&\"'", text[i]))
			buffer_printf(out, "&#%d;", text[i]);
		else
			buffer_add_char(out, text[i]);
	}
}

/* Adds a box for each name that follows the first `offset` bytes, which these paths share. */
static void add_boxes(struct graph *g, const struct path *path, const struct path *end,
		      size_t offset, const struct box *under)
{
	double start = under->start;

	while (path < end) {
		const struct path *first = path;
		const char *name = path->names + offset;
		struct box box = { name, name_length(name), 0, under->level + 1, start, 0, 0 };

		for (; path < end && !strncmp(path->names + offset, name, box.length + 1); path++) {
			box.count += (double)path->count;
			box.before += (double)path->before;
		}
		if (!*name)
			continue;
		start += box.count;
		if (!box.count || box.count < NARROWEST * g->boxes.items[0].count)
			continue;
		box.kind = name[box.length] - 1;
		g->levels = MAX(g->levels, box.level + 1);
		vec_push(&g->arena, &g->boxes, box);
		add_boxes(g, first, path, offset + box.length + 1, &box);
	}
}

static double share_of(const struct graph *g, const struct box *box)
{
	return box->count / MAX(g->boxes.items[0].count, 1);
}

static double change_of(const struct graph *g, const struct box *box)
{
	return share_of(g, box) - box->before / MAX(g->boxes.items[0].before, 1);
}

/* The hue tells the kind of code, and the name picks a shade, so that neighbours differ. */
static void add_colour(struct graph *g, const struct box *box, double largest_change)
{
	static const struct {
		int hue, spread, saturation;
	} colours[] = {
		[FRAME_USER] = { 14, 34, 92 },	    [FRAME_KERNEL] = { 196, 24, 66 },
		[FRAME_GENERATED] = { 95, 45, 52 }, [FRAME_UNMAPPED] = { 285, 1, 45 },
		[PART_PROCESS] = { 35, 1, 14 },	    [PART_MARK] = { 0, 1, 0 },
	};
	uint32_t hash = hash_bytes(HASH_SEED, box->name, box->length) >> 16;
	double change = change_of(g, box);

	if (g->view->before)
		buffer_printf(g->out, "hsl(%d,75%%,%.0f%%)", change > 0 ? 4 : 215,
			      93 - 30 * fabs(change) / largest_change);
	else
		buffer_printf(g->out, "hsl(%u,%d%%,%u%%)",
			      colours[box->kind].hue + hash % colours[box->kind].spread,
			      colours[box->kind].saturation,
			      (box->kind >= PART_PROCESS ? 76 : 64) + (hash >> 12) % 10);
}

static void add_label(struct buffer *out, const struct box *box, double width)
{
	size_t fits = width < 6 + 3 * LETTER ? 0 : (size_t)((width - 6) / LETTER);
	size_t length = box->length <= fits ? box->length : fits ? fits - 1 : 0;

	while (length && (box->name[length] & 0xc0) == 0x80)
		length--;
	add_escaped(out, box->name, length);
	buffer_add_text(out, length && length < box->length ? "&#8230;" : "");
}

static void draw_box(struct graph *g, const struct box *box, double largest_change)
{
	double x = MARGIN + WIDTH * box->start / MAX(g->boxes.items[0].count, 1);
	double width = WIDTH * share_of(g, box);
	uint32_t y = TOP + (g->levels - 1 - box->level) * ROW;
	struct buffer *out = g->out;

	buffer_printf(out, "<g data-span=\"%u %.0f %.0f\"><title>", box->level, box->start,
		      box->count);
	add_escaped(out, box->name, box->length);
	buffer_printf(out, " (%.0f %s, %.2f%%", box->count, path_unit(g->view->profile),
		      100 * share_of(g, box));
	if (g->view->before)
		buffer_printf(out, ", %+.2f points", 100 * change_of(g, box));
	buffer_printf(out,
		      ")</title><rect x=\"%.2f\" y=\"%u\" width=\"%.2f\" height=\"%d\" fill=\"", x,
		      y, width, ROW - 1);
	add_colour(g, box, largest_change);
	buffer_printf(out, "\"/><text x=\"%.2f\" y=\"%u\">", x + 3, y + ROW - 5);
	add_label(out, box, width);
	buffer_add_text(out, "</text></g>\n");
}

static const char *summary_of(struct graph *g)
{
	const struct profile *profile = g->view->profile;
	text_list parts = { 0 };

	vec_each(event, &profile->events)
		vec_push(&g->arena, &parts,
			 arena_printf(&g->arena, "%s: %s", event.name,
				      describe_total(&g->arena, profile, event_index)));
	if (profile->lost)
		vec_push(&g->arena, &parts,
			 arena_printf(&g->arena, "%ju lost", (uintmax_t)profile->lost));
	return text_list_join(&g->arena, &parts, "; ");
}

static void draw_heading(struct graph *g, uint32_t height)
{
	const char *subject = g->view->profile->subject ?: "?", *summary = summary_of(g);
	const struct box title = { .name = subject, .length = strlen(subject) };
	struct buffer *out = g->out;

	buffer_printf(out,
		      "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
		      "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" height=\"%u\" "
		      "data-layout=\"%d %d %g\" font-family=\"monospace\" font-size=\"12\">\n"
		      "<style>#frames g, #reset { cursor: pointer } #frames text { pointer-events: "
		      "none }\n"
		      "#frames g:hover rect { stroke: #222 } .match rect { fill: #e667e6 }\n"
		      ".under { opacity: 0.55 } .hidden { display: none }\n"
		      "input { box-sizing: border-box; width: 100%%; font: inherit }</style>\n"
		      "<rect width=\"100%%\" height=\"100%%\" fill=\"#fdfcfa\"/>\n"
		      "<text x=\"%d\" y=\"24\" font-size=\"16\" font-weight=\"bold\">",
		      WIDTH + 2 * MARGIN, height, MARGIN, WIDTH, LETTER, MARGIN);
	add_label(out, &title, 0.55 * WIDTH);
	buffer_printf(out, "</text>\n<text x=\"%d\" y=\"44\" fill=\"#555\">", MARGIN);
	add_escaped(out, summary, strlen(summary));
	buffer_printf(
		out,
		"</text>\n<foreignObject x=\"%d\" y=\"8\" width=\"280\" height=\"24\">"
		"<input xmlns=\"http://www.w3.org/1999/xhtml\" id=\"search\" "
		"placeholder=\"Search (regular expression)\"/></foreignObject>\n"
		"<text id=\"matched\" x=\"%d\" y=\"46\" text-anchor=\"end\"/>\n"
		"<text id=\"reset\" class=\"hidden\" x=\"%d\" y=\"%u\" text-anchor=\"end\" "
		"fill=\"#15c\">Reset zoom</text>\n"
		"<text id=\"details\" x=\"%d\" y=\"%u\"/>\n"
		"<text x=\"%d\" y=\"%u\" fill=\"#777\">%s  Click a frame to zoom.</text>\n",
		MARGIN + WIDTH - 280, MARGIN + WIDTH, MARGIN + WIDTH, height - 12, MARGIN,
		height - 32, MARGIN, height - 12,
		g->view->before
			? "Red has grown and blue has shrunk; widths are the second profile's."
			: "Orange is user code, blue the kernel, green Python or generated code.");
}

void render_flame_graph(const struct view *view, struct buffer *out)
{
	struct graph g = { .view = view, .out = out, .levels = 1 };
	path_list paths = view_paths(&g.arena, view);
	struct box root = { .name = "all", .length = 3, .kind = PART_MARK };
	double largest_change = 1e-9;

	vec_each(path, &paths) {
		root.count += (double)path.count;
		root.before += (double)path.before;
	}
	vec_push(&g.arena, &g.boxes, root);
	if (paths.count)
		add_boxes(&g, paths.items, paths.items + paths.count, 0, &root);
	vec_each(box, &g.boxes)
		largest_change = MAX(largest_change, fabs(change_of(&g, &box)));
	draw_heading(&g, TOP + g.levels * ROW + BOTTOM);
	buffer_add_text(out, "<g id=\"frames\">\n");
	vec_each(box, &g.boxes)
		draw_box(&g, &box, largest_change);
	buffer_printf(out, "</g>\n<script><![CDATA[\n%s]]></script>\n</svg>\n", flame_script);
	arena_free(&g.arena);
}
